"""select_memories. A case lists the memories best first, as columns; `pinned` holds indexes."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

from contextgrader.answer import Answer, Raised
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextkeeper import memory
from contextkeeper.errors import BudgetError
from contextlab.memories import Memory

NOW = datetime(2026, 6, 15, tzinfo=UTC)


def case(
    tokens: list[int], ages: list[int], budget_tokens: int, percent: int = 70, pinned: tuple[int, ...] = ()
) -> Case:
    columns = {"tokens": tokens, "age_days": ages, "pinned": list(pinned)}
    return columns | {"budget_tokens": budget_tokens, "ranked_percent": percent}


def even_sizes(rng: Random) -> Iterator[Case]:
    yield case([10] * 3, [50, 90, 1], 20, 50)
    yield case([10] * 3, [1, 90, 50], 20, 50)
    yield case([10] * 3, [5, 9, 1], 20, 100)
    yield case([10] * 3, [9, 5, 1], 20, 0)
    for size in (11, 12, 15, 20):
        yield case([10] * size, rng.sample(range(400), size), 100)


def with_pins(rng: Random) -> Iterator[Case]:
    yield case([10, 10], [1, 400], 10, pinned=(1,))
    yield case([10, 10], [1, 400], 9, pinned=(1,))
    yield case([10, 10, 10], [400, 5, 1], 30, pinned=(0,))
    yield case([10, 10, 10, 20], [8, 9, 1, 400], 40, 50, pinned=(3,))
    for pins in (1, 2, 3):
        ages, pinned = rng.sample(range(400), 15), tuple(sorted(rng.sample(range(15), pins)))
        for budget_tokens in (100 + 10 * pins, 10 * pins, 10 * pins - 1):
            yield case([10] * 15, ages, budget_tokens, pinned=pinned)


def uneven_sizes(rng: Random) -> Iterator[Case]:
    yield case([], [], 10)
    yield case([9], [5], 10)
    yield case([3, 4], [9, 1], 7, 50)  # rounding must not lose a token
    yield case([60, 5, 5], [7, 9, 8], 7, 80)
    yield case([4, 3, 2], [9, 8, 1], 7, 50)
    yield case([5, 4, 3, 2], [9, 8, 2, 1], 10)
    yield case([7, 1, 9, 3], [9, 8, 1, 2], 10)
    yield case([63, 28], [9, 1], 90)  # 90 * 0.7 falls just short of 63
    yield case([3, 4, 6], [9, 8, 1], 10, 50)  # what the first pass leaves is not for the second
    for size in (3, 4, 4, 5, 5, 6, 6, 8, 8, 12, 20):
        tokens = rng.choices([2, 3, 5, 8, 13, 30], k=size)
        yield case(tokens, rng.sample(range(400), size), sum(tokens) // 2, rng.choice([70, 70, 40]))


def selects(
    select_memories: Answer,
    tokens: list[int],
    age_days: list[int],
    pinned: list[int],
    budget_tokens: int,
    ranked_percent: int,
) -> None:
    ranked = [Memory(f"note {i}", NOW - timedelta(age), pinned=i in pinned) for i, age in enumerate(age_days)]
    cost = dict(zip(ranked, tokens, strict=True))
    room = budget_tokens - sum(tokens[i] for i in pinned)
    try:
        sent = select_memories(ranked, budget_tokens, cost.__getitem__, ranked_percent)
    except Raised as raised:
        if not isinstance(raised.error, BudgetError):
            raise
        if room < 0:
            return
        detail = f"The pins cost {budget_tokens - room} of {budget_tokens} tokens."
        concept = "An exact fit is a fit, and any other memory that is too large is simply left out."
        raise Mistake("raised BudgetError although the pins fit", detail, concept=concept) from None
    got = [ranked.index(each) for each in sent]
    if room < 0:
        concept = "You may not drop a pin, and you may not go over the budget. So tell the caller."
        raise Mistake(
            "did not raise BudgetError for pins that cannot fit", f"It chose {got}.", concept=concept
        )
    rightly_sent = memory.select_memories(ranked, budget_tokens, cost.__getitem__, ranked_percent)
    expected, first_share = [ranked.index(each) for each in rightly_sent], room * ranked_percent // 100
    if got == expected:
        return
    detail = f"By index into ranked: expected {expected}, got {got}.\nThe pins leave {room} tokens: "
    detail += f"{first_share} for the best, and {room - first_share} for the newest."
    if not set(pinned) <= set(got):
        concept = "A pinned memory is always sent, whatever its rank."
        raise Mistake("dropped a pinned memory", detail, concept=concept)
    if len(got) > len(set(got)):
        concept = "A memory can be pinned, good and new all at once."
        raise Mistake("chose a memory twice", detail, concept=concept)
    if sum(tokens[i] for i in got) > budget_tokens:
        raise Mistake("went over the budget", detail)
    if set(got) == set(expected):
        concept = "In date order, a correction follows what it corrects."
        raise Mistake("did not return them oldest first", detail, concept=concept)
    if set(got) < set(expected):
        raise Mistake("left room unused", detail)
    raise Mistake("did not share the room between the best and the newest", detail)


SELECT_MEMORIES = Exercise(
    "select_memories",
    returns=list[Memory],
    parts=(
        Part("shares", "shares the budget between the best and the newest", even_sizes, selects),
        Part("pins", "pays for pinned memories first", with_pins, selects),
        Part("sizes", "goes by measured size and leaves no room unused", uneven_sizes, selects),
    ),
    hints=(
        "The three passes are almost the same. Which two things differ?",
        "Write one inner function that takes some memories and a number of tokens, and adds to a "
        "collection of chosen memories. The shares are taken from what the pins leave, not from the whole "
        "budget.",
        "Start with the pinned memories and raise if they cost too much. Let first = room * ranked_percent "
        "// 100. Spend first on ranked, then room - first on ranked sorted by `when`, newest first, then "
        "the budget minus everything chosen on ranked again. Sort the result by `when`.",
    ),
    why="Pins never compete, so no weights can lose them. Each pass measures what it takes, so the budget "
    "holds for memories of any size, and the last pass gives back what the split would waste.",
    library=(memory.select_memories,),
)
