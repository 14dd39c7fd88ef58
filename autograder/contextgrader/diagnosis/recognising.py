"""Name a mistake by its behaviour: the answer does just what an answer with that misconception does."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from contextgrader.answer import Unwritten, UsedLibrary
from contextgrader.catalog import misconceptions_of
from contextgrader.exercise import Case, Misconception, Mistake, Part
from contextgrader.trial import Endless, Failure, Trial, guarded
from contextlab.guard import TookTooLong

LEAST_SHARED_FAILURES = 3
OWN_WORDS = re.compile("It (said|happened).*", re.DOTALL)  # an error's text and line differ between answers


class Behaviour(NamedTuple):
    """All that can be seen of a function on one case."""

    seen: Any
    passed: bool


def recognise(trial: Trial, failure: Failure) -> Mistake | None:
    """The usual mistake that behaves most like the answer, if any is like enough to be named."""
    if isinstance(failure.mistake, Unwritten | UsedLibrary | Endless):
        return None
    models = {each: each.answer for each in misconceptions_of(trial.exercise.name) if each.answer}
    compared: dict[Misconception, list[tuple[Part, bool, bool]]] = {each: [] for each in models}
    later = trial.parts_after(failure.part)  # they only break ties
    # A result can be anything, such as a list that holds itself. If it cannot be compared, it gets no name.
    with suppress(TookTooLong, Exception), guarded():
        for part, case in trial.cases_from(failure):
            if not compared:
                return None
            own = _behaviour(trial, part, case, failure.function)
            for each in list(compared):
                theirs = _behaviour(trial, part, case, models[each])
                same = theirs.seen == own.seen
                compared[each].append((part, same, theirs.passed))
                # It must explain the failed case, and the answer must not get right what it gets wrong.
                disproved = own.passed and not theirs.passed and part not in later
                if disproved or (case is failure.case and not same):
                    del compared[each]
        alike = [each for each, cases in compared.items() if _is_convincing(cases[1:], failure.part)]
        best = max(alike, key=lambda each: sum(same for _, same, _ in compared[each]), default=None)
        return best.seen(failure.mistake.detail) if best else None
    return None


def _is_convincing(cases: list[tuple[Part, bool, bool]], failed: Part) -> bool:
    """Many mistakes give the same result on one case, so ask for more.

    Either the two agree on the whole of the failed part, or the answer has a second mistake and still
    gives the very same wrong result on most of the cases that the usual mistake fails.
    """
    in_part = [(same, passed) for part, same, passed in cases if part is failed]
    failures = [same for same, passed in in_part if not passed]
    mostly = sum(failures) >= max(LEAST_SHARED_FAILURES, 0.75 * len(failures))
    return mostly or all(same for same, _ in in_part)


def _behaviour(trial: Trial, part: Part, case: Case, function: Callable[..., Any]) -> Behaviour:
    verdict, outcomes = trial.run(part, case, function)
    if isinstance(verdict, Endless):
        raise TookTooLong
    said = verdict and (verdict.misconception, OWN_WORDS.sub("", verdict.detail))
    return Behaviour((_rounded(outcomes), said), verdict is None)


def _rounded(value: Any) -> Any:
    if type(value) in (list, tuple):
        return [_rounded(item) for item in value]
    if hasattr(value, "__array__"):
        return _rounded(value.__array__().tolist())  # NumPy's == gives an array
    return round(value, 9) if isinstance(value, float) else value
