"""Write all that a run leaves for people to read, from the gradebook as it now stands."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from contextgrader.folders import replace_file
from contextgrader.grading.formats.tables import Line, write_table
from contextgrader.grading.problems import Notice
from contextgrader.grading.publishing import exports
from contextgrader.grading.publishing.feedback import beyond_the_exchange, write_feedback, write_return_zips
from contextgrader.grading.publishing.marking_sheets import exchange_sheets
from contextgrader.grading.publishing.report import LabReport, render_report
from contextgrader.grading.publishing.review import review_lab
from contextgrader.grading.publishing.standing import Row, Standing, standings_in
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import apply_extensions, apply_late_penalties
from contextgrader.grading.store.labs import Lab


@dataclass
class Summary:
    root: Path
    rows: list[Row] = field(default_factory=list)
    marked_now: int = 0
    unchanged: int = 0
    notices: list[Notice] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # about the run itself, for the terminal


def publish(classroom: Classroom, labs: list[Lab], asked: list[str], summary: Summary) -> None:
    """Cover each lab that has work in, is past due or is asked for."""
    people, now = classroom.ledger.people, datetime.now(UTC).replace(tzinfo=None)
    folder, reports = classroom.root / "exports", []
    questions: list[Line] = [exports.QUESTION_COLUMNS]
    for lab in labs:
        apply_extensions(classroom, lab)
        standings = standings_in(classroom, lab)
        has_work = any(each.entry or each.handed_in or each.may_be_set_aside for each in standings)
        if has_work or lab.name in asked or (lab.due and lab.due < now) or (folder / lab.name).exists():
            rows = _publish_lab(classroom, lab, standings, summary.notices)
            summary.rows += rows
            reports.append(LabReport(lab, standings, rows))
            questions += [line for standing in standings for line in exports.question_lines(standing)]
        summary.notices += [Notice("", lab.name, reason) for reason in lab.unreleased]

    summary.notices = sorted(set(summary.notices), key=lambda each: (each.student in people, each))
    summary.notices.sort(key=lambda each: (not each.lab, each.lab), reverse=True)  # past labs come last
    write_table(classroom.root / "review.csv", [Notice._fields, *summary.notices])
    replace_file(classroom.root / "report.html", render_report(reports, summary.notices, people))
    write_table(folder / "questions.csv", questions)
    gaps = exports.write_imports(folder, summary.rows, people)
    exports.write_grades(classroom.root / "grades.csv", summary.rows)

    if unknown := {row.student for row in summary.rows if not exports.can_be_found(people[row.student])}:
        summary.remarks.append(
            f"Students in no import file, for want of a --roster that lists them: {len(unknown)}."
        )
    if gaps:
        summary.remarks.append(
            f"Students who lack a final mark in some lab, so are only in the labs' own import files: {gaps}."
        )


def _publish_lab(
    classroom: Classroom, lab: Lab, standings: list[Standing], notices: list[Notice]
) -> list[Row]:
    notices += exchange_sheets(classroom, lab, standings)
    apply_late_penalties(classroom, {each.student: each.entry for each in standings if each.entry})
    notices += review_lab(classroom, lab, standings)
    with_feedback = [standing for standing in standings if standing.result]
    for standing in with_feedback:
        write_feedback(classroom, standing)
    notices += beyond_the_exchange(classroom, lab, [standing.student for standing in with_feedback])

    rows, folder = [standing.row() for standing in standings], classroom.root / "exports" / lab.name
    exports.write_imports(folder, rows, classroom.ledger.people)
    write_return_zips(classroom, lab, {row.student for row in rows if row.final}, folder)
    return rows
