"""Marks as CSV files: for a spreadsheet, and for the gradebooks of Canvas and Moodle."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from contextgrader.folders import replace_file
from contextgrader.grading.book import Entry
from contextgrader.grading.errors import GradingError
from contextgrader.grading.labs import Lab
from contextgrader.grading.results import Result
from contextgrader.grading.roster import Person

Value = str | float | None


@dataclass(frozen=True, slots=True)
class Row:
    student: str
    lab: str
    status: str  # "graded", "not graded" or "missing"
    score: float | None
    max_score: float
    note: str
    waiting: int = 0  # answers without their manual mark


class Sheet:
    """A CSV file in which no text can be taken for a formula."""

    def __init__(self, header: Iterable[str]) -> None:
        self._text = io.StringIO()
        self._writer = csv.writer(self._text)
        self.add(*header)

    def add(self, *values: Value) -> None:
        self._writer.writerow(
            _as_text(value) if isinstance(value, str) else points(value) for value in values
        )

    def save(self, path: Path) -> None:
        try:  # Excel reads accents right only after a byte order mark
            replace_file(path, self._text.getvalue().encode("utf-8-sig", errors="replace"))
        except PermissionError as error:
            raise GradingError(
                f"{path} cannot be replaced. If it is open, close it and run again."
            ) from error


def points(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def grades(rows: list[Row]) -> Sheet:
    sheet = Sheet(["student", "lab", "status", "score", "max_score", "note"])
    for row in rows:
        sheet.add(row.student, row.lab, row.status, row.score, row.max_score, row.note)
    return sheet


def add_questions(sheet: Sheet, lab: Lab, student: str, entry: Entry, result: Result | None) -> None:
    reasons = {(item.notebook, item.grade_id): item.misconception for item in result.items} if result else {}
    for master in lab.masters:
        for slot in master.slots.values():
            if mark := entry.marks.get(question := (master.name, slot.grade_id)):
                how = "waiting" if mark.waiting else "automatically" if mark.manual is None else "by hand"
                score = None if mark.waiting else mark.score
                sheet.add(student, lab.name, *question, score, slot.points, how, reasons.get(question, ""))


def canvas(rows: list[Row], people: dict[str, Person]) -> Sheet:
    """Canvas matches a row by ID, then by login, then by name. It requires these five columns, in order."""
    out_of, scores = _by_student(rows)
    sheet = Sheet(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *out_of])
    sheet.add("Points Possible", "", "", "", "", *out_of.values())
    for student, own in scores.items():
        person = people.get(student, Person(student))
        name = ", ".join(filter(None, [person.last_name, person.first_name])) or student
        sheet.add(name, person.lms_id, "", student, "", *map(own.get, out_of))
    return sheet


def moodle(rows: list[Row], people: dict[str, Person]) -> Sheet:
    """Moodle's grade import asks which column names the user, and which grade item each lab is."""
    out_of, scores = _by_student(rows)
    sheet = Sheet(["Username", "Email address", "First name", "Last name", *out_of])
    for student, own in scores.items():
        person = people.get(student, Person(student))
        sheet.add(student, person.email, person.first_name, person.last_name, *map(own.get, out_of))
    return sheet


def _by_student(rows: list[Row]) -> tuple[dict[str, float], dict[str, dict[str, float | None]]]:
    scores: dict[str, dict[str, float | None]] = {}
    for row in rows:
        scores.setdefault(row.student, {})[row.lab] = row.score
    return {row.lab: row.max_score for row in rows}, scores


def _as_text(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r") else text
