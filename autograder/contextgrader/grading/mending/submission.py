"""Read one student's folder, and decide which file is which notebook of the lab."""

import codecs
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from contextgrader.folders import Files
from contextgrader.grading.formats.archives import members_of_folder, require_within
from contextgrader.grading.formats.notebooks import Cell, is_notebook, read_cells
from contextgrader.grading.mending.tracked_cells import Mended, mend
from contextgrader.grading.problems import NotGradable, some
from contextgrader.grading.store.labs import Lab, Master

MAX_FILES = 2_000
MAX_BYTES = 200_000_000
TIMESTAMP_FILE, SECRET_FILE = "timestamp.txt", "submission_secret.txt"
RECEIPTS = (TIMESTAMP_FILE, SECRET_FILE)  # the exchange's; it needs them beside the feedback too
LATE_FILE = "late_in_canvas.txt"
PROBLEM_FILE = "upload_problem.txt"  # stands in for an upload that could not be copied into the course


@dataclass(frozen=True)
class Submission:
    notebooks: list[Mended]  # those that were handed in
    files: Files = field(default_factory=dict)  # all but notebooks and receipts
    receipts: Files = field(default_factory=dict)
    timestamp: datetime | None = None
    notes: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # notebooks that may hold work, and were not marked

    def in_another_order(self) -> "Submission | None":
        if not any(each.another_order for each in self.notebooks):
            return None
        notebooks = [replace(each, cells=each.another_order or each.cells) for each in self.notebooks]
        note = "a function is defined twice, and the tests were run last to give it its better mark"
        return replace(self, notebooks=notebooks, notes=[*self.notes, note])


def read_folder(folder: Path, ignore: list[str]) -> Files:
    try:
        members = members_of_folder(folder, ignore)
        require_within(members, MAX_FILES, MAX_BYTES)
        return {member.name: member.read() for member in members}
    except OSError as error:
        raise NotGradable(f"a file could not be read ({error})") from error


def understand(files: Files, lab: Lab, labs: list[Lab]) -> Submission:
    """Return the submission that `files` amount to, or raise NotGradable."""
    handed_in = [name for name in files if name not in (*RECEIPTS, LATE_FILE)]
    if handed_in == [PROBLEM_FILE]:
        raise NotGradable(files[PROBLEM_FILE][:500].decode(errors="replace"))
    notebooks: dict[str, list[Cell]] = {}
    unreadable: dict[str, NotGradable] = {}
    for file in filter(is_notebook, files):
        try:
            notebooks[file] = read_cells(file, files[file])
        except NotGradable as error:
            unreadable[file] = error

    everyone = [master for other in labs for master in other.masters]
    mended, notes, used = [], [], set()
    beside = ""  # the subfolder, if any, where the notebooks are, and so the files that they open
    for master in lab.masters:
        if master.file_name in unreadable:
            raise unreadable[master.file_name]
        name = _choose(master, notebooks, everyone)
        if name is None and unreadable:  # one of those may be it
            raise next(iter(unreadable.values()))
        if name is None:
            notes.append(f"{master.file_name} was not handed in")
            continue
        beside, work = name[: name.rfind("/") + 1], _texts(master.work_in(notebooks[name]))
        used |= {other for other, cells in notebooks.items() if _texts(master.work_in(cells)) == work}
        if name != master.file_name:
            notes.append(f"graded {name} as {master.file_name}")
        if files[name].startswith(codecs.BOM_UTF8):
            notes.append(f"{name} began with a byte order mark")
        mended.append(mend(notebooks[name], master))
        notes += [lab.label(master.name, note) for note in mended[-1].notes]
    if not mended:
        names = ", ".join(handed_in[:5]) or "no files"
        raise NotGradable(f"no notebook of {lab.name} is among what was handed in ({names})")
    if LATE_FILE in files:
        notes.append("Canvas marks it as late")
    others = {name: content for name, content in files.items() if not is_notebook(name)}
    others |= {name.removeprefix(beside): others[name] for name in others if name.startswith(beside)}
    receipts = {name: others.pop(name) for name in RECEIPTS if name in others}
    rest = [
        name for name in notebooks if name not in used and _may_hold_work(name, notebooks[name], everyone)
    ]
    return Submission(mended, others, receipts, _timestamp(files), notes, passed_over=[*rest, *unreadable])


def _choose(master: Master, notebooks: dict[str, list[Cell]], everyone: list[Master]) -> str | None:
    """Of several versions, take the one that has answered all that the others have, and more."""

    def is_it(name: str) -> bool:
        cells, named_so = notebooks[name], name == master.file_name
        score = master.likeness(cells)
        if named_so and score > 0.9:
            return True
        rival = max((other.likeness(cells) for other in everyone if other is not master), default=0)
        is_anothers = not named_so and any(name == other.file_name for other in everyone) and rival >= score
        return master.resembles(cells) and score >= rival and not is_anothers

    candidates = sorted(
        filter(is_it, notebooks), key=lambda name: (name != master.file_name, name.count("/"))
    )
    if len(candidates) < 2:
        return next(iter(candidates), None)
    work = {name: master.work_in(notebooks[name]) for name in candidates}
    wanted = {name for slot in master.slots.values() for name in slot.released.defined_names}
    answered = {
        name: {x for cell in cells for x in cell.defined_names & wanted or {cell.grade_id} - {None}}
        for name, cells in work.items()
    }
    worked = [name for name in candidates if work[name]] or candidates
    furthest = [name for name in worked if not any(answered[name] < other for other in answered.values())]
    if len({_texts(work[name]) for name in furthest}) > 1:
        raise NotGradable(
            f"{some(furthest)} differ, and each could be {master.file_name}; leave only one in submitted/"
        )
    return furthest[0]


def _texts(cells: list[Cell]) -> tuple[str, ...]:
    return tuple(cell.source.strip() for cell in cells)


def _may_hold_work(name: str, cells: list[Cell], everyone: list[Master]) -> bool:
    """Blank labs do not, and nor do the lessons that come along when a whole folder is handed in."""
    if fits := [master for master in everyone if master.resembles(cells)]:
        return all(master.work_in(cells) for master in fits)
    return "lesson" not in name and all(not name.endswith(master.file_name) for master in everyone)


def _timestamp(files: Files) -> datetime | None:
    text = files.get(TIMESTAMP_FILE, b"").decode("utf-8-sig", errors="replace").strip()
    try:
        return parse_utc(text) if text else None
    except (ValueError, OverflowError) as error:
        raise NotGradable(f"{TIMESTAMP_FILE} holds {text[:40]!r}, which is not a time") from error
