"""How far a lab has come: the results of its checks, read against the notebook as it is now."""

import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from contextgrader.catalog import exercises_of
from contextgrader.folders import replace_file
from contextgrader.grading.formats.notebooks import Cell, read_cells
from contextgrader.records import Record
from contextgrader.selfpaced.answers import Code
from contextgrader.selfpaced.workspace import Workspace, lab_file
from contextlab.errors import ContextLabError

RESULTS_PER_CHECK = 10  # enough for an answer that comes back from a backup to find its result


@dataclass(frozen=True)
class Result:
    answer: list[str]  # the code that was checked, from `Code.answer`
    passed: bool


@dataclass
class Logbook:
    """A lab's hints and results. A result names the code that earned it, so it never goes out of date."""

    results: dict[str, list[Result]] = field(default_factory=dict)  # by "exercise.part", newest first
    hints: dict[str, int] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: bytes | str, notebook: bytes) -> "Logbook":
        """Read a logbook. The first format names no code, so its results are taken to be `notebook`'s."""
        try:
            saved = json.loads(text)
            if "version" in saved:
                results = {
                    check: [Result(list(map(str, each["answer"])), bool(each["passed"])) for each in kept]
                    for check, kept in saved["results"].items()
                }
                return cls(results, {name: int(taken) for name, taken in saved["hints"].items()})
            code, logbook = _code_in(_cells(notebook)), cls()
            for check, passed in saved.items():
                if code.is_written(name := check.partition(".")[0]):
                    logbook.add(check, Result(code.answer(name), bool(passed)))
            return logbook
        except (ValueError, KeyError, TypeError, AttributeError):
            return cls()  # running the lab's checks again rebuilds it

    def add(self, check: str, result: Result) -> None:
        others = [each for each in self.results.get(check, []) if each.answer != result.answer]
        self.results[check] = [result, *others][:RESULTS_PER_CHECK]

    def merge(self, other: "Logbook") -> None:
        for check, results in other.results.items():
            here = self.results.setdefault(check, [])
            here += [each for each in results if all(each.answer != known.answer for known in here)]
        for name, taken in other.hints.items():
            self.hints[name] = max(taken, self.hints.get(name, 0))

    def verdict(self, name: str, part: str, code: Code) -> bool | None:
        """Did the answer in `code` pass this check? None if that very answer was never checked."""
        results = self.results.get(f"{name}.{part}", [])
        return next((each.passed for each in results if code.holds(name, each.answer)), None)


@dataclass(frozen=True)
class ExerciseProgress:
    name: str
    written: bool
    verdicts: list[bool | None]  # one for each part


@dataclass(frozen=True)
class LabProgress:
    lab: str
    exercises: list[ExerciseProgress]
    question_answered: bool

    @property
    def verdicts(self) -> list[bool | None]:
        return [verdict for exercise in self.exercises for verdict in exercise.verdicts]

    @property
    def passed_checks(self) -> int:
        return self.verdicts.count(True)

    @property
    def answers_written(self) -> int:
        return sum(exercise.written for exercise in self.exercises) + self.question_answered

    @property
    def next_exercise(self) -> ExerciseProgress | None:
        return next((exercise for exercise in self.exercises if not all(exercise.verdicts)), None)


def progress_of(workspace: Workspace, lab: str, notebook: bytes | None = None) -> LabProgress:
    """The progress of the lab as it is saved, or of another version of its notebook."""
    notebook = workspace.read(lab_file(lab)) if notebook is None else notebook
    cells, logbook = _cells(notebook), read_logbook(workspace, lab)
    code = _code_in(cells)
    # An answer with a syntax error defines nothing, but has been started.
    unparsed = {name for cell in cells for name in cell.defined_names if not code.answer(name)}
    exercises = [
        ExerciseProgress(
            each.name,
            code.is_written(each.name) or each.name in unparsed,
            [logbook.verdict(each.name, part.name, code) for part in each.parts],
        )
        for each in exercises_of(lab)
    ]
    questions = [cell for cell in cells if cell.grade_id == "written-answer"]
    return LabProgress(lab, exercises, any(not cell.says("YOUR ANSWER HERE") for cell in questions))


def _code_in(cells: list[Cell]) -> Code:
    return Code(cell.source for cell in cells if cell.kind == "code")


def _cells(notebook: bytes) -> list[Cell]:
    try:
        return read_cells("the lab", notebook)
    except ContextLabError:
        return []  # a missing or damaged notebook holds no answers


def read_logbook(workspace: Workspace, lab: str) -> Logbook:
    return Logbook.parse(workspace.read(logbook_file(lab)), workspace.read(lab_file(lab)))


def logbook_file(lab: str) -> str:
    return f"labs/{lab}/.progress.json"


@contextmanager
def open_logbook(workspace: Workspace, lab: str) -> Iterator[Logbook]:
    """The lab's logbook, which is saved afterwards."""
    logbook = read_logbook(workspace, lab)
    yield logbook
    if logbook.results or logbook.hints or workspace.read(logbook_file(lab)):
        text = json.dumps({"version": 2, **asdict(logbook)})
        with suppress(OSError):  # a read-only or deleted folder must not turn a pass into an error
            replace_file(workspace.root / logbook_file(lab), text.encode())


def remember(lab: str, record: Record, function: object) -> None:
    """Note a visible check's result, if it was of the answer in a notebook that runs in a workspace."""
    if record.hidden or not (workspace := Workspace.around(Path.cwd())):
        return
    if (shell := get_ipython()) and shell.history_manager and shell.user_ns.get(record.exercise) is function:
        answer = _code_that_ran(shell.history_manager.input_hist_raw, function).answer(record.exercise)
        with open_logbook(workspace, lab) as logbook:
            logbook.add(f"{record.exercise}.{record.part}", Result(answer, record.passed))


def _code_that_ran(cells: list[str], function: Any) -> Code:
    """The kernel's own history, since the saved notebook may be behind it or ahead of it."""
    with suppress(OSError, TypeError):  # the last cell to define it may have stopped before the definition
        cells = [*cells, inspect.getsource(function)]
    return Code(cells)
