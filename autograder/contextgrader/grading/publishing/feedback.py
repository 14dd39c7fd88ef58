"""Each student's feedback, and the ways back to them: nbgrader's exchange, and zips for Canvas and Moodle."""

import json
import secrets
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from contextgrader.folders import Files, replace_file
from contextgrader.grading.formats.archives import zipped
from contextgrader.grading.formats.notebooks import is_notebook
from contextgrader.grading.mending.submission import RECEIPTS, SECRET_FILE, TIMESTAMP_FILE
from contextgrader.grading.problems import Notice
from contextgrader.grading.publishing.pages import render
from contextgrader.grading.publishing.standing import Standing
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.labs import Lab
from contextgrader.grading.store.ledger import Upload

NO_SECRET = "not-from-the-exchange-"


def write_feedback(classroom: Classroom, standing: Standing) -> None:
    """Write a page for each notebook, where `nbgrader release_feedback` looks for it."""
    lab, student = standing.lab, standing.student
    folder, submitted = (classroom.folder(step, lab.name, student) for step in ("feedback", "submitted"))
    for master in lab.masters:
        items = [item for item in standing.items if item.notebook == master.name]
        name = classroom.ledger.people[student].name or student
        page = render("feedback.html", name=name, master=master, items=items, standing=standing)
        replace_file(folder / f"{master.name}.html", page)
    for receipt in (submitted / name for name in RECEIPTS):
        if receipt.is_file() and not receipt.is_symlink():
            replace_file(folder / receipt.name, receipt.read_bytes())


def beyond_the_exchange(classroom: Classroom, lab: Lab, students: list[str]) -> Iterator[Notice]:
    """Say who cannot fetch feedback, and give them receipts: `release_feedback` stops without."""
    folders = {student: classroom.folder("feedback", lab.name, student) for student in students}
    if not any((folder / SECRET_FILE).exists() for folder in folders.values()):
        return
    for student, folder in folders.items():
        for name, stand_in in (TIMESTAMP_FILE, ""), (SECRET_FILE, NO_SECRET + secrets.token_hex()):
            if not (folder / name).exists():
                replace_file(folder / name, stand_in.encode())
        if (folder / SECRET_FILE).read_bytes().startswith(NO_SECRET.encode()):
            yield Notice(student, lab.name, "it did not come by the exchange, so send the feedback yourself")


def write_return_zips(classroom: Classroom, lab: Lab, students: set[str], folder: Path) -> None:
    """Put these students' pages under the names that their site gave, which is how it finds them again."""
    for site, files_of in ("canvas", _for_canvas), ("moodle", _for_moodle):
        uploads = [u for u in classroom.ledger.uploads if u.sender.site == site and lab.name in u.labs]
        files: Files = {}
        for upload in {u.sender.number: u for u in sorted(uploads, key=lambda u: u.stamp)}.values():
            owners = [student for student in upload.students if student in students]
            if owners:
                owner = upload.student if upload.student in owners else owners[0]
                pages = sorted(classroom.folder("feedback", lab.name, owner).glob("*.html"))
                files |= files_of(upload, {path.name: path.read_bytes() for path in pages})
        path = folder / f"{site}-feedback.zip"
        if files:
            replace_file(path, zipped(files))
        else:
            path.unlink(missing_ok=True)


def _for_moodle(upload: Upload, pages: Files) -> Files:
    return {f"{upload.name}/feedback-{name}": page for name, page in pages.items()}


def _for_canvas(upload: Upload, pages: Files) -> Files:
    """Canvas shows the file under the name of the one handed in, so it must be of the same kind."""
    if is_notebook(upload.name):
        bodies = [page.decode().partition("<main>")[2].partition("</main>")[0] for page in pages.values()]
        cell: dict[str, object] = {"cell_type": "code", "source": "", "metadata": {}, "execution_count": None}
        cell["outputs"] = [
            {"output_type": "display_data", "metadata": {}, "data": {"text/html": body}} for body in bodies
        ]
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        return {upload.name: json.dumps(notebook).encode()}
    if upload.name.lower().endswith(".zip"):
        return {upload.name: zipped(pages)}
    return {f"{PurePosixPath(upload.name).stem}.html": b"".join(pages.values())}
