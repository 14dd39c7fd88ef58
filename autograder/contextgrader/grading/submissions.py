"""Read one student's folder, and decide which file is which notebook of the lab."""

import codecs
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from contextgrader.folders import list_files
from contextgrader.grading.errors import NotGradable
from contextgrader.grading.labs import Lab, Master
from contextgrader.grading.mending import Mended, has_work, likeness, mend
from contextgrader.grading.notebooks import Cell, read_cells
from contextgrader.grading.running.jobs import Files

MAX_FILES = 2_000
MAX_BYTES = 200_000_000
MIN_LIKENESS = 0.25  # for a file under another name to count as the lab's notebook
TIMESTAMP_FILE = "timestamp.txt"
RECEIPTS = (TIMESTAMP_FILE, "submission_secret.txt")  # the exchange's; it needs them beside the feedback too
LATE_FILE = "late_in_canvas.txt"
PROBLEM_FILE = "upload_problem.txt"  # stands in for an upload that could not be copied into the course


@dataclass(frozen=True)
class Submission:
    notebooks: dict[str, Mended]  # by the master's name; one that was not handed in is absent
    files: Files  # all but notebooks
    timestamp: datetime | None
    notes: list[str]


def read_folder(folder: Path, ignore: list[str]) -> Files:
    paths = list_files(folder, [*ignore, "._*", "__MACOSX", ".git", ".venv"])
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
    mended, notes = {}, []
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
    return Submission(mended, others, _timestamp(files), notes)


def is_notebook(name: str) -> bool:
    """Browsers and mail programs add .json or .txt to a notebook's name."""
    return name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def _choose(master: Master, notebooks: dict[str, list[Cell]], everyone: list[Master]) -> str | None:
    def is_it(name: str) -> bool:
        score, named_so = likeness(notebooks[name], master), name == master.file_name
        if named_so and score > 0.9:
            return True
        rival = max(
            (likeness(notebooks[name], other) for other in everyone if other is not master), default=0
        )
        if named_so:
            return score > 0 and (score >= rival or rival < MIN_LIKENESS)
        is_anothers = any(name == other.file_name for other in everyone) and rival >= score
        return score >= max(MIN_LIKENESS, rival) and not is_anothers

    candidates = list(filter(is_it, notebooks))
    worked = [name for name in candidates if has_work(notebooks[name], master)]
    if master.file_name in (worked or candidates):
        return master.file_name
    if len({tuple(cell.source for cell in notebooks[name]) for name in worked}) > 1:
        raise NotGradable(
            f"{' and '.join(worked)} differ, and each could be {master.file_name}; give one of them that name"
        )
    return next(iter(worked or candidates), None)


def _timestamp(files: Files) -> datetime | None:
    text = files.get(TIMESTAMP_FILE, b"").decode("utf-8-sig", errors="replace").strip()
    try:
        return parse_utc(text) if text else None
    except (ValueError, OverflowError) as error:
        raise NotGradable(f"{TIMESTAMP_FILE} holds {text[:40]!r}, which is not a time") from error
