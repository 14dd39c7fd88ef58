"""What `check` and `hint` do for any exercise, shown on one."""

import shutil
import sys
import time
import warnings
from pathlib import Path

import pytest

from contextgrader import CheckFailed, catalog, check, checking, hint, trial
from contextgrader.catalog import find
from contextgrader.hints import HINTS_TAKEN
from contextgrader.records import RECORDS
from contextkeeper import pruning
from contextlab.errors import ContextLabError
from contextlab.messages import exchanges


def window(messages, n):
    return [message for group in exchanges(messages)[::-1][:n][::-1] for message in group]


def failure(function, part=None, **options):
    with pytest.raises(CheckFailed) as caught:
        check("sliding_window", function, part, **options)
    return str(caught.value)


def endless(messages, n):
    while True:
        try:
            n += 1
        except Exception:
            continue


def test_a_pass_returns_none_and_leaves_a_record():
    assert check("sliding_window", window, "edges") is None
    assert (RECORDS[-1].exercise, RECORDS[-1].part, RECORDS[-1].passed) == ("sliding_window", "edges", True)


def sleepless(messages, n):
    while True:
        time.sleep(0.1)


@pytest.mark.parametrize("function", [endless, sleepless])
def test_an_endless_loop_is_stopped_and_named(function, monkeypatch):
    monkeypatch.setattr(trial, "CASE_CPU_SECONDS", 0.2)
    assert "loop forever" in failure(function)


@pytest.mark.parametrize(
    ("result", "says"),
    [
        (None, "returned None"),
        ("text", "returned the wrong type: str where list[dict] belongs"),
        ([["nested"]], "returned a nested list"),
        (["text"], "returned a plain string where a message belongs"),
        (iter([]), "returned an iterator"),
    ],
)
def test_a_wrong_type_is_named(result, says):
    assert says in failure(lambda *_: result)


def test_modifying_the_input_costs_only_the_last_part():
    def in_place(messages, n):
        messages[:] = window(messages, n)
        return list(messages)

    check("sliding_window", in_place, "slides")
    assert "modified its input" in failure(in_place, "edges")


def test_a_side_property_needs_the_main_effect():
    assert '"slides" must pass before this one' in failure(lambda messages, n: messages[: 99 * n], "edges")


@pytest.mark.parametrize("error", [KeyError("role"), SystemExit(0)])
def test_an_exception_is_shown_at_the_learners_line(error):
    def raises(messages, n):
        raise error

    message = failure(raises)
    assert f"raised {type(error).__name__}" in message
    assert f"It happened at line {raises.__code__.co_firstlineno + 1}: raise error" in message


def test_calling_the_library_earns_nothing():
    assert "calls the finished library" in failure(lambda *args: list(pruning.sliding_window(*args)))


def test_prints_and_warnings_cost_nothing(capsys):
    def noisy(messages, n):
        print("debugging", file=sys.stderr)
        warnings.showwarning("careful", UserWarning, "cell", 1)
        return window(messages, n)

    check("sliding_window", noisy)
    printed = capsys.readouterr()
    assert printed.err == ""
    assert "debugging" not in printed.out


def test_hidden_cases_follow_the_seed_and_stay_hidden(monkeypatch):
    def inputs(seed, hidden):
        seen = []
        monkeypatch.setenv(checking.SEED_VARIABLE, seed)
        check("sliding_window", lambda *args: seen.append(args) or window(*args), hidden=hidden)
        return seen

    assert inputs("a", True) == inputs("a", True) != inputs("b", True)
    assert inputs("a", False) == inputs("b", False) != inputs("a", True)

    def leaks(messages, n):
        raise ValueError(messages)

    assert "Q1" in failure(leaks)
    assert "Q1" not in failure(leaks, hidden=True)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ContextLabError, match="did you mean 'sliding_window'"):
        check("sliding_windw", window)


def test_hints_come_one_at_a_time(capsys):
    HINTS_TAKEN.clear()
    for taken in (1, 2, 3, 3):
        hint("sliding_window")
        shown = " ".join(capsys.readouterr().out.split())
        assert [text in shown for text in find("sliding_window")[1].hints] == [n < taken for n in range(3)]


def test_the_capstones_version_covers_the_code_that_scores_it(tmp_path, monkeypatch):
    grader = shutil.copytree(Path(catalog.__file__).parent, tmp_path / "grader")
    monkeypatch.setattr(catalog, "__file__", str(grader / "catalog.py"))
    before = {lab: catalog.checks_version(lab) for lab in ("11_measuring", "12_capstone")}
    (grader / "capstone" / "assessment.py").write_text("LIMIT_TOKENS = 1", encoding="utf-8")
    assert [lab for lab in before if catalog.checks_version(lab) != before[lab]] == ["12_capstone"]
