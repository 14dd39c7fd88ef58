"""Make `submitted/` hold each student's newest upload. What was there is moved aside, never deleted."""

import contextlib
import shutil
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.api import MissingEntry

from contextgrader.folders import Files, list_files, replace_file, replace_folder
from contextgrader.grading.formats.notebooks import is_notebook
from contextgrader.grading.formats.tables import points
from contextgrader.grading.formats.times import in_utc
from contextgrader.grading.intake.contents import files_for, homes, stand_in
from contextgrader.grading.intake.receiving import stored_files, stored_path
from contextgrader.grading.mending.submission import LATE_FILE, RECEIPTS, TIMESTAMP_FILE
from contextgrader.grading.problems import Notice, some
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import Entry, read_entries
from contextgrader.grading.store.labs import Lab
from contextgrader.grading.store.ledger import Upload


def file_uploads(classroom: Classroom, labs: list[Lab]) -> list[Notice]:
    ledger, notices = classroom.ledger, []
    for lab in labs:
        offered = defaultdict(list)
        for upload in (upload for upload in ledger.uploads if lab.name in upload.labs):
            for student in upload.students:
                offered[student].append(upload)
        filed = ledger.filed.setdefault(lab.name, {})
        for student in filed.keys() - offered.keys():
            notices.append(_withdraw(classroom, lab, student))
            del filed[student]
        for student, uploads in offered.items():
            if student not in classroom.dropped:
                reasons = _file_newest(classroom, lab, labs, student, uploads)
                notices += [Notice(student, lab.name, reason) for reason in reasons]
    return notices


def _file_newest(
    classroom: Classroom, lab: Lab, labs: list[Lab], student: str, uploads: list[Upload]
) -> list[str]:
    """File the upload that counts, and return what a person should know about the others."""
    ledger, folder = classroom.ledger, classroom.folder("submitted", lab.name, student)
    key, time = ledger.filed[lab.name].get(student, ("", ""))
    whole = [each for each in uploads if lab.name in each.holds]
    current = [u for u in uploads if not any(o.sender == u.sender and o.stamp > u.stamp for o in whole)]
    # An upload without the lab's notebook is filed only where it takes the place of nothing.
    usable = [u for u in current if lab.name in u.holds] or (current if key or not folder.exists() else [])
    reasons = []
    if usable:
        upload = usable[-1]
        new_time = in_utc(upload.time, ledger.timezone) if upload.time else ""
        if upload.key != key:
            _file(classroom, lab, labs, student, upload, first=not key)
        if new_time and (upload.key, new_time) != (key, time):
            replace_file(folder / TIMESTAMP_FILE, new_time.encode())
        ledger.filed[lab.name][student], upload.was_filed = [upload.key, new_time], True
        if upload.passed_over:
            reasons.append(
                f"passed over, as another lab's work: {some(upload.passed_over)} (see {stored_path(upload)})"
            )
        times = [other.time for other in uploads if other.sender == upload.sender and other is not upload]
        if upload.sender.site == "moodle" and any(times) and upload.time in ("", *times):
            reasons.append(
                "this is new work, with the time of the old; give the site's new worksheet as --roster"
            )
    for other in (other for other in uploads if not other.was_filed):
        why = "an earlier attempt" if lab.name in other.holds else "an upload without this lab's notebook"
        reasons.append(f"passed over: {why} (see {stored_path(other)})")
    return reasons


def _file(
    classroom: Classroom, lab: Lab, labs: list[Lab], student: str, upload: Upload, *, first: bool
) -> None:
    everything = stored_files(classroom, upload)
    found = homes(everything, labs)
    upload.passed_over = [
        name
        for name, (home, worked) in found.items()
        if worked
        and home not in upload.labs
        and everything[name] not in _notebooks(_read(classroom.folder("submitted", home, student)))
    ]
    folder = classroom.folder("submitted", lab.name, student)
    files, before = files_for(lab.name, everything, found, labs), _read(folder)
    # A course from before the ledger shows what it has seen only by what it has replaced.
    earlier = classroom.replaced(lab.name, student).glob("*") if first and before else ()
    if _notebooks(files) and _notebooks(files) in (_notebooks(_read(path)) for path in earlier):
        return
    # Work sent by mail keeps the receipts of what it corrects: the exchange returns feedback by them.
    files = {name: before[name] for name in RECEIPTS if name in before} | files
    files |= {LATE_FILE: b""} if upload.late else {}
    if files != before:
        aside = _aside(classroom, lab, student)
        try:
            replace_folder(folder, files, staging=classroom.staging, keep_old_as=aside)
        except OSError as error:  # such as a name too long for this system
            replace_folder(folder, stand_in(error.strerror), staging=classroom.staging, keep_old_as=aside)


def _withdraw(classroom: Classroom, lab: Lab, student: str) -> Notice:
    """Take back work that turned out to be someone else's, with its marks."""
    entry, aside = read_entries(classroom, lab).get(student, Entry(0)), _aside(classroom, lab, student)
    aside.mkdir(parents=True)
    for step in "submitted", "autograded", "feedback":
        if (folder := classroom.folder(step, lab.name, student)).exists():
            shutil.move(folder, aside / step)
    with contextlib.suppress(MissingEntry):
        classroom.book.remove_submission(lab.name, student)
    by_hand = [
        f"{name} {points(mark.manual)} {entry.comments.get((notebook, name), '')}".strip()
        for (notebook, name), mark in entry.marks.items()
        if mark.manual is not None
    ]
    lost = f"; it had these manual marks, to enter again: {'; '.join(by_hand)}" if by_hand else ""
    return Notice(student, lab.name, f"the work filed here was assigned elsewhere, and is taken back{lost}")


def _aside(classroom: Classroom, lab: Lab, student: str) -> Path:
    return classroom.replaced(lab.name, student) / f"{datetime.now(UTC):%Y-%m-%d_%H%M%S_%f}"


def _read(folder: Path) -> Files:
    return {name: path.read_bytes() for name, path in list_files(folder).items()}


def _notebooks(files: Files) -> set[bytes]:
    return {content for name, content in files.items() if is_notebook(name)}
