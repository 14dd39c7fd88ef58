"""Marks as CSV files: all of them for a spreadsheet, and the final ones for Canvas and Moodle.

Both sites take an empty cell as an order to erase a mark, and Moodle gives up at an unknown user.
So an import file has no empty mark and no student whom the site could fail to find.
"""

from collections.abc import Iterator, Mapping

from contextgrader.grading.formats.tables import Sheet
from contextgrader.grading.publishing.standing import Row, Standing
from contextgrader.grading.store.people import Person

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


def grades(rows: list[Row]) -> Sheet:
    sheet = Sheet(["student", "lab", "status", "score", "max_score", "note"])
    for row in rows:
        sheet.add(row.student, row.lab, row.status, row.score, row.max_score, row.note)
    return sheet


def add_questions(sheet: Sheet, standing: Standing) -> None:
    entry, lab = standing.entry, standing.lab
    if not entry or standing.problem:
        return
    reasons = {(item.notebook, item.grade_id): item.misconception for item in standing.items}
    for master in lab.masters:
        for slot in master.slots.values():
            question = master.name, slot.grade_id
            mark, comment = entry.marks.get(question), entry.comments.get(question, "")
            how = (
                ""
                if not mark
                else "waiting"
                if mark.waiting
                else "automatically"
                if mark.manual is None
                else "by hand"
            )
            if mark or comment:
                score = mark.score if mark and not mark.waiting else None
                sheet.add(
                    standing.student,
                    lab.name,
                    *question,
                    score,
                    slot.points,
                    how,
                    reasons.get(question, ""),
                    comment,
                )


def can_be_found(person: Person) -> bool:
    return bool(person.listed or person.lms_id or person.email)


def canvas(rows: list[Row], people: Mapping[str, Person]) -> Sheet:
    """Canvas matches a row by ID, then by login, then by name. It requires these five columns, in order."""
    out_of = _labs(rows)
    sheet = Sheet(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *out_of])
    sheet.add("Points Possible", "", "", "", "", *out_of.values())
    for person, scores in _complete(rows, people):
        if person.listed or person.lms_id:
            name = ", ".join(filter(None, [person.last_name, person.first_name])) or person.id
            sheet.add(name, person.lms_id, "", person.login or person.email, "", *scores)
    return sheet


def moodle(rows: list[Row], people: Mapping[str, Person]) -> Sheet:
    """Moodle's grade import asks which column names the user, and which grade item each lab is."""
    sheet = Sheet(["Username", "Email address", "First name", "Last name", *_labs(rows)])
    for person, scores in _complete(rows, people):
        if person.login or person.email:
            sheet.add(person.login, person.email, person.first_name, person.last_name, *scores)
    return sheet


def with_gaps(rows: list[Row]) -> int:
    """Count the students who have a final mark for some of these labs, but not for all."""
    count = len(_labs(rows))
    return sum(len(scores) < count for scores in _final(rows).values())


def _labs(rows: list[Row]) -> dict[str, float]:
    return {row.lab: row.max_score for row in rows if row.final}


def _final(rows: list[Row]) -> dict[str, list[float | None]]:
    scores: dict[str, list[float | None]] = {}
    for row in (row for row in rows if row.final):
        scores.setdefault(row.student, []).append(row.score)
    return scores


def _complete(rows: list[Row], people: Mapping[str, Person]) -> Iterator[tuple[Person, list[float | None]]]:
    count = len(_labs(rows))
    return ((people[student], scores) for student, scores in _final(rows).items() if len(scores) == count)
