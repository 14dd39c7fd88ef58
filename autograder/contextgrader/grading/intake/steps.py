"""The steps of intake, in order. Every run takes them, so a new roster or row places old uploads too."""

from datetime import datetime

from contextgrader.grading.intake.assign_file import Assignments
from contextgrader.grading.intake.enrolment import enrol_roster
from contextgrader.grading.intake.filing import file_uploads
from contextgrader.grading.intake.receiving import receive
from contextgrader.grading.intake.roster import Roster, read_roster
from contextgrader.grading.intake.senders import identify
from contextgrader.grading.options import Options
from contextgrader.grading.problems import Notice
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.labs import Lab


def take_in(
    classroom: Classroom, labs: list[Lab], asked: list[str], options: Options
) -> tuple[list[Notice], list[str]]:
    """Return notices for review, and remarks for the terminal."""
    ledger, remarks = classroom.ledger, []
    ledger.timezone = options.timezone or ledger.timezone
    if options.roster:
        _take_roster(classroom, read_roster(options.roster))
    if options.submissions and (seen := receive(classroom, options.submissions, labs, asked)):
        remarks.append(f"Uploads that were taken in before, and so are not new work: {seen}.")
    ledger.save(classroom.root)

    assignments = Assignments(classroom, labs)
    pending = [upload for upload in ledger.uploads if not upload.student]
    for upload in pending:
        assignments.apply(upload)
    identify(classroom, [upload for upload in pending if upload.assigned is None])
    for upload in reversed(ledger.uploads):  # a worksheet has the time of the newest upload
        assignments.apply(upload)
        if upload.sender.site == "moodle":
            upload.time = ledger.times.pop(upload.sender.number, upload.time)
        if upload.students and not upload.labs:
            # A folder of several labs is for those that its sender has not handed in yet.
            new = [lab for lab in upload.worked if not classroom.has_folder(lab, upload.students[0])]
            upload.labs = new if len(new) == 1 or not upload.sender.site else []
    notices = file_uploads(classroom, labs)
    ledger.save(classroom.root)
    classroom.dropped.update(_left_over(classroom, labs))

    lacks_zone = any(not datetime.fromisoformat(each.time).tzinfo for each in ledger.uploads if each.time)
    if lacks_zone and not ledger.timezone and any(lab.due for lab in labs):
        zone = datetime.now().astimezone().tzname()
        remarks.append(
            f"The site's times name no zone, and are read as {zone}. If that is wrong, give --timezone."
        )
    return assignments.draft() + notices, remarks


def _take_roster(classroom: Classroom, roster: Roster) -> None:
    ledger = classroom.ledger
    on_worksheet = [
        u for u in ledger.uploads if u.sender.site == "moodle" and u.sender.number in roster.participants
    ]
    filed_as = {
        roster.participants[upload.sender.number]: upload.student
        for upload in on_worksheet
        if upload.student and not ledger.people[upload.student].listed
    }
    ids = enrol_roster(classroom, roster.people, filed_as)
    worksheet = {number: ids[student] for number, student in roster.participants.items()}
    if worksheet and worksheet not in ledger.worksheets:
        ledger.worksheets.append(worksheet)
    ledger.times |= roster.times
    for upload in on_worksheet:  # a number beats the name that the upload was matched by
        upload.student = ""


def _left_over(classroom: Classroom, labs: list[Lab]) -> set[str]:
    """Return the ids that were made up for uploads which have since been assigned to someone else."""
    ledger = classroom.ledger
    named = {u.student for u in ledger.uploads if u.student and u.student not in u.students}
    made_up = {student for student in named if not ledger.people[student].listed}
    return {
        student for student in made_up if not any(classroom.has_folder(lab.name, student) for lab in labs)
    }
