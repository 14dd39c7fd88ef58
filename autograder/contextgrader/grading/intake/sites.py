"""Split a download into what each sender handed in, by the names that course sites give to files."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

import yaml

from contextgrader.grading.formats.archives import Member
from contextgrader.grading.formats.notebooks import is_notebook
from contextgrader.grading.formats.times import read_time
from contextgrader.grading.mending.submission import TIMESTAMP_FILE
from contextgrader.grading.problems import GradingError
from contextgrader.grading.store.labs import Lab
from contextgrader.grading.store.ledger import Sender
from contextgrader.grading.store.people import Directory

# "Ada Lovelace_412_assignsubmission_file". Moodle makes a new number for each assignment.
MOODLE = re.compile(r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_[a-z]+(?:_(?P<rest>.*))?")
# "lovelaceada_LATE_3141_59265_hw.ipynb": the student's number, then the file's.
CANVAS = re.compile(
    r"(?P<name>.*?)_(?P<late>LATE_|late_)?(?P<number>\d+)_(?:(?P<file>\d+)_|(?=(?:link|text)\.html$))(?P<rest>.+)"
)
# "Lab 3_ada_attempt_2027-03-01-12-00-00_hw.ipynb", beside a receipt that ends in ".txt" after the time.
BLACKBOARD = re.compile(r"(?P<head>.+)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<rest>.+)|\.txt)")
# "12345-67890 - Bob Byte - Mar 1, 2027 1159 PM": the student's number, then the assignment's.
BRIGHTSPACE = re.compile(
    r"(?P<number>\d+)-\d+ ?- (?P<name>.+?) ?- (?P<time>[^-]*\d{4}.*?)(?: - (?P<rest>.+))?"
)
GRADESCOPE_INDEX = "submission_metadata.yml"
DAY = r"20\d\d[_-]?(?:0\d|1[0-2])[_-]?[0-3]\d"
# What people, browsers and Colab add to a student's name.
FILLER = (
    r"[ck][oó]p(?:y|i[ae]) (?:of|de|di|van|von)|copy ?\d*|\(\d+\)|final|draft|lessons?",
    r"submissions?|main|master|v\d+",
    r"(?:lab|hw|homework|assignment|unit)s?[ _-]?\d*",
    DAY + r"(?:[ _T-]\d\d[_.-]?\d\d(?:[_.-]?\d\d)?)?",
)


@dataclass(frozen=True)
class Origin:
    """What the files of one delivery have in common."""

    sender: Sender
    time: str = ""
    lab: str = ""  # if its path says so beyond doubt
    part: str = ""  # keeps apart one sender's files for two labs


@dataclass
class Delivery:
    origin: Origin
    members: list[Member] = field(default_factory=list)  # by their paths within the submission
    name: str = ""  # that the site takes feedback back under
    stamp: str = ""
    late: bool = False


def deliveries(members: list[Member], title: str, labs: list[Lab], directory: Directory) -> list[Delivery]:
    """`title` is the name of the folder or zip that held them."""
    names = _Names(labs, directory)
    if names.is_student(title) and not names.are_a_class(members):
        members = [_at(member, (title, *member.parts)) for member in members]
    members, wrapper = names.unwrap(members)
    names.learn(members, wrapper or title)
    found: dict[Origin, Delivery] = {}
    for member in members:
        for own in names.read(member):
            delivery = found.setdefault(own.origin, dataclasses.replace(own, members=[]))
            delivery.members += own.members
            delivery.stamp, delivery.late = max(delivery.stamp, own.stamp), delivery.late or own.late
            delivery.name = max(
                delivery.name, own.name, key=lambda name: (is_notebook(name), name[-4:] == ".zip")
            )
    return list(found.values())


class _Names:
    def __init__(self, labs: list[Lab], directory: Directory) -> None:
        self._labs, self._directory = [lab.name for lab in labs], directory
        own = {name for lab in labs for name in (lab.name, *(master.name for master in lab.masters))}
        spellings = [_spellings(name) for name in sorted(own, key=len, reverse=True)]
        prefix = r"(?:(?:lab|unit)[ _-]?)?"
        self._filler = re.compile(
            rf"(?i)(?<![^\W_])(?:{prefix}(?:{'|'.join(spellings)})|{'|'.join(FILLER)})(?![^\W_])"
        )
        self._receipts: dict[str, Member] = {}
        self._gradescope: dict[str, list[Origin]] = {}
        self._exchanged: set[tuple[str, ...]] = set()
        self._slug = ""

    def is_student(self, text: str) -> bool:
        searches = self._directory.with_id, self._directory.named
        return any(search(name) for name in (text, self._bare(text)) for search in searches)

    def unwrap(self, members: list[Member]) -> tuple[list[Member], str]:
        """Drop the folders that zipping puts around everything, unless one is a student's own."""
        wrapper = ""
        while len({m.parts[0] for m in members}) == 1 and all(len(m.parts) > 1 for m in members):
            top, inside = members[0].parts[0], [_at(member, member.parts[1:]) for member in members]
            if MOODLE.fullmatch(top) or BRIGHTSPACE.fullmatch(top) or self.is_student(top):
                break
            says_nothing = not self._bare(top) and top not in self._labs
            says_class = top.lower().endswith(("submissions", "submitted"))
            if not (says_nothing or says_class or self.are_a_class(inside)):
                break
            members, wrapper = inside, top
        return members, wrapper

    def learn(self, members: list[Member], wrapper: str) -> None:
        """Take in what the download says beyond each file's own name."""
        self._receipts = {member.parts[0]: member for member in members if len(member.parts) == 1}
        if index := self._receipts.get(GRADESCOPE_INDEX):
            self._gradescope = _gradescope_origins(index)
        self._exchanged = {m.parts[:2] for m in members if m.parts[2:] == (TIMESTAMP_FILE,)}
        # GitHub Classroom clones "SLUG-USER" into "SLUG-submissions".
        folders = sorted({member.parts[0] for member in members if len(member.parts) > 1})
        shared = os.path.commonprefix(folders)  # noqa: RUF071
        slug = wrapper.removesuffix("submissions")
        if wrapper.endswith("-submissions") and shared.startswith(slug):
            self._slug = slug
        elif len(folders) > 1 and self._directory.has_roster and not any(map(self.is_student, folders)):
            self._slug = shared[: shared.rfind("-") + 1]

    def read(self, member: Member, lab: str = "") -> Iterator[Delivery]:
        """Yield the file as a delivery of its own: once for each sender, and never for a site's index."""
        top, *below = member.parts

        def delivery(sender: Sender, rest: str | None, time: str = "", part: str = "") -> Delivery:
            path = tuple(filter(None, [rest, *below]))
            return Delivery(Origin(sender, time, lab, part), [_at(member, path)] if path else [], stamp=time)

        if top in self._gradescope:
            for origin in self._gradescope[top]:
                yield dataclasses.replace(delivery(origin.sender, None, origin.time), name=top)
        elif found := MOODLE.fullmatch(top):
            own = delivery(Sender(found["name"], "moodle", found["number"]), found["rest"])
            yield dataclasses.replace(own, name=f"{found['name']}_{found['number']}_assignsubmission_file")
        elif found := BLACKBOARD.fullmatch(top):
            time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S").isoformat()
            yield delivery(self._blackboard_sender(found), found["rest"], time)
        elif found := BRIGHTSPACE.fullmatch(top):
            sender = Sender(found["name"], "brightspace", found["number"])
            yield delivery(sender, found["rest"], _brightspace_time(found["time"]), found["time"])
        elif (found := CANVAS.fullmatch(top)) and not self._only_looks_like_canvas(found):
            own = delivery(Sender(found["name"], "canvas", found["number"]), found["rest"])
            stamp = (found["file"] or "").zfill(20)
            yield dataclasses.replace(own, name=top, stamp=stamp, late=bool(found["late"]))
        elif below and top in self._labs and not lab:
            yield from self.read(_at(member, tuple(below)), top)
        elif member.parts[:2] in self._exchanged and below[0] in self._labs:
            yield Delivery(Origin(Sender(top, login=top), lab=below[0]), [_at(member, member.parts[2:])])
        elif below:
            name = top.removeprefix(self._slug)
            yield delivery(Sender(self._bare(name), login=name), None)
        elif top not in (GRADESCOPE_INDEX, "index.html") and not top.lower().endswith(".csv"):
            stem = re.sub(r"(?i)\.(ipynb.*|[a-z]{2,4})$", "", top)
            name, part = self._bare(stem), next((each for each in self._labs if each in stem), "")
            yield delivery(Sender(name, login="" if name else stem), top, part=part if name else top)

    def are_a_class(self, members: list[Member]) -> bool:
        work = [m for m in members if is_notebook(m.name) or m.name.lower().endswith(".zip")]
        senders = {each.origin.sender for member in work for each in self.read(member)}
        return (
            any(sender.site or self.is_student(sender.name) for sender in senders)
            or len({sender.name for sender in senders} - {""}) > 1
            or any(member.parts[0] == GRADESCOPE_INDEX for member in members)
            or any(member.parts[2:] and member.parts[1] in self._labs for member in work)  # nbgrader's layout
        )

    def _bare(self, text: str) -> str:
        """Return what is left of "Copy of 03_pruning - Ada (1)" when only the student's name is."""
        return self._filler.sub("", text).strip(" _-.()")

    def _only_looks_like_canvas(self, found: re.Match[str]) -> bool:
        """The numbers in "ada_20260301_1200_hw" are a time, and "ada_7_03_pruning" has a lab's."""
        if found.string.startswith(tuple(self._labs), found.end("number") + 1):
            return True
        time = rf"20\d\d_[01]\d_|{DAY}_(?:[01]\d|2[0-3])(?:[0-5]\d){{1,2}}_"
        is_time = re.match(time, found.string[found.start("number") :])
        return bool(is_time) and not self._directory.with_canvas_number(found["number"])

    def _blackboard_sender(self, found: re.Match[str]) -> Sender:
        """Both the title and the user name may hold underscores, so the receipt is asked first."""
        receipt = self._receipts.get(f"{found['head']}_attempt_{found['time']}.txt")
        text = receipt.read().decode(errors="replace") if receipt and receipt.size_bytes < 1e6 else ""
        says = re.match(r".*?: *(.*) \((.+)\)", text)
        if says and found["head"].endswith(f"_{says[2]}"):
            return Sender(says[1], "blackboard", login=says[2])
        title = self._filler.match(found["head"])
        login = found["head"][title.end() if title else 0 :].partition("_")[2]
        return Sender("", "blackboard", login=login or found["head"])


