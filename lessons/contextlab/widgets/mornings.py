"""Many sessions' summaries, and a budget to carry them in."""

from collections.abc import Callable, Sequence
from typing import Any

from contextlab.facts import Fact
from contextlab.pictures import Picture, budget_bar, fact_chips, stack, table
from contextlab.widgets.explorer import Explorer, slider

# A session is anything with `when` and `summary`, such as contextkeeper's Session.
Fit = Callable[[list[Any], int], list[Any]]  # from the saved sessions and a budget to those that are sent
CountSession = Callable[[Any], int]


def morning_picture(
    fit: Fit, sessions: Sequence[Any], facts: Sequence[Fact], count: CountSession, budget_tokens: int
) -> Picture:
    """What `fit` carries over from these sessions. A fact's `index` is that of the session that states it."""
    sent = fit(list(sessions), budget_tokens)
    parts = {"merged": 0, "word for word": 0}
    rows = []
    for session in sent:
        kind = "word for word" if session in sessions else "merged"
        parts[kind] += count(session)
        held = [fact.label for fact in facts if fact.value in session.summary]
        rows.append((session.when, kind, count(session), ", ".join(held) or "none"))
    told = [fact for fact in facts if fact.index < len(sessions)]
    surviving = [fact for fact in told if any(fact.value in session.summary for session in sent)]
    return stack(
        budget_bar(parts, budget_tokens),
        fact_chips(told, surviving),
        table(["session", "sent", "tokens", "planted facts"], rows),
    )


def morning_explorer(
    fit: Fit, sessions: Sequence[Any], facts: Sequence[Fact], count: CountSession
) -> Explorer:
    """Vary how many sessions have been saved, and the budget for their summaries."""
    return Explorer(
        "What does the model know the next morning?",
        lambda saved, budget_tokens: morning_picture(fit, sessions[:saved], facts, count, budget_tokens),
        saved=slider("Sessions saved", len(sessions), 1, len(sessions)),
        budget_tokens=slider("Budget (tokens)", 450, 100, 1_200, 50),
    )
