"""The capstone's material, its trace picture and its switchboard."""

import numpy as np
import pytest

from contextgrader.capstone.agents import Design
from contextgrader.capstone.assessment import assess
from contextgrader.capstone.parts import Logbook, is_rule
from contextlab.material.boatyard import KINDS, boatyard_week, everything_said
from contextlab.material.vectors import embed_boatyard
from contextlab.messages import text_of, user
from contextlab.pictures.traces import trace_picture
from contextlab.rules import violations
from contextlab.widgets.switchboard import SEARCHES, switchboard


@pytest.mark.parametrize("seed", range(20))
def test_a_week_is_valid_and_states_each_figure_once_before_it_is_asked_for(seed):
    week = boatyard_week(seed)
    assert violations(week.messages, prefill=True) == []
    assert {probe.kind for probe in week.probes.values()} == set(KINDS)
    for index, probe in week.probes.items():
        assert week.messages[index] == user(probe.question)
        assert text_of(week.messages).count(probe.value) == 1
        assert probe.answered_by(week.messages[:index])
    rules = {probe.evidence for probe in week.probes.values() if probe.kind == "rule"}
    assert {message["content"] for message in week.messages if is_rule(message)} == rules


def test_the_seed_decides_the_week():
    assert boatyard_week(1) == boatyard_week(1) != boatyard_week(2)


def test_an_owners_question_needs_the_boat_joined_to_the_owner():
    week = boatyard_week()
    probe = next(probe for probe in week.probes.values() if probe.kind == "owner")
    request = [user(probe.evidence), user(probe.question)]
    assert not probe.answered_by(request)
    assert probe.answered_by([user(" owns ".join(probe.names)), *request])


def test_every_note_and_question_has_a_vector_and_other_texts_none():
    assert np.linalg.norm(embed_boatyard(everything_said()), axis=1) == pytest.approx(1)
    week, logbook = boatyard_week(3), Logbook()
    for message in week.messages:
        logbook.add(message)
    said = text_of(week.messages).splitlines()
    texts = [next(line for line in said if note.split(": ", 1)[1].startswith(line)) for note in logbook.notes]
    texts += [probe.question for probe in week.probes.values()]
    assert embed_boatyard(texts).any(axis=1).all()
    assert not embed_boatyard(["Something of my own."]).any()


def test_a_trace_shows_the_line_most_like_the_evidence_as_text():
    picture = trace_picture("<b>?", "The mast is 9 m.", {"summary": [*"abcdef", "The mast is 10 m."]})
    assert "summary: The mast is 10 m.\nsummary: (and 4 other lines)" in picture.alt
    assert "<b>?" not in picture.html


def test_each_control_of_the_switchboard_moves_its_bar():
    board = switchboard(lambda **settings: assess(Design(**settings), [boatyard_week(0), boatyard_week(1)]))
    searches = zip(["search"] * 3, list(SEARCHES)[1:], ["figure", "job", "owner"], strict=True)
    for control, value, kind in [("pins", True, "rule"), *searches]:
        assert f"{kind}: 100%" not in board.picture.alt
        board.controls[control].value = value
        assert f"{kind}: 100%" in board.picture.alt
    board.controls["window_exchanges"].value = 1
    before = board.picture.alt
    assert "follow-up: 100%" not in before
    board.controls["summary"].value = True
    assert "Recall" in board.picture.alt
    assert board.picture.alt != before


def test_no_control_of_the_switchboard_waits_for_another():
    board = switchboard(lambda **settings: assess(Design(**settings), [boatyard_week(0)]))
    changes = [("window_exchanges", 1), ("pins", True), ("summary", True)]
    pictures = [board.picture.alt]
    for name, value in [*changes, *(("search", search) for search in list(SEARCHES)[1:])]:
        control = board.controls[name]
        start, control.value = control.value, value
        pictures.append(board.picture.alt)
        control.value = start
    assert len(set(pictures)) == len(pictures)


@pytest.mark.parametrize(
    ("error", "says"), [(NotImplementedError, "not written yet"), (KeyError, "KeyError")]
)
def test_the_switchboard_stays_calm(error, says):
    def measure(**settings):
        raise error

    assert says in switchboard(measure).picture.alt
