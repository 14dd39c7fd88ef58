"""Marks in nbgrader's gradebook: one transaction a submission, and one query a lab.

The rows are the ones that nbgrader's own `SaveAutoGrades` writes. That opens the database anew for each
notebook and commits after each cell, which is slow, and leaves half a submission behind if it is killed.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from nbgrader.api import Comment, Grade, Student, SubmittedAssignment, SubmittedNotebook, new_uuid
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Connection, bindparam, case, insert, select, update

from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.labs import Lab, Master, Question, Slot
from contextgrader.grading.store.results import Item

students, submissions, notebooks, grades, comments = (
    model.__table__ for model in (Student, SubmittedAssignment, SubmittedNotebook, Grade, Comment)
)
NO_RESPONSE = "No response."


@dataclass(frozen=True, slots=True)
class Mark:
    auto: float | None
    manual: float | None
    extra: float | None
    flagged: bool  # nbgrader's "needs manual grade"

    @property
    def waiting(self) -> bool:
        return self.auto is None and self.manual is None

    @property
    def score(self) -> float:
        """As nbgrader adds it up."""
        base = self.auto if self.manual is None else self.manual
        return 0.0 if base is None else base + (self.extra or 0)


@dataclass
class Entry:
    """What the gradebook holds for one student and lab."""

    seconds_late: float
    marks: dict[Question, Mark] = field(default_factory=dict)
    comments: dict[Question, str] = field(default_factory=dict)
    penalties: dict[str, float | None] = field(default_factory=dict)  # by notebook
    row_ids: dict[str, str] = field(default_factory=dict)  # by notebook

    def earned(self, notebook: str) -> float:
        return sum(mark.score for (name, _), mark in self.marks.items() if name == notebook)

    @property
    def penalty(self) -> float:
        return sum(penalty or 0 for penalty in self.penalties.values())

    @property
    def score(self) -> float:
        return max(sum(mark.score for mark in self.marks.values()) - self.penalty, 0.0)

    @property
    def totals(self) -> list[float]:
        """The score, its automatic part, and how many answers are waiting."""
        marks = self.marks.values()
        return [self.score, sum(mark.auto or 0 for mark in marks), sum(mark.waiting for mark in marks)]


def save_marks(
    classroom: Classroom,
    lab: Lab,
    student: str,
    items: list[Item],
    timestamp: datetime | None,
    changed: set[Question],
) -> None:
    """Save automatic marks. Manual ones stay, and are flagged for another look if their work changed."""
    with classroom.book.engine.begin() as db:
        _find_or_add(db, students, id=student)
        submission_id, _ = _find_or_add(db, submissions, assignment_id=lab.row_id, student_id=student)
        if timestamp:
            db.execute(update(submissions).filter_by(id=submission_id).values(timestamp=timestamp))
        for master in lab.masters:
            row_id, is_new = _find_or_add(
                db, notebooks, assignment_id=submission_id, notebook_id=master.row_id
            )
            if is_new:
                _add_blank_rows(db, master, row_id)
            _fill_rows(db, master, row_id, items, changed)


def read_entries(classroom: Classroom, lab: Lab) -> dict[str, Entry]:
    """Return the lab's entries by student."""
    names = {master.row_id: master.name for master in lab.masters}
    questions = {slot.grade_cell_id: question for question, slot in lab.slots.items()}
    questions |= {slot.comment_cell_id: question for question, slot in lab.slots.items()}
    of_lab = notebooks.join(submissions)
    wanted = submissions.c.assignment_id == lab.row_id
    entries: dict[str, Entry] = {}
    with classroom.book.engine.connect() as db:
        columns = submissions.c["student_id", "timestamp", "extension"]
        for row in db.execute(select(notebooks, *columns).select_from(of_lab).where(wanted)):
            due = lab.due + row.extension if lab.due and row.extension else lab.due
            late = max((row.timestamp - due).total_seconds(), 0) if row.timestamp and due else 0
            entry = entries.setdefault(row.student_id, Entry(late))
            entry.penalties[names[row.notebook_id]] = row.late_submission_penalty
            entry.row_ids[names[row.notebook_id]] = row.id
        student = submissions.c.student_id
        for row in db.execute(select(grades, student).select_from(grades.join(of_lab)).where(wanted)):
            mark = Mark(row.auto_score, row.manual_score, row.extra_credit, row.needs_manual_grade)
            entries[row.student_id].marks[questions[row.cell_id]] = mark
        written = select(comments, student).select_from(comments.join(of_lab))
        for row in db.execute(written.where(wanted, comments.c.manual_comment.is_not(None))):
            entries[row.student_id].comments[questions[row.cell_id]] = row.manual_comment
    return entries


