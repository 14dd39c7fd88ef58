"""Tell from a file's path who handed it in, and which student of the course that is."""

import re
from collections import Counter
from dataclasses import dataclass

from contextgrader.grading.labs import Lab
from contextgrader.grading.roster import Directory, Person, as_id, plain
from contextgrader.grading.submissions import is_notebook

# "Ada Lovelace_412_assignsubmission_file", a folder or the start of a file's name. The number is not the
# student's: Moodle makes a new one for each assignment.
MOODLE = re.compile(r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_[a-z]+(?:_(?P<rest>.*))?")
# "lovelaceada_LATE_3141_59265_hw.ipynb": the student's number, then the upload's.
CANVAS = re.compile(r"(?P<name>.+?)_(?P<late>(?:LATE|late)_)?(?P<number>\d+)_\d+_(?P<rest>.+)")
DATE = re.compile(r"20\d\d_?[01]\d_?[0-3]\d_|20\d\d_[01]\d_")
COPY_MARK = re.compile(r"\s*\(\d+\)$|-Copy\d*$")


@dataclass(frozen=True)
class Sender:
    name: str
    site: str = ""  # "canvas" or "moodle"
    number: str = ""


@dataclass(frozen=True)
class Origin:
    sender: Sender
    path: str  # within the submission
    lab: str | None = None  # known if it came in nbgrader's layout
    late: bool = False


def origin_of(parts: tuple[str, ...], labs: list[Lab]) -> Origin | None:
    """Return None for a file whose path names nobody."""
    if found := MOODLE.fullmatch(parts[0]):
        path = "/".join(filter(None, [found["rest"], *parts[1:]]))
        return Origin(Sender(found["name"], "moodle", found["number"]), path) if path else None
    if len(parts) > 2 and parts[1] in (lab.name for lab in labs):
        return Origin(Sender(parts[0]), "/".join(parts[2:]), lab=parts[1])
    if len(parts) > 1:
        name = _without_lab(parts[0], labs)
        return Origin(Sender(name), "/".join(parts[1:])) if name else None
    found = CANVAS.fullmatch(parts[0])
    if found and not _only_looks_like_canvas(found, labs):
        return Origin(
            Sender(found["name"], "canvas", found["number"]), found["rest"], late=bool(found["late"])
        )
    if is_notebook(parts[0]) or parts[0].lower().endswith(".zip"):
        name = _without_lab(COPY_MARK.sub("", re.sub(r"(?i)\.(ipynb.*|zip)$", "", parts[0])), labs)
        return Origin(Sender(name), parts[0]) if name else None
    return None


def identify(senders: set[Sender], directory: Directory) -> tuple[dict[Sender, Person], list[str]]:
    """Return each sender as a student, known or new, and warnings. Nobody is matched by a guess."""
    namesakes = Counter(plain(sender.name) for sender in senders if sender.site)
    people, warnings = {}, []
    for sender in sorted(senders, key=lambda sender: (sender.name, sender.number)):
        lms_id = sender.number if sender.site == "canvas" else ""
        by_id = directory.filed_under(sender.name) if sender.site else directory.with_id(sender.name)
        matches = directory.named(sender.name) | ({by_id} if by_id and sender.site else set())
        matches = {
            m for m in matches if not (lms_id and directory.people[m].lms_id)
        }  # theirs is another number
        taken = bool(lms_id and by_id and by_id not in matches)
        unclear = len(matches) > 1 or namesakes[plain(sender.name)] > 1

        student = directory.with_lms_id(lms_id) or (None if sender.site else by_id)
        if not student and len(matches) == 1 and not unclear:
            student = matches.pop()
        if student:
            people[sender] = Person(student, lms_id=lms_id)
            continue
        student = as_id(f"{sender.name}_{sender.number}" if unclear or taken else sender.name) or "unnamed"
        first, _, last = (
            sender.name.rpartition(" ") if sender.site == "moodle" and not unclear else ("", "", "")
        )
        people[sender] = Person(student, first, last, lms_id=lms_id)
        if unclear and not (lms_id and not matches):
            warnings.append(
                f"more than one student could be {sender.name!r}, so that work is filed as {student}."
            )
        elif any(person.email or person.last_name for person in directory.people.values()):
            warnings.append(f"{sender.name!r} is not a student that the course knew; filed as {student}.")
    return people, warnings


def _only_looks_like_canvas(found: re.Match[str], labs: list[Lab]) -> bool:
    """The numbers in "ada_2026_03_01_hw" are a date, and the second in "ada_7_03_pruning" is the lab's."""
    after_number = found.string[found.end("number") + 1 :]
    is_date = DATE.match(found.string, found.start("number")) is not None
    return is_date or any(after_number.startswith(lab.name) for lab in labs)


def _without_lab(text: str, labs: list[Lab]) -> str:
    """Return what is left of "03_pruning - Ada" or "ada_hw1" without the name of the lab or its notebook."""
    names = {name for lab in labs for name in (lab.name, *(master.name for master in lab.masters))}
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])", "", text)
    return text.strip(" _-.")
