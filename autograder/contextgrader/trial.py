"""Run a function on the seeded cases of an exercise."""

import contextlib
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from contextgrader.answer import Answer
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextlab.guard import TimeLimit, TookTooLong

CASE_CPU_SECONDS = 3  # most right answers need a thousandth of this, and an agent's whole job a tenth


class Endless(Mistake):
    """The answer ran out of time."""


@dataclass(frozen=True)
class Failure:
    function: Callable[..., Any]
    part: Part
    case: Case
    mistake: Mistake


class Trial:
    """One exercise under one seed. Every function that is run meets the same cases."""

    def __init__(self, exercise: Exercise, seed: str) -> None:
        self.exercise, self._seed = exercise, seed
        self._cases: dict[str, list[Case]] = {}

    def cases(self, part: Part) -> list[Case]:
        if part.name not in self._cases:
            self._cases[part.name] = [*part.cases(Random(f"{self._seed} {self.exercise.name} {part.name}"))]
        return self._cases[part.name]

    def cases_from(self, failure: Failure) -> Iterator[tuple[Part, Case]]:
        """The failed case, then all of its part, then the other parts in order."""
        yield failure.part, failure.case
        for part in sorted(self.exercise.parts, key=lambda part: part is not failure.part):
            yield from ((part, case) for case in self.cases(part))

    def parts_after(self, part: Part) -> tuple[Part, ...]:
        return self.exercise.parts[self.exercise.parts.index(part) + 1 :]

    def first_failure(self, part: Part, function: Callable[..., Any]) -> Failure | None:
        cases = self.cases(part)
        with guarded() as limit:
            for number, case in enumerate(cases):
                limit.restart()
                watch = number in (0, len(cases) // 2, len(cases) - 1)  # watching is slow
                if mistake := self.run(part, case, function, watch_library=watch)[0]:
                    return Failure(function, part, case, mistake)
        return None

    def run(
        self, part: Part, case: Case, function: Callable[..., Any], *, watch_library: bool = False
    ) -> tuple[Mistake | None, list[Any]]:
        """The judge's verdict on one case, and the outcome of each call. Use it inside `guarded()`."""
        is_last = part is self.exercise.parts[-1]
        answer = Answer(self.exercise, function, must_not_modify=is_last, watch_library=watch_library)
        verdict: Mistake | None = None
        try:
            part.judge(answer, **case)
        except Mistake as mistake:
            verdict = mistake
        except TookTooLong:
            concept = "A loop ends only if every pass brings it closer to its condition."
            detail = f"It was stopped after {CASE_CPU_SECONDS} seconds."
            verdict = Endless("seems to loop forever", detail, concept=concept)
        except Exception as error:
            detail = f"Reading the result gave {type(error).__name__}: {error}"
            verdict = Mistake("returned something that the check cannot read", detail)
        return verdict, answer.outcomes


@contextlib.contextmanager
def guarded() -> Iterator[TimeLimit]:
    with silence(), TimeLimit(CASE_CPU_SECONDS) as limit:
        yield limit


@contextlib.contextmanager
def silence() -> Iterator[None]:
    """Drop what a learner's code prints: it would repeat for every case, and stderr costs a mark."""
    with contextlib.redirect_stdout(_Sink()), contextlib.redirect_stderr(_Sink()):
        yield


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)