def _at(member: Member, parts: tuple[str, ...]) -> Member:
    return dataclasses.replace(member, parts=parts)


def _spellings(name: str) -> str:
    """Return a pattern for "03_pruning" that also finds "3-Pruning" and "pruning"."""
    number, words = re.fullmatch(r"(?:0*(\d+)[_ -])?(.+)", name).groups()  # type: ignore[union-attr]
    rest = "[ _-]?".join(map(re.escape, re.split(r"[ _-]", words)))
    return rf"(?:0*{number}[ _-]?)?{rest}" if number else rest


def _brightspace_time(text: str) -> str:
    with contextlib.suppress(ValueError):  # the work is still the sender's
        return read_time(re.sub(r"(\d{4},?) (\d\d?)[_:]?(\d\d)\b", r"\1 \2:\3", text))
    return ""


def _gradescope_origins(index: Member) -> dict[str, list[Origin]]:
    """Return the submitters of each folder. A group has several."""
    try:
        return {
            folder: [
                Origin(
                    Sender(who.get(":name", ""), "gradescope", who.get(":sid", ""), who.get(":email", "")),
                    read_time(entry[":created_at"]) if ":created_at" in entry else "",
                )
                for who in entry[":submitters"]
            ]
            for folder, entry in yaml.load(index.read(), yaml.CBaseLoader).items()  # it makes only strings
            if entry.get(":submitters")
        }
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise GradingError(f"{GRADESCOPE_INDEX} is not as Gradescope writes it ({error}).") from error
