"""Read one student's folder, and decide which file is which notebook of the lab."""

import codecs
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from contextgrader.folders import Files, list_files
from contextgrader.grading.formats.archives import CLUTTER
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
    notebooks: dict[str, Mended]  # by the master's name; one that was not handed in is absent
    files: Files  # all but notebooks
    timestamp: datetime | None
    notes: list[str]
    passed_over: list[str] = field(default_factory=list)  # notebooks that may hold work, and were not marked

    def in_another_order(self) -> "Submission | None":
        if not any(mended.another_order for mended in self.notebooks.values()):
            return None
        notebooks = {n: Mended(m.another_order or m.cells, m.notes) for n, m in self.notebooks.items()}
        note = "a function is defined twice, and the tests were run last to give it its better mark"
        return replace(self, notebooks=notebooks, notes=[*self.notes, note])


def read_folder(folder: Path, ignore: list[str]) -> Files:
    paths = list_files(folder, [*ignore, "._*", *CLUTTER])
    try:
        size = sum(path.stat().st_size for path in paths.values())
        if len(paths) > MAX_FILES or size > MAX_BYTES:
            raise NotGradable(
                f"the submission has {len(paths):,} files and {size / 1e6:,.0f} MB; "
                f"the limits are {MAX_FILES:,} and {MAX_BYTES / 1e6:,.0f} MB"
            )
        return {name: path.read_bytes() for name, path in paths.items()}
    except OSError as error:
        raise NotGradable(f"a file could not be read ({error})") from error


def understand(files: Files, lab: Lab, labs: list[Lab]) -> Submission:
    """Return the submission that `files` amount to, or raise NotGradable."""
    if list(files) == [PROBLEM_FILE]:
        raise NotGradable(files[PROBLEM_FILE][:500].decode(errors="replace"))
    notebooks: dict[str, list[Cell]] = {}
    unreadable: dict[str, NotGradable] = {}
    for name in filter(is_notebook, files):
        try:
            notebooks[name] = read_cells(name, files[name])
        except NotGradable as error:
            unreadable[name] = error

    everyone = [master for other in labs for master in other.masters]
    mended, notes, used = {}, [], set()
    beside = ""  # the subfolder, if any, where the notebooks are, and so the files that they open
    for master in lab.masters:
        if master.file_name in unreadable:
            raise unreadable[master.file_name]
        choice = _choose(master, notebooks, everyone)
        if choice is None and unreadable:  # one of those may be it
            raise next(iter(unreadable.values()))
        if choice is None:
            notes.append(f"{master.file_name} was not handed in")
            continue
        name, beside = choice, choice[: choice.rfind("/") + 1]
        used |= {
            other
            for other in notebooks
            if _texts(master.work_in(notebooks[other])) == _texts(master.work_in(notebooks[name]))
        }
        if name != master.file_name:
            notes.append(f"graded {name} as {master.file_name}")
        if files[name].startswith(codecs.BOM_UTF8):
            notes.append(f"{name} began with a byte order mark")
        mended[master.name] = mend(notebooks[name], master)
        notes += [f"{master.name}: {n}" if len(lab.masters) > 1 else n for n in mended[master.name].notes]
    if not mended:
        handed_in = (
            ", ".join([name for name in files if name not in (*RECEIPTS, LATE_FILE)][:5]) or "no files"
        )
        raise NotGradable(f"no notebook of {lab.name} is among what was handed in ({handed_in})")
    if LATE_FILE in files:
        notes.append("Canvas marks it as late")
    others = {name: content for name, content in files.items() if not is_notebook(name)}
    others |= {name.removeprefix(beside): others[name] for name in others if name.startswith(beside)}
    rest = [name for name in [*notebooks, *unreadable] if name not in used]
    passed_over = [
        name for name in rest if name in unreadable or _may_hold_work(name, notebooks[name], everyone)
    ]
    return Submission(mended, others, _timestamp(files), notes, passed_over)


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
