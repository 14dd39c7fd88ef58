"""Checks for lab 02: the room for history, a threshold, an allocator, and counting before sending."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from random import Random
from typing import Any, TypeVar

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import words
from contextkeeper import budgets
from contextkeeper.budgets import TOOL_PROMPT_TOKENS
from contextkeeper.errors import BudgetError, ContextOverflowError

Result = TypeVar("Result")
Sizes = dict[str, int]
Tools = list[dict[str, Any]]
ROUNDING_TOKENS = 3
MOST_COUNTS = 12
BARE_TOKENS, REPLY_TOKENS = 50, 20  # of the requests that fit_request is given to build


def refusal(error_type: type[Exception], call: Callable[[], object], concept: str) -> str:
    """The message of the error that `call` must raise."""
    try:
        got = call()
    except Raised as raised:
        if isinstance(raised.error, error_type):
            return str(raised.error)
        raise raised.instead_of(error_type) from None
    detail = f"Expected {error_type.__name__}, got {brief(got)}."
    raise Mistake(f"did not raise {error_type.__name__} for what cannot fit", detail, concept=concept)


def acceptance(error_type: type[Exception], call: Callable[[], Result]) -> Result:
    """The result of a `call` that has room enough, and so must not raise the error for having too little."""
    try:
        return call()
    except Raised as raised:
        if isinstance(raised.error, error_type):
            raise Mistake("refused what can fit", raised.detail) from None
        raise


def count_doubled(text: str) -> int:
    return 2 * len(text)


def fixed_parts(spare_tokens: tuple[int, ...], rng: Random) -> Iterator[Case]:
    """Limits that leave exactly `spare_tokens`, with and without tools."""
    for size, count in ((0, len), (1, len), (3, len), (2, count_doubled)):
        for spare in spare_tokens:
            system, reply_tokens = words(rng, 3), 100 * rng.randint(2, 9)
            tools = [{"name": words(rng, 1), "input_schema": {"type": "object"}} for _ in range(size)]
            needed = (
                count(system) + reply_tokens + (count(json.dumps(tools)) + TOOL_PROMPT_TOKENS) * bool(size)
            )
            request = {"system": system, "tools": tools, "reply_tokens": reply_tokens, "count": count}
            yield {"limit_tokens": needed + spare, **request, "_spare": spare}


def leaves_the_rest(
    history_room: Answer,
    limit_tokens: int,
    system: str,
    tools: Tools,
    reply_tokens: int,
    count: Callable[[str], int],
    _spare: int,
) -> None:
    call = partial(history_room, limit_tokens, system, tools, reply_tokens, count)
    if _spare < 1:
        concept = "A request needs at least one token for its messages, so 0 is too few."
        said = refusal(BudgetError, call, concept)
        numbers = {int(number) for number in re.findall(r"\d+", said.replace(",", ""))}
        # The fixed parts may be given as a total, or one by one.
        if limit_tokens not in numbers or not numbers & {limit_tokens - _spare, reply_tokens}:
            detail = f"Expected {limit_tokens:,} and {limit_tokens - _spare:,} in the message, got {said!r}."
            concept = "The numbers tell the reader how much room is missing."
            raise Mistake("raised an error without the numbers", detail, concept=concept)
    elif (got := acceptance(BudgetError, call)) != _spare:
        detail = f"Expected {_spare:,}, got {got:,}. TOOL_PROMPT_TOKENS is {TOOL_PROMPT_TOKENS}."
        raise Mistake(f"counted too {'little' if got > _spare else 'much'} for the fixed parts", detail)


def workloads(awkward: bool, rng: Random) -> Iterator[Case]:
    """Only the last case lands exactly on the limit. Its share is a half, so floats cannot go wrong."""
    for size in (2, 3, 3, 4, 6, 10, 40):
        turns = [40 * step + rng.randint(1, 4) for step in rng.sample(range(1, max(20, size + 1)), size)]
        case = {"turn_tokens": turns, "limit_tokens": rng.choice([2_000, 4_000]), "allowed": 0}
        if awkward:
            yield case | {"scale": rng.choice([1, 1.25]), "allowed": rng.randint(1, min(3, size - 1))}
        else:
            yield from (case | {"scale": scale} for scale in (1, rng.choice([1.25, 1.5])))
    for allowed in (0, 1, 2) * awkward:
        turns = [rng.randint(21, 24), 2_401, 301, 2_401]
        yield {"turn_tokens": turns, "limit_tokens": 2_000, "allowed": allowed, "scale": 1}
    if awkward:
        yield {"turn_tokens": [rng.randint(21, 24), 1_000], "limit_tokens": 2_000, "allowed": 0, "scale": 1}


def is_highest_safe(
    safe_threshold: Answer, turn_tokens: list[int], limit_tokens: int, scale: float, allowed: int
) -> None:
    def overflows(percent: int) -> int:
        return sum(percent * limit_tokens * scale / 100 + turn > limit_tokens for turn in turn_tokens)

    got = safe_threshold(turn_tokens, limit_tokens, scale, allowed)
    if not 0 <= got <= 100:
        concept = "A turn that is larger than the limit overflows at any threshold; the contract asks for 0."
        raise Mistake("gave a threshold outside 0 to 100", f"Got {got}.", concept=concept if got < 0 else "")
    if got > 0 and overflows(got) > allowed:
        real = got * limit_tokens * scale / 100
        detail = (
            f"At {got}% a turn may begin with {real:,.0f} real tokens, and then {overflows(got)} of the "
            f"turns would overflow; expected at most {allowed}."
        )
        raise Mistake("lets too many turns overflow", detail)
    if overflows(got + 1) <= allowed:
        detail = f"Got {got}, but at {got + 1}% only {overflows(got + 1)} of the turns overflow."
        raise Mistake("is lower than it needs to be", detail)


def demands(kind: str, rng: Random) -> Iterator[Case]:
    """`modest` lists what the first parts want, as multiples of an even-handed first share."""
    modest_by_kind: dict[str, list[tuple[float, ...]]] = {
        "hungry": [()] * 2,
        "modest": [(0.5,), (0,), (0.1, 1.04), (0.5, 0.5, 0.5)],  # 1.04 is sated only by the first's leftovers
        "tight": [()],
    }
    if kind == "hungry":  # three equal shares of 66⅔, which rounding to the nearest would overspend
        even = dict.fromkeys(["history", "documents", "memories"], 1)
        yield {
            "limit_tokens": 300,
            "fixed": {"reply": 100},
            "wanted": dict.fromkeys(even, 500),
            "weights": even,
        }
    for size in (2, 3, 3):
        for modest in modest_by_kind[kind]:
            names = rng.sample(["history", "documents", "memories"], size)
            weights = dict(zip(names, rng.sample(range(1, 6), size), strict=True))
            fixed = {"system": 100 * rng.randint(1, 9), "reply": 100 * rng.randint(2, 9)}
            room = 100 * rng.randint(20, 60)
            wanted = {name: room + 100 * rng.randint(1, 30) for name in names}
            for name, share in zip(names, modest, strict=False):
                wanted[name] = int(share * room * weights[name] / sum(weights.values()))
            if size == 3:  # the parts that want least come last, as often as first
                wanted = dict(reversed(wanted.items()))
            for spare in (-1, -100, 0, 2, 5) if kind == "tight" else (room,):
                limit_tokens = sum(fixed.values()) + spare
                yield {"limit_tokens": limit_tokens, "fixed": fixed, "wanted": wanted, "weights": weights}
    if kind == "modest":  # each part is satisfied only by what the one before it leaves
        names = ["history", "documents", "memories", "examples", "notes", "results"]
        for limit_tokens, sizes in (
            (1_000, [100, 280, 305, 900]),
            (100_000, [0, 17_000, 20_100, 20_800, 21_000, 90_000]),
        ):
            wanted = dict(zip(names, sizes, strict=False))
            even = dict.fromkeys(wanted, 1)
            yield {"limit_tokens": limit_tokens, "fixed": {}, "wanted": wanted, "weights": even}


def shares_fairly(allocate: Answer, limit_tokens: int, fixed: Sizes, wanted: Sizes, weights: Sizes) -> None:
    call = partial(allocate, limit_tokens, fixed, wanted, weights)
    if sum(fixed.values()) > limit_tokens:
        refusal(BudgetError, call, "A fixed part cannot be made smaller, so the caller must be told.")
        return
    given = acceptance(BudgetError, call)
    # Shown in the order of the arguments, so that answers with the same shares get the same words.
    given = {name: given[name] for name in fixed | wanted | given if name in given}
    got, free_tokens = f"Got {brief(given)}.", limit_tokens - sum(given.values())
    if given.keys() != fixed.keys() | wanted.keys():
        raise Mistake(
            "did not name every part, fixed and wanted", got, concept="A budget covers the whole request."
        )
    if any(given[name] != size for name, size in fixed.items()):
        concept = "A system prompt cannot be scaled. Pay the fixed parts first, and share what is left."
        raise Mistake("changed the size of a fixed part", got, concept=concept)
    if free_tokens < 0:
        raise Mistake("went over the limit", f"{got} That is {-free_tokens:,} too many.")
    if any(not 0 <= given[name] <= size for name, size in wanted.items()):
        concept = "If a part gets more than it wants, the other parts lose that room."
        raise Mistake("gave a part more than it wants, or less than nothing", got, concept=concept)
    for short in (name for name in wanted if given[name] < wanted[name] - ROUNDING_TOKENS):
        if free_tokens > ROUNDING_TOKENS * len(wanted):
            detail = f"{got} {free_tokens:,} tokens are free, and {short} wants more."
            concept = "Room that one part does not want goes to the others."
            raise Mistake("left room unused", detail, concept=concept)
        level = (given[short] + ROUNDING_TOKENS) / weights[short]
        for other in wanted:
            if given[other] - ROUNDING_TOKENS > level * weights[other]:
                detail = f"{got} For their weights, {other} has more than {short}, which is still short."
                concept = "Among parts that want more, twice the weight means twice the tokens."
                raise Mistake("did not share by weight", detail, concept=concept)


def extras_and_limits(kind: str, rng: Random) -> Iterator[Case]:
    for size in {"some": (2, 3, 5, 9), "none": (0, 1, 4), "many": (3, 200, 200)}[kind]:
        sizes = [rng.choice([25, 30, 45, 80]) for _ in range(size)]
        needs = list(accumulate(sizes, initial=BARE_TOKENS + REPLY_TOKENS))
        limits = {
            "some": [needs[0], needs[size // 2], needs[-1] - 1, needs[-1]],
            "none": [needs[0] - 1, BARE_TOKENS - 10, needs[0]],
            "many": [needs[-1], needs[size // 3] + 1, needs[min(1, size)], needs[-1] - 1],
        }
        for limit_tokens in limits[kind]:
            yield {
                "_sizes": sizes,
                "count_with_n_extras": [need - REPLY_TOKENS for need in needs],
                "max_tokens": REPLY_TOKENS,
                "limit_tokens": limit_tokens,
                "_thrifty": kind == "many",
            }


def keeps_the_most(
    fit_request: Answer,
    _sizes: list[int],
    count_with_n_extras: list[int],
    max_tokens: int,
    limit_tokens: int,
    _thrifty: bool,
) -> None:
    extras = [f"extra {number}" for number in range(1, len(_sizes) + 1)]
    size_of = dict(zip(extras, _sizes, strict=True))
    counted = []

    def build(chosen: list[str]) -> dict[str, Any]:
        return {"max_tokens": max_tokens, "messages": [{"role": "user", "content": "\n".join(chosen)}]}

    def held(request: dict[str, Any]) -> list[str]:
        return list(request["messages"][0]["content"].splitlines())

    def count(request: dict[str, Any]) -> int:
        counted.append(request)
        return BARE_TOKENS + sum(size_of[extra] for extra in held(request))

    call = partial(fit_request, build, extras, limit_tokens, count)
    most = sum(tokens + max_tokens <= limit_tokens for tokens in count_with_n_extras) - 1
    if most < 0:
        concept = "When nothing is left to drop, sending it anyway only hides the cause."
        refusal(ContextOverflowError, call, concept)
        return
    request = acceptance(ContextOverflowError, call)
    kept = held(request)
    detail = f"Expected the first {most} of {len(extras)} extras, got {brief(kept)}."
    if request != build(extras[: len(kept)]):
        concept = "The most useful extras come first, so drop extras from the end. Change nothing else."
        raise Mistake("did not return build(the first n extras)", detail, concept=concept)
    if len(kept) > most:
        raise Mistake("returned a request that is over the limit", detail)
    if len(kept) < most:
        raise Mistake("dropped more than it had to", detail)
    if _thrifty and len(counted) > (allowed := 1 if most == len(extras) else MOST_COUNTS):
        concept = "Try the whole request first. After that, one count can rule out half of the candidates."
        first = " when everything fits" if allowed == 1 else ""
        raise Mistake(
            f"counts too often{first}",
            f"Expected at most {allowed}, got {len(counted)} calls.",
            concept=concept,
        )


EXERCISES = (
    Exercise(
        "history_room",
        returns=int,
        parts=(
            Part(
                "pays",
                "pays for the system prompt, tools and reply",
                partial(fixed_parts, (700, 4_000)),
                leaves_the_rest,
            ),
            Part("refuses", "says when no room is left", partial(fixed_parts, (-150, 0, 1)), leaves_the_rest),
        ),
        hints=(
            "Three things take room before any message does. One is the reply, which is not written yet. "
            "What are the other two?",
            "Add up the fixed parts in one variable: the subtraction and the error message both need it. "
            'Note that json.dumps([]) is "[]", which is not free.',
            "Start from reply_tokens + count(system). If there are tools, add their count and "
            "TOOL_PROMPT_TOKENS. If the sum is at least the limit, raise BudgetError with both numbers.",
        ),
        why="The fixed parts are subtracted first. They include the reply and the hidden tool prompt. "
        "Settings that can never work fail at once, with the numbers needed to fix them.",
        library=(budgets.history_room,),
    ),
    Exercise(
        "safe_threshold",
        returns=int,
        parts=(
            Part(
                "headroom", "leaves room for a turn and for error", partial(workloads, False), is_highest_safe
            ),
            Part("outliers", "handles outliers", partial(workloads, True), is_highest_safe),
        ),
        hints=(
            "If one turn fits, so does every smaller one. So a single turn decides the answer: which?",
            "Either try each percentage from 100 down and count the overflows, or find the deciding turn and "
            "work backwards from the room that it leaves.",
            "Sort the turns, largest first; the one at index `allowed` must fit. The limit minus that turn "
            "is "
            "the largest real request. Divide by scale, make it a percentage, round down, and stop at 0.",
        ),
        why="Overflows come from the largest turns, so the average does not help. The scale applies to "
        "the estimate alone, since the turns were really counted, and rounding down is the safe "
        "direction.",
        library=(budgets.safe_threshold,),
    ),
    Exercise(
        "allocate",
        returns=dict[str, int],
        parts=(
            Part(
                "shares",
                "pays the fixed parts and shares the rest",
                partial(demands, "hungry"),
                shares_fairly,
            ),
            Part("spills", "passes on what a part does not want", partial(demands, "modest"), shares_fairly),
            Part("tight", "handles little room, or none", partial(demands, "tight"), shares_fairly),
        ),
        hints=(
            "Think of pouring water into glasses of different widths and heights. The level rises in all of "
            "them together. What happens when the shortest is full?",
            "A part that wants less than its share can get its tokens at once. That leaves a smaller "
            "problem of the same kind: less room, fewer parts, and larger shares for them.",
            "Take the fixed parts from the limit. Go through the others in order of wanted / weight, "
            "lowest first. Give each the smaller of its want and room * weight // (the sum of its own "
            "weight and all later weights), and take that from the room.",
        ),
        why="The fixed parts never compete. The part that wants least for its weight goes first, so the "
        "room that it leaves is shared by the later parts. Rounding down keeps the total within the "
        "limit.",
        library=(budgets.allocate,),
    ),
    Exercise(
        "fit_request",
        returns=dict,
        parts=(
            Part(
                "degrades", "keeps as many extras as fit", partial(extras_and_limits, "some"), keeps_the_most
            ),
            Part("refuses", "says when nothing can fit", partial(extras_and_limits, "none"), keeps_the_most),
            Part("thrifty", "makes few calls to count", partial(extras_and_limits, "many"), keeps_the_most),
        ),
        hints=(
            "If n extras fit, so do fewer. If n do not, more will not. What does one count in the middle "
            "tell you?",
            "Write a helper that says whether n extras fit, reply included. Get it right with a plain loop "
            "first, then replace the loop with a binary search.",
            "Try all the extras, and return if they fit. Try none, and raise if that fails. Now keep two "
            "numbers, one known to fit and one known not to, and test halfway until they are neighbours.",
        ),
        why="It counts the same request that it sends, and keeps room for the reply. The usual case costs "
        "one call, and since size only grows with n, eight halvings find the boundary among 200 "
        "extras.",
        library=(budgets.fit_request,),
    ),
)
