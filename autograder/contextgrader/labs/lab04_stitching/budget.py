"""`fit_sessions`. A session costs one token a word, and failures show costs in place of sessions."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from random import Random

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import count_words
from contextkeeper.errors import SummaryError
from contextkeeper.sessions import Session, fit_sessions

REPLIES: dict[str, Callable[[int], str]] = {  # what merge writes, given its room
    "fills its room": lambda room_tokens: "word " * room_tokens,
    "runs one token over": lambda room_tokens: "word " * (room_tokens + 1),
    "is empty": lambda _: "",
    "is only white space": lambda _: " \n",
}


def count(session: Session) -> int:
    return count_words(session.summary)


def crowded(rng: Random) -> Iterator[Case]:
    yield {"costs": [30, 30, 10], "budget_tokens": 50}
    yield {"costs": [40, 10, 10], "budget_tokens": 40}  # the newest fill exactly half
    yield {"costs": [40, 5, 30, 10], "budget_tokens": 60}  # a small one lies behind a large one
    yield {"costs": [10, 50], "budget_tokens": 55}  # even the newest is too large
    yield {"costs": [40, 11, 10], "budget_tokens": 41}
    for size in (3, 4, 6, 9, 15, 40):
        costs = [rng.randint(5, 40) for _ in range(size)]
        yield {"costs": costs, "budget_tokens": rng.randint(sum(costs) // 3, sum(costs) - 1)}


def edges(rng: Random) -> Iterator[Case]:
    yield {"costs": [], "budget_tokens": 10}
    for size in (1, 2, 5):
        costs = [rng.randint(5, 40) for _ in range(size)]
        yield {"costs": costs, "budget_tokens": sum(costs) + rng.randint(1, 9)}
        yield {"costs": costs, "budget_tokens": sum(costs)}
    for reply in REPLIES:
        yield {"costs": [rng.randint(41, 60), 30, 10], "budget_tokens": 50, "merged_summary": reply}


def fits(fit: Answer, costs: list[int], budget_tokens: int, merged_summary: str = "fills its room") -> None:
    sessions = [Session(f"day {day}", "word " * cost) for day, cost in enumerate(costs, 1)]
    asked: list[tuple[list[Session], int]] = []

    def merge(older: list[Session], max_tokens: int) -> Session:
        asked.append((list(older), max_tokens))
        return Session("merged", REPLIES[merged_summary](int(max_tokens)))

    def days(some: list[Session]) -> str:
        return brief([session.when for session in some])

    usable = merged_summary == "fills its room"
    try:
        sent = fit(sessions, budget_tokens, count, merge)
    except Raised as raised:
        if usable or not isinstance(raised.error, SummaryError):
            raise
        return
    got = f"Got {days(sent)}, which cost {sum(map(count, sent))}."
    if not usable:
        concept = "A model may ignore its limit or return nothing. Measure what comes back."
        fault = "is too large" if merged_summary == "runs one token over" else "is blank"
        raise Mistake(
            f"accepted a merged session that {fault}", f"Expected SummaryError. {got}", concept=concept
        )
    if sum(costs) <= budget_tokens:
        if sent != sessions or asked:
            concept = "Merging costs a request and loses detail. An exact fit is a fit."
            raise Mistake("changed sessions that already fit", got, concept=concept)
        return
    if sum(map(count, sent)) > budget_tokens:
        concept = "The merged session and the ones kept word for word share one budget."
        raise Mistake("went over the budget", got, concept=concept)
    if len(asked) != 1:
        concept = "Each merge loses detail. Merge all the old sessions in one call."
        raise Mistake("did not merge exactly once", f"It called merge {len(asked)} times.", concept=concept)
    cut = len(costs) - sum(total <= budget_tokens / 2 for total in accumulate(reversed(costs)))
    if [session.when for session in sent] != ["merged", *(session.when for session in sessions[cut:])]:
        detail = f"Expected the merged session and then {days(sessions[cut:])}. {got}"
        raise Mistake("did not keep just the newest sessions that fit half the budget", detail)
    (older, room_tokens), left_tokens = asked[0], budget_tokens - sum(costs[cut:])
    if older != sessions[:cut] or sent[1:] != sessions[cut:]:
        concept = "Every day is either kept as it was or merged, oldest first, and none is both."
        detail = f"Expected it to merge {days(sessions[:cut])}; it merged {days(older)}."
        raise Mistake("did not merge exactly the sessions that it left out", detail, concept=concept)
    if room_tokens != left_tokens:
        concept = "The merged session gets all the room that the newest sessions do not use."
        detail = f"Expected max_tokens={left_tokens}, got {room_tokens}."
        raise Mistake("did not offer merge all the room that was left", detail, concept=concept)


FIT_SESSIONS = Exercise(
    "fit_sessions",
    returns=list[Session],
    parts=(
        Part("fits", "keeps the newest sessions and merges the rest", crowded, fits),
        Part("careful", "merges only when it must, and checks the result", edges, fits),
    ),
    hints=(
        "You need to find one index: everything before it is merged, and the rest stays.",
        "Start that index at the end and move it back while the next session still fits in half the budget. "
        "The room for the merge is not the other half, but whatever is really left.",
        "Return early if the total fits. Find the index and what the kept sessions cost. Call "
        "merge(sessions[:index], budget_tokens - that cost), test its count and its summary.strip(), and put "
        "it in front of sessions[index:].",
    ),
    why="The newest days are needed most often, so they stay exact. They get only half the budget, so "
    "older days always have room. No day between them is skipped, because a correction could then "
    "come before the thing that it corrects.",
    library=(fit_sessions,),
)
