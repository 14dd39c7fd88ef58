import pytest

from contextkeeper.sessions import Session, fit_sessions, merge_sessions
from contextkeeper.tokens import estimate_text
from contextlab.material.bookshop import DIARY, DIARY_FACTS, MONDAY
from contextlab.rules import violations
from contextlab.widgets.mornings import morning_explorer

SESSIONS = [Session(*day) for day in DIARY]


def count(session):
    return estimate_text(str(session))


def fit(sessions, budget_tokens):
    return fit_sessions(sessions, budget_tokens, count, merge_sessions)


def test_each_fact_stands_where_it_says_and_nowhere_else():
    assert not violations(MONDAY.messages, prefill=True)
    for fact in MONDAY.facts:
        assert [i for i, message in enumerate(MONDAY.messages) if fact.survives([message])] == [fact.index]
    for fact in DIARY_FACTS:
        assert [i for i, session in enumerate(SESSIONS) if fact.value in session.summary] == [fact.index]


def test_both_sliders_change_what_is_carried_over():
    explorer = morning_explorer(fit, SESSIONS, DIARY_FACTS, count)
    assert "| merged |" in explorer.picture.alt
    assert "lost:" in explorer.picture.alt
    explorer.controls["saved"].value = 3
    assert "3 of 3 facts survive" in explorer.picture.alt
    assert "| merged |" not in explorer.picture.alt
    explorer.controls["budget_tokens"].value = 100
    assert "2027-03-01 to 2027-03-03 | merged |" in explorer.picture.alt
    assert "of 100 tokens" in explorer.picture.alt


def test_sending_everything_shows_as_over_the_budget():
    explorer = morning_explorer(lambda sessions, _: sessions, SESSIONS, DIARY_FACTS, count)
    assert f"{sum(map(count, SESSIONS)) - 450:,} over" in explorer.picture.alt


@pytest.mark.parametrize(
    ("error", "says"), [(NotImplementedError, "not written yet"), (KeyError, "KeyError")]
)
def test_a_broken_function_gets_a_calm_note(error, says):
    def broken(sessions, budget_tokens):
        raise error

    explorer = morning_explorer(broken, SESSIONS, DIARY_FACTS, count)
    explorer.controls["saved"].value = 2
    assert says in explorer.picture.alt
