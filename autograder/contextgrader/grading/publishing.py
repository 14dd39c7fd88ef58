"""Write all that a run leaves for people to read, from the gradebook as it now stands."""

from datetime import UTC, datetime

from contextgrader.folders import replace_file
from contextgrader.grading import exports
from contextgrader.grading.book import Entry, apply_late_penalties, read_entries
from contextgrader.grading.classroom import Classroom
from contextgrader.grading.exports import Row, points
from contextgrader.grading.labs import Lab
from contextgrader.grading.pages import LabReport, render_report, write_feedback
from contextgrader.grading.results import Result, load_result
from contextgrader.grading.roster import enrolled


def publish(classroom: Classroom, labs: list[Lab], asked_for: list[Lab]) -> list[Row]:
    """Write feedback, exports and the report, for each lab that has work in, is past due or is asked for."""
    people = enrolled(classroom)
    now = datetime.now(UTC).replace(tzinfo=None)
    rows, reports = [], []
    questions = exports.Sheet(
        ["student", "lab", "notebook", "question", "score", "max_score", "marked", "reason"]
    )
    for lab in labs:
        entries, submitters = read_entries(classroom, lab), set(classroom.submitters(lab.name))
        if not (entries or submitters or lab in asked_for or (lab.due and lab.due < now)):
            continue
        apply_late_penalties(classroom, entries)
        report = LabReport(lab)
        students = {*people, *submitters} - set(classroom.layout.student_id_exclude.split(","))
        for student in sorted(students):
            entry = entries.get(student)
            result = load_result(classroom, lab.name, student) if student in submitters else None
            row = _row(lab, student, entry, result, handed_in=student in submitters)
            rows.append(row)
            report.add(row, result)
            if result:
                write_feedback(classroom, lab, student, entry, result)
            if entry and row.score is not None:
                exports.add_questions(questions, lab, student, entry, result)
        reports.append(report)

    replace_file(classroom.root / "report.html", render_report(reports))
    sheets = {
        "exports/questions.csv": questions,
        "exports/canvas.csv": exports.canvas(rows, people),
        "exports/moodle.csv": exports.moodle(rows, people),
        "grades.csv": exports.grades(rows),
    }
    for name, sheet in sheets.items():
        sheet.save(classroom.root / name)
    return rows


def _row(lab: Lab, student: str, entry: Entry | None, result: Result | None, *, handed_in: bool) -> Row:
    if result and result.problem:
        kept = "; the gradebook still has the marks of an earlier run" if entry else ""
        return Row(student, lab.name, "not graded", None, lab.max_score, result.problem + kept)
    if entry is None and handed_in:
        return Row(student, lab.name, "not graded", None, lab.max_score, "this lab has not been run yet")
    if entry is None:
        return Row(student, lab.name, "missing", None, lab.max_score, "nothing was handed in")

    notes = list(result.notes) if result else ["these marks were already in the gradebook"]
    waiting = [grade_id for (_, grade_id), mark in entry.marks.items() if mark.waiting]
    stale = [name for (_, name), mark in entry.marks.items() if mark.flagged and mark.manual is not None]
    if waiting:
        notes.append(f"waiting for a manual mark: {', '.join(sorted(waiting))}")
    if stale:
        notes.append(f"marked by hand before the last regrade: {', '.join(sorted(stale))}")
    if entry.seconds_late:
        notes.append(f"{entry.seconds_late / 3600:.1f} hours late, penalty {points(entry.penalty)}")
    return Row(student, lab.name, "graded", entry.score, lab.max_score, "; ".join(notes), len(waiting))