def save_manual_mark(
    classroom: Classroom, entry: Entry, slot: Slot, score: float | None, *, flagged: bool
) -> None:
    old = entry.marks[slot.question]
    flagged = old.auto is None if score is None else flagged
    entry.marks[slot.question] = Mark(old.auto, score, old.extra, flagged)
    row = update(grades).filter_by(notebook_id=entry.row_ids[slot.notebook], cell_id=slot.grade_cell_id)
    with classroom.book.engine.begin() as db:
        db.execute(row.values(manual_score=score, needs_manual_grade=flagged))


def save_comment(classroom: Classroom, entry: Entry, slot: Slot, comment: str) -> None:
    entry.comments[slot.question] = comment
    row = update(comments).filter_by(notebook_id=entry.row_ids[slot.notebook], cell_id=slot.comment_cell_id)
    with classroom.book.engine.begin() as db:
        db.execute(row.values(manual_comment=comment or None))


def apply_extensions(classroom: Classroom, lab: Lab) -> None:
    """nbgrader keeps an extension with the submission, so one granted in advance waits in the ledger."""
    waiting = classroom.ledger.extensions.get(lab.name, {})
    with classroom.book.engine.begin() as db:
        for student, days in list(waiting.items()):
            row = update(submissions).filter_by(assignment_id=lab.row_id, student_id=student)
            if db.execute(row.values(extension=timedelta(days=days))).rowcount:
                del waiting[student]


def apply_late_penalties(classroom: Classroom, entries: dict[str, Entry]) -> None:
    """Ask nbgrader's late plugin afresh, since due dates, extensions and manual marks may change."""
    assigner = AssignLatePenalties(config=classroom.config)
    assigner.init_plugin()
    with classroom.book.engine.begin() as db:
        for student, entry in entries.items():
            for notebook, before in entry.penalties.items():
                earned, penalty = entry.earned(notebook), None
                if entry.seconds_late:
                    asked = assigner.plugin_inst.late_submission_penalty(student, earned, entry.seconds_late)
                    penalty = None if asked is None else min(max(asked, 0), earned)
                if penalty != before:
                    entry.penalties[notebook] = penalty
                    row = update(notebooks).filter_by(id=entry.row_ids[notebook])
                    db.execute(row.values(late_submission_penalty=penalty))


def _find_or_add(db: Connection, table: Any, **key: str) -> tuple[str, bool]:
    if found := db.scalar(select(table.c.id).filter_by(**key)):
        return found, False
    row = {"id": new_uuid()} | key
    db.execute(insert(table), row)
    return row["id"], True


def _add_blank_rows(db: Connection, master: Master, row_id: str) -> None:
    slots = master.slots.values()
    for table, cell_ids in (
        (grades, [s.grade_cell_id for s in slots]),
        (comments, [s.comment_cell_id for s in slots]),
    ):
        if rows := [{"notebook_id": row_id, "cell_id": cell_id} for cell_id in cell_ids if cell_id]:
            db.execute(insert(table), rows)


def _fill_rows(
    db: Connection, master: Master, row_id: str, items: list[Item], changed: set[Question]
) -> None:
    own = [(master.slots[i.grade_id], i) for i in items if i.grade_id and i.notebook == master.name]
    needs_a_person = case(
        (grades.c.manual_score.is_(None), bindparam("waits")),
        else_=grades.c.needs_manual_grade | bindparam("changed"),
    )
    scores = [
        {"cell": slot.grade_cell_id, "auto_score": item.auto_score, "waits": item.auto_score is None}
        | {"changed": slot.question in changed}
        for slot, item in own
    ]
    remarks = [
        {"cell": slot.comment_cell_id, "auto_comment": None if item.answered else NO_RESPONSE}
        for slot, item in own
    ]
    if own:
        where = {"notebook_id": row_id, "cell_id": bindparam("cell")}
        db.execute(update(grades).filter_by(**where).values(needs_manual_grade=needs_a_person), scores)
        db.execute(update(comments).filter_by(**where), remarks)
