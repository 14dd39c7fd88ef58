"""assemble. The manager is judged on what its requests hold, however it is made."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Any

from contextgrader.answer import Answer, UsedLibrary
from contextgrader.capstone.agents import Agent
from contextgrader.capstone.assessment import LIMIT_TOKENS, Assessment, InvalidRequest, assess
from contextgrader.capstone.parts import Logbook
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.patching import replaced
from contextkeeper.manager import ContextManager
from contextkeeper.manager.planner import Planner
from contextlab.material.boatyard import KINDS, Week, boatyard_week
from contextlab.messages import Message, text_of

WEEKS = 2
LEAST_RECALL, LEAST_RECALL_OF_A_KIND, MOST_COST_TOKENS = 0.6, 0.75, LIMIT_TOKENS // 2
SMALL_LIMIT_TOKENS = 750
FINISHED = (
    (ContextManager, "__init__"),
    (ContextManager, "context"),
    (Planner, "revise"),
    (Agent, "context"),
)

FORGETS = {
    "rule": Misconception(
        "forgets standing rules",
        "A search can miss a rule that the question does not mention, so pin it. Not every rule says always "
        "or never: `is_rule` knows the other ways.",
    ),
    "figure": Misconception(
        "does not send the note that holds a boat's figure",
        "The original words must be found and sent. A summary or a window loses them.",
    ),
    "job": Misconception(
        "misses jobs asked for by id",
        "Job sheets come in tool results, and only keywords can tell their ids apart.",
    ),
    "owner": Misconception(
        "does not link an owner to their boat",
        "The note names the boat, and the question names its owner. Look both up in `aliases`, and send a "
        "line that joins them.",
    ),
    "follow-up": Misconception(
        "forgets what was just said",
        "No search can find 'that'. Keep the current exchange and at least the two before it.",
    ),
}
IDS_FOR_NAMES = Misconception(
    "gives Logbook.search ids, not names, as `about`",
    'No note holds an id such as "B1". `link_entities` gives ids, and `aliases[id]` gives their names.',
)
STALE = Misconception(
    "sends an old figure without its correction",
    "A correction does not repeat the boat's name, so a search for the name misses it. Keep it with the "
    "note that it corrects, as `Logbook` does.",
)

week_of = lru_cache(maxsize=16)(boatyard_week)  # each part reruns "valid"; a manager gets only copies


class Guarded:
    """The learner's manager, with each method called as carefully as an answer is."""

    def __init__(self, manager: Any) -> None:
        if isinstance(manager, type):
            raise Mistake("returned a class, not an object of that class", f"Write {manager.__name__}().")
        if not all(callable(getattr(manager, name, None)) for name in ("add", "context")):
            detail = f"Expected an object with `add` and `context` methods, got {brief(manager)}."
            raise Mistake("did not return a manager", detail)
        self.add = Answer(ASSEMBLE, manager.add)
        self.context = Answer(replace(ASSEMBLE, returns=list[Message]), manager.context)


@contextmanager
def without_the_library() -> Iterator[None]:
    """A week is too long to watch call by call, so the finished managers are taken away for it."""
    used: list[str] = []

    def refusal(name: str) -> Callable[..., None]:
        def refuse(*_: Any, **__: Any) -> None:
            used.append(name)
            raise UsedLibrary(name)

        return refuse

    with ExitStack() as stack:
        for owner, name in FINISHED:
            stack.enter_context(replaced(owner, name, refusal(owner.__name__)))
        yield
    if used:  # the answer caught the error
        raise UsedLibrary(used[0])


def assessed(
    assemble: Answer, weeks: list[Week], limit_tokens: int, *, every_turn: bool = False
) -> Assessment:
    try:
        with without_the_library():
            return assess(lambda *kit: Guarded(assemble(*kit)), weeks, limit_tokens, every_turn=every_turn)
    except InvalidRequest as error:
        raise Mistake(error.fault, error.detail) from None


def whole_weeks(rng: Random) -> Iterator[Case]:
    seed = rng.randrange(10**6)
    yield {"seed": seed, "limit_tokens": SMALL_LIMIT_TOKENS}
    yield {"seed": seed + 1, "limit_tokens": LIMIT_TOKENS}


def stays_valid(assemble: Answer, seed: int, limit_tokens: int) -> None:
    assessed(assemble, [week_of(seed)], limit_tokens, every_turn=True)


