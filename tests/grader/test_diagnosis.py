"""How a failure is explained, whatever the exercise."""

import builtins

import pytest

from contextgrader import CheckFailed, check
from contextgrader.catalog import all_exercises, misconceptions_of
from contextgrader.checking import SEED_VARIABLE
from contextgrader.describe import versus
from contextgrader.diagnosis import locating
from contextgrader.labs.lab04_stitching.files import windows_encoding
from contextgrader.misconceptions.tables import edit, listed
from contextkeeper.errors import BudgetError
from contextlab.messages import exchanges, tool_result, user


@pytest.fixture(autouse=True)
def search_to_the_end(monkeypatch):
    monkeypatch.setattr(locating, "CPU_SECONDS", 60)


def failure(function, name="sliding_window", **options):
    with pytest.raises(CheckFailed) as caught:
        check(name, function, **options)
    return str(caught.value)


def flattened(groups):
    messages = []
    for group in groups:
        messages = group
    return messages


def with_a_wrong_helper(messages, n):
    return flattened(exchanges(messages)[::-1][:n][::-1])


def test_the_line_is_found_in_a_helper_which_stays_as_it_was():
    line = flattened.__code__.co_firstlineno + 3
    assert f"Look at line {line}: messages = group\n  `=` replaces" in failure(with_a_wrong_helper)
    assert flattened([[1], [2]]) == [2]


def test_a_slip_is_found_in_an_answer_that_ignores_a_later_part():
    def unfinished(turns, system_tokens):
        bills, history = [], 0
        for question, reply in turns:
            bills.append(history + question)
            history += question - reply
        return bills

    message = failure(unfinished, "billed_input")
    assert "`reply` has the wrong sign." in message
    assert "passed this check, but not a later one" in message


def test_the_same_slip_is_found_in_two_places():
    def twice(turns, system_tokens):
        bills, history = [], system_tokens
        for question, reply in turns:
            bills.append(history - question)
            history = history + reply - question
        return bills

    assert "`question` has the wrong sign. Your code does this in 2 places." in failure(twice, "billed_input")


def allocates_in_one_round(limit_tokens, fixed, wanted, weights):
    given, waiting = dict(fixed), {name: weights[name] for name in wanted}

    def share(name):
        return (limit_tokens - sum(given.values())) * weights[name] // sum(waiting.values())

    if sum(fixed.values()) > limit_tokens:
        raise BudgetError("too large")
    for _ in range(1):
        for name in [name for name in waiting if wanted[name] <= share(name)]:
            given[name] = wanted[name]
            del waiting[name]
    return given | {name: share(name) for name in waiting}


def test_a_loop_with_a_fixed_number_of_passes_is_not_told_to_make_one_more():
    message = failure(allocates_in_one_round, "allocate")
    assert "allocate passes on unused room once" in message
    assert "range(1):\n  This loop makes a fixed number of passes" in message


def test_an_error_that_the_answer_caught_is_shown():
    def hides(turns, system_tokens):
        try:
            return turns["first"]
        except TypeError:
            raise ValueError("bad turns") from None

    assert "Just before, it caught TypeError: list indices" in failure(hides, "billed_input")


def test_no_line_is_sought_on_hidden_cases_or_in_a_course(monkeypatch):
    assert "Look at" not in failure(with_a_wrong_helper, hidden=True)
    monkeypatch.setenv(SEED_VARIABLE, "a course")
    assert "Look at" not in failure(with_a_wrong_helper)


def test_an_unknown_mistake_gets_the_facts_and_no_guess():
    def odd(turns, system_tokens):
        return [7] * len(turns)

    message = failure(odd, "billed_input")
    assert "got [7, 7]" in message
    assert "Concept" not in message
    assert "Look at" not in message
    assert "never uses `system_tokens`." in message


def test_edits_that_would_never_end_or_fill_the_memory_are_stopped():
    def risky(turns, system_tokens):
        bills, more = [1], [1]
        while len(more) < 3:
            more += bills
        return [7] * len(turns)

    assert "got [7, 7]" in failure(risky, "billed_input")


def test_a_result_that_holds_itself_still_gets_the_facts():
    def circular(turns, system_tokens):
        bills = []
        bills.append(bills)
        return bills

    assert "returned a nested list" in failure(circular, "billed_input")


def test_a_misconception_is_named_on_hidden_cases_too():
    assert "keeps the last n messages" in failure(lambda messages, n: messages[-n:], hidden=True)


def test_an_exception_shows_the_values_on_its_line_and_its_meaning():
    def past_the_end(turns, system_tokens):
        index = len(turns)
        return [turns[index]]

    message = failure(past_the_end, "billed_input")
    assert "return [turns[index]]\n  where turns = [(" in message
    assert "where index = 2" in message
    assert "past its end" in message


def test_an_unwritten_helper_is_named():
    def safe_cut():
        raise NotImplementedError

    assert "sliding_window calls `safe_cut`, which is not written yet" in failure(lambda *_: safe_cut())


@pytest.mark.parametrize(
    ("got", "says"),
    [
        ([3, 2, 1], "The order is reversed."),
        ([2, 1, 3], "It has the same items, in another order."),
        ([1, 3], "Missing: 2."),
        ([1, 2, 2, 3], "Extra: 2."),
        ([1, 5, 3], "The first difference is at index 1."),
    ],
)
def test_a_difference_is_put_in_words(got, says):
    assert versus([1, 2, 3], got).splitlines()[-1] == says


def test_a_lost_is_error_can_be_seen():
    failed, plain = (user([tool_result("c1", "late", is_error=is_error)]) for is_error in (True, False))
    assert versus(failed, plain).startswith(
        "Expected user(result(c1, 'late')+is_error), got user(result(c1, 'late'))."
    )


def test_every_exercise_of_the_first_twelve_labs_lists_its_misconceptions():
    for lab, exercise in all_exercises():
        usual = misconceptions_of(exercise.name)
        assert len({each.name for each in usual}) == len(usual) >= (2 if lab < "13" else 0)
        assert all(each.concept.endswith((".", '."')) for each in usual)


def test_an_edit_that_no_longer_fits_its_solution_says_so():
    (usual,) = listed({flattened: {"A concept.": {"slips": edit("+= group", "= group")}}}, "flattened")
    with pytest.raises(LookupError, match="flattened no longer has"):
        usual.answer([])


def test_the_default_encoding_is_simulated_for_a_notebooks_own_open_and_put_back(tmp_path):
    real = builtins.open

    def notebooks_open(*args, **kwargs):
        return real(*args, **kwargs)

    notebooks_open.__wrapped__ = real
    names = {"open": notebooks_open}
    answer = eval("lambda path: open(path, 'w')", names)
    with windows_encoding(answer), answer(tmp_path / "file") as file:
        assert file.encoding == "cp1252"
    assert (builtins.open, names["open"]) == (real, notebooks_open)


def test_a_function_whose_source_cannot_be_read_still_gets_the_facts():
    names = {"__name__": __name__}
    exec(compile("\n\ndef odd(turns, system_tokens):\n    return [7] * len(turns)", "cell", "exec"), names)
    assert "got [7, 7]" in failure(names["odd"], "billed_input")
