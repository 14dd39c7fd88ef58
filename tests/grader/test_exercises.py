"""What holds for every exercise of every lab."""

import importlib
import sys

import pytest

from contextgrader import CheckFailed, check
from contextgrader.catalog import all_exercises, find, misconceptions_of
from contextgrader.checking import SEED_VARIABLE
from contextgrader.content import Unit
from contextgrader.diagnosis import locating
from support import bank
from support.notebooks import namespace_of

bank.load()
EXERCISES = list(all_exercises())
each_exercise = pytest.mark.parametrize(
    ("lab", "exercise"), EXERCISES, ids=[f"{lab}-{exercise.name}" for lab, exercise in EXERCISES]
)


def named(answers):
    labs = {exercise.name: lab for lab, exercise in EXERCISES}
    return [pytest.param(*answer, id=f"{labs[answer[0]]}-{answer[1].__name__}") for answer in answers]


def assert_passes_on_many_seeds(name, function, monkeypatch, capsys):
    check(name, function)
    for seed in range(8):
        monkeypatch.setenv(SEED_VARIABLE, str(seed))
        check(name, function, hidden=True)
    assert capsys.readouterr().out.count("✓") == 9 * len(find(name)[1].parts)


def failure(name, function, search_seconds, monkeypatch):
    monkeypatch.setattr(locating, "CPU_SECONDS", search_seconds)
    with pytest.raises(CheckFailed) as caught:
        check(name, function)
    return str(caught.value)


def unwatched(function):
    """The function, allowed to call the finished library."""
    return lambda *args: sys.setprofile(None) or function(*args)


def test_names_are_unique_across_the_course():
    names = [exercise.name for _, exercise in EXERCISES]
    assert len(names) == len(set(names))


@each_exercise
def test_the_solution_passes(lab, exercise, monkeypatch, capsys):
    solution = namespace_of(Unit(lab).source)[exercise.name]
    assert_passes_on_many_seeds(exercise.name, solution, monkeypatch, capsys)


@each_exercise
def test_doing_nothing_earns_nothing(lab, exercise):
    starter = namespace_of(Unit(lab).starter)[exercise.name]
    idlers = [
        lambda *_, **__: None,
        lambda first=None, *_, **__: first,
        lambda *_, **__: [],
        *exercise.library[:1],
    ]
    for part in exercise.parts:
        with pytest.raises(CheckFailed, match="not written yet"):
            check(exercise.name, starter, part.name)
        for idler in idlers:
            with pytest.raises(CheckFailed):
                check(exercise.name, idler, part.name)


@each_exercise
def test_it_has_hints_and_a_bank(lab, exercise):
    assert len(set(exercise.hints)) == 3
    assert exercise.why
    assert sum(answer[0] == exercise.name for answer in bank.WRONG) >= 3
    assert sum(answer[0] == exercise.name for answer in bank.RIGHT) >= 1


@pytest.mark.parametrize(("name", "function", "says"), named(bank.WRONG))
def test_a_wrong_answer_is_told_why(name, function, says, monkeypatch):
    # The search for a line is slow, so it runs only where its words are needed, and then to its end.
    assert any(says in failure(name, function, seconds, monkeypatch) for seconds in (0, 60))


@each_exercise
def test_each_usual_misconception_fails_under_its_own_name(lab, exercise, monkeypatch):
    usual = [each for each in misconceptions_of(exercise.name) if each.answer]
    told = [failure(exercise.name, unwatched(each.answer), 0, monkeypatch).splitlines()[0] for each in usual]
    assert told == [f"✗ {exercise.name} {each.name}." for each in usual]


@pytest.mark.parametrize("name", ["prune", "whole_summary", "collect_findings", "clear_results", "diagnose"])
def test_a_solution_that_is_written_only_to_be_edited_is_right(name):
    module = importlib.import_module(f"contextgrader.misconceptions.lab{find(name)[0]}")
    check(name, getattr(module, name))


@pytest.mark.parametrize(("name", "function"), named(bank.RIGHT))
def test_another_right_answer_passes(name, function, monkeypatch, capsys):
    assert_passes_on_many_seeds(name, function, monkeypatch, capsys)
