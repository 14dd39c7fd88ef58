"""Marks as CSV files: all of them for a spreadsheet, and the final ones for Canvas and Moodle.

Both sites take an empty cell as an order to erase a mark, and Moodle gives up at an unknown user.
So an import file has no empty mark and no student whom the site could fail to find.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from operator import attrgetter
from pathlib import Path

from contextgrader.grading.formats.tables import Line, write_table
from contextgrader.grading.publishing.standing import Row, Standing
from contextgrader.grading.store.gradebook import Mark
from contextgrader.grading.store.people import Person

GRADE_COLUMNS = ("student", "lab", "status", "score", "max_score", "note")
QUESTION_COLUMNS = (
    "student",
    "lab",
    "notebook",
    "question",
    "score",
    "max_score",
    "marked",
    "reason",
    "comment",
)
# Canvas matches a row by ID, then by login, then by name. It requires these five columns, in order.
CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
# Moodle asks which column names the user, and which grade item each lab is.
MOODLE_COLUMNS = ("Username", "Email address", "First name", "Last name")


def write_grades(path: Path, rows: list[Row]) -> None:
    write_table(path, [GRADE_COLUMNS, *map(attrgetter(*GRADE_COLUMNS), rows)])


def question_lines(standing: Standing) -> Iterator[Line]:
    if not (entry := standing.marked):
        return
    reasons = {item.question: item.misconception for item in standing.items}
    for question, slot in standing.lab.slots.items():
        mark, comment = entry.marks.get(question), entry.comments.get(question, "")
        if mark or comment:
            score = mark.score if mark and not mark.waiting else None
            outcome = (
                score,
                slot.points,
                _how_marked(mark) if mark else "",
                reasons.get(question, ""),
                comment,
            )
            yield standing.student, standing.lab.name, *question, *outcome


def write_imports(folder: Path, rows: list[Row], people: Mapping[str, Person]) -> int:
    """Write both sites' files. Return how many are left out who have a final mark in only some labs."""
    out_of, scores = {}, defaultdict(list)
    for row in (row for row in rows if row.final):
        out_of[row.lab] = row.max_score
        scores[row.student].append(row.score)
    complete = [(people[student], own) for student, own in scores.items() if len(own) == len(out_of)]

    canvas: list[Line] = [(*CANVAS_COLUMNS, *out_of), ("Points Possible", "", "", "", "", *out_of.values())]
    moodle: list[Line] = [(*MOODLE_COLUMNS, *out_of)]
    for person, own in complete:
        if person.listed or person.lms_id:
            name = ", ".join(filter(None, [person.last_name, person.first_name])) or person.id
            canvas.append((name, person.lms_id, "", person.login or person.email, "", *own))
        if person.login or person.email:
            moodle.append((person.login, person.email, person.first_name, person.last_name, *own))
    write_table(folder / "canvas.csv", canvas)
    write_table(folder / "moodle.csv", moodle)
    return len(scores) - len(complete)


def can_be_found(person: Person) -> bool:
    return bool(person.listed or person.lms_id or person.email)


def _how_marked(mark: Mark) -> str:
    return "waiting" if mark.waiting else "automatically" if mark.manual is None else "by hand"
