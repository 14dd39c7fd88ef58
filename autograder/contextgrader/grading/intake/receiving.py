"""Keep each new upload in the course, and note which lab it is for. The originals are only read."""

import zipfile
from collections import Counter, defaultdict
from pathlib import Path

from contextgrader.folders import Files, replace_file
from contextgrader.grading.formats.archives import open_members, zipped
from contextgrader.grading.formats.notebooks import is_notebook
from contextgrader.grading.intake.contents import homes, read_delivery
from contextgrader.grading.intake.sites import Delivery, deliveries
from contextgrader.grading.mending.submission import PROBLEM_FILE
from contextgrader.grading.problems import GradingError
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.labs import Lab, digest_of
from contextgrader.grading.store.ledger import Upload
from contextgrader.grading.store.people import Directory, words

UPLOADS_FOLDER = "uploads"


def receive(classroom: Classroom, source: Path, labs: list[Lab], asked: list[str]) -> int:
    """Add what is new in `source` to the ledger, and return how many uploads had been seen before."""
    if source.resolve() == (classroom.root / classroom.layout.submitted_directory).resolve():
        return 0
    if classroom.root.is_relative_to(source.resolve()):
        raise GradingError(f"{source} holds the course itself. Give the folder or zip of submissions alone.")
    ledger, title = classroom.ledger, source.resolve().name.removesuffix(".zip")
    with open_members(source) as members:
        found = deliveries(members, title, labs, Directory(ledger.people.values()))
        found = [each for each in found if not asked or each.origin.lab in ("", *asked)]
        if not found:
            raise GradingError(f"No student's work{' for that lab' * bool(asked)} was found in {source}.")
        batch = [_keep(classroom, delivery, labs, lone=len(members) == 1) for delivery in found]

    numbers = defaultdict(set)
    for upload in batch:
        numbers[words(upload.sender.name)].add(upload.sender.number)
    main = asked[0] if len(asked) == 1 else _main_lab(classroom, batch, labs)
    known, seen = {upload.key: upload for upload in ledger.uploads}, 0
    for upload in sorted(batch, key=lambda upload: upload.stamp):
        upload.namesake = len(numbers[words(upload.sender.name)]) > 1
        upload.labs = upload.labs or _labs_of(upload, main, asked)
        if earlier := known.get(upload.key):
            seen += 1
            if asked and upload.labs:  # this may correct a mistaken --lab
                earlier.labs = sorted({*upload.labs, *(lab for lab in earlier.labs if lab in earlier.holds)})
        else:
            ledger.uploads.append(upload)
    return seen


def stored_path(upload: Upload) -> str:
    return f"{UPLOADS_FOLDER}/{upload.digest}.zip"


def stored_files(classroom: Classroom, upload: Upload) -> Files:
    with zipfile.ZipFile(classroom.root / stored_path(upload)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _keep(classroom: Classroom, delivery: Delivery, labs: list[Lab], *, lone: bool) -> Upload:
    origin, files = delivery.origin, read_delivery(delivery)
    found = homes(files, labs).values()
    upload = Upload(
        origin.sender,
        digest_of(files)[:20],
        delivery.name,
        delivery.stamp,
        origin.time,
        holds=sorted({lab for lab, _ in found}),
        worked=sorted({lab for lab, worked in found if worked}),
        lone=not origin.sender.site and (lone or not origin.sender.name),
        stray=not any(is_notebook(name) or name == PROBLEM_FILE for name in files),
        late=delivery.late,
        labs=[origin.lab] if origin.lab else [],
    )
    if not (classroom.root / stored_path(upload)).exists():
        replace_file(classroom.root / stored_path(upload), zipped(files))
    return upload


def _main_lab(classroom: Classroom, batch: list[Upload], labs: list[Lab]) -> str:
    """Return the lab that a download is for, if its uploads leave no doubt."""
    contents = [upload.worked or upload.holds for upload in batch if upload.holds]
    alone = Counter(names[0] for names in contents if len(names) == 1)
    held = Counter(name for names in contents for name in names)
    searches = (
        [lab for lab, count in alone.items() if count > len(contents) / 2],
        # Whole folders hold the earlier labs too, but those have been collected already.
        [lab for lab, count in held.items() if count >= len(contents) / 2 and not classroom.submitters(lab)],
        [lab.name for lab in labs],
    )
    return next((found[0] for found in searches if len(found) == 1), "")


def _labs_of(upload: Upload, main: str, asked: list[str]) -> list[str]:
    """A site's download is for one lab, whatever a student put in it. Loose files speak for themselves."""
    if len(asked) > 1:
        return [lab for lab in asked if lab in upload.holds]
    if main and (asked or upload.sender.site or not upload.holds):
        return [main]
    own = upload.worked or upload.holds
    return own if len(own) == 1 else []