def several_weeks(rng: Random) -> Iterator[Case]:
    yield {"seeds": [rng.randrange(10**6) for _ in range(WEEKS)]}


def measured(assemble: Answer, seeds: list[int], require: Callable[[Assessment], None]) -> Assessment:
    """Raises what `require` raises, or its cause if the manager's searches show it."""
    weeks, search, filters = [*map(week_of, seeds)], Logbook.search, []

    def spy(self: Logbook, question: str, n: int = 3, keyword_weight: float = 0.5, about: Any = ()) -> Any:
        filters.append(about)
        return search(self, question, n, keyword_weight, about)

    with replaced(Logbook, "search", spy):
        result = assessed(assemble, weeks, LIMIT_TOKENS)
    try:
        require(result)
    except Mistake as mistake:
        if ids := next((about for about in filters if about and set(about) <= set(weeks[0].aliases)), None):
            raise IDS_FOR_NAMES.seen(f"It searched with about={brief(ids)}.\n{mistake.detail}") from None
        raise
    return result


def missed(result: Assessment, kind: str) -> Mistake:
    """The first question of this kind that failed, named by what its request held."""
    probe, request = next(
        (probe, sent) for probe, sent in result.requests if probe.kind == kind and not probe.answered_by(sent)
    )
    link = f", and a line with both {' and '.join(probe.names)}" if probe.names else ""
    detail = f"{result}.\nThe request for {probe.question!r} needed the figure in {probe.evidence!r}{link}."
    detail += f"\nIt was {brief(request)}."
    is_stale = probe.corrects and probe.corrects in text_of(request) and probe.value not in text_of(request)
    return (STALE if is_stale else FORGETS[kind]).seen(detail)


def require_recall(result: Assessment) -> None:
    if result.recall() < LEAST_RECALL:
        worst = missed(result, min(KINDS, key=result.recall))
        fault = f"recalls less than {LEAST_RECALL:.0%}, and {worst.misconception}"
        raise Mistake(fault, worst.detail, concept=worst.concept)


def require_every_kind(result: Assessment) -> None:
    for kind in KINDS:
        if result.recall(kind) < LEAST_RECALL_OF_A_KIND:
            raise missed(result, kind)


def recalls(assemble: Answer, seeds: list[int]) -> None:
    measured(assemble, seeds, require_recall)


def survives(assemble: Answer, seeds: list[int]) -> None:
    measured(assemble, seeds, require_every_kind)


def is_cheap(assemble: Answer, seeds: list[int]) -> None:
    result = measured(assemble, seeds, require_every_kind)
    if result.cost_tokens > MOST_COST_TOKENS:
        concept = (
            "A request need not fill the limit. Remove one part at a time, and see whether recall falls."
        )
        detail = f"{result}.\nOf those, `summarize` read {result.summary_tokens:,.0f}."
        raise Mistake(f"costs more than {MOST_COST_TOKENS} tokens", detail, concept=concept)


ASSEMBLE = Exercise(
    "assemble",
    returns=Any,
    may_edit=False,
    parts=(
        Part("valid", "keeps every request valid and within the limit", whole_weeks, stays_valid),
        Part("recalls", f"recalls {LEAST_RECALL:.0%} or more", several_weeks, recalls),
        Part("survives", "survives all four failures", several_weeks, survives),
        Part("cheap", "does so for half the limit or less", several_weeks, is_cheap),
    ),
    misconceptions=(*FORGETS.values(), STALE, IDS_FOR_NAMES),
    hints=(
        "Go one step at a time. First a manager that only stores messages and returns the newest that fit. "
        "Then see which kind of question fails, and add the one part that fixes it.",
        "`add` keeps three things up to date: the messages, the rules and a Logbook. `context` builds a "
        "message of notes from the rules and a search, and gives what room is left to a short window. "
        "Ask whether a summary would answer anything that these do not.",
        "In `context`, the question is the first message of the last exchange. link_entities gives the ids "
        "in it, and aliases their names: pass those to Logbook.search as `about`. Stitch the rules and the "
        "notes into one message, take its count off the limit, and add newest_that_fit of the last four "
        "exchanges.",
    ),
    why="Each part answers one failure: pins for rules that no question mentions, original words for "
    "figures, keywords for ids, the register for owners, and a short window for follow-ups. The logbook "
    "keeps a correction with its note, so an old figure never comes back alone. The notes are "
    "paid for before the window, so the request always fits. A summary would add cost and no recall here.",
)
