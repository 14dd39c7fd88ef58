"""What the grader remembers of each submission: enough to skip it next time, and to write its feedback.

Scores are not read from here. The gradebook has them, along with manual marks and comments.
"""

import functools
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from contextgrader.folders import replace_file
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.labs import Question


@dataclass(frozen=True, slots=True)
class Item:
    """One cell worth showing to the student. Nothing in it is secret."""

    notebook: str
    grade_id: str | None  # None for a cell of the student's own that failed
    text: str
    auto_score: float | None = None
    answered: bool = True
    explanation: str = ""
    exercise: str = ""
    misconception: str = ""

    @property
    def question(self) -> Question:
        return self.notebook, self.grade_id or ""


@dataclass(frozen=True)
class Result:
    fingerprint: str = ""  # of everything that the marks depend on
    work_digest: str = ""  # of the student's files alone
    problem: str = ""  # why it is not graded
    problem_is_public: bool = True  # False if it is the lab's fault, and may quote a hidden test
    notes: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)  # for the instructor alone
    work: dict[str, str] = field(default_factory=dict)  # what the student wrote, to compare with others'
    checks: str = ""  # the version that marked it, if that is known
    revised: bool = False  # other work was marked before this


def load_result(classroom: Classroom, lab: str, student: str) -> Result | None:
    try:
        fields = json.loads(_path(classroom, lab, student).read_bytes(), object_hook=_with_shared_texts)
        return Result(**fields | {"items": [Item(**item) for item in fields["items"]]})
    except (FileNotFoundError, ValueError, KeyError, TypeError):  # so it is graded again
        return None


def save_result(classroom: Classroom, lab: str, student: str, result: Result) -> None:
    replace_file(_path(classroom, lab, student), json.dumps(asdict(result)).encode())


@functools.lru_cache(maxsize=1_024)
def _first_copy(text: str) -> str:
    return text


def _with_shared_texts(fields: dict[str, Any]) -> dict[str, Any]:
    """A class's results repeat the same tests, names and explanations. One copy of each is enough."""
    return {key: _first_copy(value) if isinstance(value, str) else value for key, value in fields.items()}


def _path(classroom: Classroom, lab: str, student: str) -> Path:
    return classroom.state / "results" / lab / f"{student}.json"
