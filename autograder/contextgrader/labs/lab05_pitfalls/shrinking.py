"""`shrink_to_fit`. A history is one message of so many words, and each step's savings are scripted."""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import count_history
from contextkeeper.errors import ContextOverflowError
from contextkeeper.pruning import Step, shrink_to_fit
from contextlab.messages import Message, user

MOST_CALLS = 60  # far more than any case needs
Call = tuple[int, int, int]  # which step, counting from 1; tokens before; tokens after


def of_size(tokens: int) -> list[Message]:
    return [user("word " * tokens)]


def scripted(savings: list[list[int]], log: list[Call]) -> list[Step]:
    """Each step saves the amounts in its list, one a call, and nothing after that."""

    def step(number: int, amounts: Iterator[int]) -> Step:
        def apply(messages: list[Message]) -> list[Message]:
            before = count_history(messages)
            log.append((number, before, before - next(amounts, 0)))
            if len(log) > MOST_CALLS:
                raise RuntimeError("too many calls")
            return of_size(log[-1][2])

        return apply

    return [step(number, iter(amounts)) for number, amounts in enumerate(savings, 1)]


def case(tokens: int, budget_tokens: int, *savings: list[int]) -> Case:
    return {"tokens": tokens, "budget_tokens": budget_tokens, "each_step_saves": list(savings)}


def reducible(rng: Random) -> Iterator[Case]:
    yield case(90, 50, [50, 10])
    yield case(90, 50, [15, 15, 15, 15])
    yield case(90, 50, [20, 20, 20], [20])  # an exact fit
    yield case(50, 50, [10])
    yield case(90, 50, [20, 0], [15, 15, 15])
    for _ in range(4):
        gentle = [rng.randint(1, 9) for _ in range(rng.randint(0, 3))]
        yield case(rng.randint(100, 140), rng.randint(40, 60), [*gentle, 0], [rng.randint(8, 12)] * 14)


def stubborn(rng: Random) -> Iterator[Case]:
    yield case(90, 50, [0])
    yield case(90, 50)
    yield case(90, 50, [20, -5], [25])
    yield case(90, 50, [0, 45], [10, 0])
    for _ in range(4):
        savings = [[rng.randint(1, 9), -rng.randint(1, 9)] for _ in range(rng.randint(1, 3))]
        yield case(rng.randint(100, 140), rng.randint(40, 60), *savings)


def story(log: list[Call]) -> str:
    told = [f"step {number}: {before} → {after}" for number, before, after in log]
    return "; ".join(told[:8] + ["…"] * (len(told) > 8)) or "no calls"


def shrinks(answer: Answer, tokens: int, budget_tokens: int, each_step_saves: list[list[int]]) -> None:
    log: list[Call] = []
    needed: list[Call] = []
    try:
        expected = shrink_to_fit(
            of_size(tokens), budget_tokens, count_history, scripted(each_step_saves, needed)
        )
    except ContextOverflowError:
        expected = None
    sent, complaint = None, ""
    try:
        sent = answer(of_size(tokens), budget_tokens, count_history, scripted(each_step_saves, log))
    except Raised as raised:
        if not isinstance(raised.error, ContextOverflowError) and len(log) <= MOST_CALLS:
            raise raised if expected else raised.instead_of(ContextOverflowError) from None
        complaint = str(raised.error)
    detail = f"Expected {story(needed)}.\nGot {story(log)}."
    if len(log) > MOST_CALLS:
        concept = "A loop is sure to end only if every pass must make the history strictly smaller."
        raise Mistake("kept repeating a step that saves nothing", detail, concept=concept)
    if sent is not None and count_history(sent) > budget_tokens:
        stuck = ", and did not raise ContextOverflowError" if expected is None else ""
        raise Mistake(f"returned a history that does not fit{stuck}", detail)
    if any(before < after == given_next for (_, before, after), (_, given_next, _) in pairwise(log)):
        concept = "A summary can be longer than what it replaces. Continue with the smaller history."
        raise Mistake("kept an attempt that made things worse", detail, concept=concept)
    if log[: len(needed)] == needed and len(log) > len(needed):
        concept = "Stop as soon as it fits, an exact fit included, and never go back to an earlier step."
        raise Mistake("made more calls to the steps than it needs", detail, concept=concept)
    if log != needed or sent != expected:
        raise Mistake("did not give each step, in order, the smallest history so far", detail)
    smallest = min([tokens, *(after for _, _, after in needed)])
    if expected is None and not (str(smallest) in complaint and str(budget_tokens) in complaint):
        concept = "The two numbers tell the reader how much room is missing."
        detail = f"Expected {smallest} and {budget_tokens} in the message, got {brief(complaint)}."
        raise Mistake("left the numbers out of its error", detail, concept=concept)


SHRINK_TO_FIT = Exercise(
    "shrink_to_fit",
    returns=list[dict],  # type: ignore[type-arg]
    parts=(
        Part("fits", "repeats each step in turn until the history fits", reducible, shrinks),
        Part("ends", "discards useless attempts, and fails clearly", stubborn, shrinks),
    ),
    hints=(
        "What number gets strictly smaller on every pass of your loop? If there is none, it may never end.",
        "Use two variables: the smallest history so far, and the latest attempt. An attempt becomes the "
        "best only once you have counted it.",
        "For each step: while the best is over the budget, try the step on it; break if the attempt is no "
        "smaller, and otherwise make it the best. After the last step, raise if the best is still over.",
    ),
    why="Every pass either lowers a whole number that cannot go below zero or uses up a step, so the loop "
    "ends without a limit on the number of tries. There are two ways out: a history that fits, or an "
    "error with the numbers.",
    library=(shrink_to_fit,),
)
