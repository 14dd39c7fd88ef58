"""All of a learner's work as one zip, to take home and bring back."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from contextgrader.catalog import lab_names
from contextgrader.grading.problems import some
from contextgrader.selfpaced.actions import where_it_went
from contextgrader.selfpaced.installing import upgraded
from contextgrader.selfpaced.progress import Logbook, logbook_file, open_logbook, progress_of
from contextgrader.selfpaced.workspace import BACKUPS, Workspace, lab_file, lab_in, original_of
from contextlab.errors import ContextLabError

INDEX = "contextlab-work.json"  # when each file was last changed; a zip's own times have no time zone
MAX_BYTES = 50_000_000  # a finished course is a few MB
MAX_FILES = 5_000
ROOM_BYTES = MAX_BYTES - 3_000_000  # the rest is for the index and the zip's own records
DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
TOO_LARGE = (
    f"This zip is too large. The limits are {MAX_BYTES // 10**6} MB, packed or unpacked, "
    f"and {MAX_FILES:,} files. Nothing was changed."
)


def pack(workspace: Workspace) -> tuple[bytes, str]:
    """Every file that the learner has edited or added, with their progress, and what to tell them."""
    files, left_out = _what_fits(workspace)
    changed = {name: path.stat().st_mtime for name, path in files.items()}
    logbooks = {lab: workspace.read(logbook_file(lab)).decode(errors="replace") for lab in lab_names()}
    progress = {lab: text for lab, text in logbooks.items() if text}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(INDEX, json.dumps({"version": 1, "changed": changed, "progress": progress}))
        for name, path in files.items():
            archive.write(path, name)
    report = f"Downloaded contextlab-work.zip, with your progress and {len(files):,} of your files."
    if left_out:
        report += (
            f"\nThere was no room for {some(left_out, 5)}. Download what you need from the file browser."
        )
    return buffer.getvalue(), report


def _what_fits(workspace: Workspace) -> tuple[dict[str, Path], list[str]]:
    """The labs go in first and the largest files last, so that a large file cannot keep answers out."""
    found, installed = workspace.files(), workspace.state()["files"]
    sizes = {
        name: path.stat().st_size
        for name, path in found.items()
        if name not in installed or workspace.holds_work(name)
    }
    files: dict[str, Path] = {}
    left_out, room_bytes = [], ROOM_BYTES
    for name in sorted(
        sizes, key=lambda name: (name not in installed, not name.endswith(".ipynb"), sizes[name])
    ):
        if sizes[name] <= room_bytes and len(files) < MAX_FILES - 1:
            files[name] = found[name]
            room_bytes -= sizes[name]
        else:
            left_out.append(name)
    return files, left_out


def upload(workspace: Workspace, bundle: bytes) -> str:
    """Put saved work back, and say what happened to each file. No version of any file is lost."""
    files, logbooks = _unpack(bundle)
    for lab in lab_names():
        with open_logbook(workspace, lab) as logbook:
            logbook.merge(Logbook.parse(logbooks.get(lab, ""), files.get(lab_file(lab), (b"", 0))[0]))
    report = []
    for name, (data, changed) in files.items():
        if name.startswith(f"{BACKUPS}/"):
            workspace.keep(original_of(name, data), data)
        else:
            report += _bring_back(workspace, name, upgraded(name, data), changed)
    return "\n".join(report) or "Everything in that zip is here already."


def _bring_back(workspace: Workspace, name: str, data: bytes, changed: float) -> list[str]:
    """Of two versions, the one with more work in it stays, or else the newer. The other is backed up."""
    path, here = workspace.root / name, workspace.read(name)
    if workspace.holds(name, data):
        return []
    if workspace.holds_work(name):
        work_here, work_there = (_work_in(workspace, name, version) for version in (here, data))
        if (work_here, path.stat().st_mtime) >= (work_there, changed):
            reason = "has more work in it" if work_here > work_there else "is newer"
            return [f"Kept {name}, which {reason}. The uploaded version is {workspace.keep(name, data)}."]
    backup = workspace.write(name, data)
    os.utime(path, (changed, changed))
    return [f"Restored {name}.{where_it_went(backup)}"]


def _work_in(workspace: Workspace, name: str, version: bytes) -> tuple[int, int]:
    if not (lab := lab_in(name)):
        return 0, 0
    progress = progress_of(workspace, lab, version)
    return progress.passed_checks, progress.answers_written


def _unpack(bundle: bytes) -> tuple[dict[str, tuple[bytes, float]], dict[str, str]]:
    """Read and vet the whole zip before anything is written."""
    try:
        with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
            entries = archive.infolist()
            size_bytes = max(len(bundle), sum(entry.file_size for entry in entries))
            if size_bytes > MAX_BYTES or len(entries) > MAX_FILES:
                raise ContextLabError(TOO_LARGE)
            # A browser may unpack a download; zipped up again, it has a folder around it.
            index_name = min((name for name in archive.namelist() if Path(name).name == INDEX), key=len)
            index, folder = json.loads(archive.read(index_name)), index_name.removesuffix(INDEX)
            if index["version"] != 1:
                raise ContextLabError("This zip is from a newer contextlab. Upgrade, then upload it again.")
            files = {name: (archive.read(folder + name), float(at)) for name, at in index["changed"].items()}
            progress = {lab: str(text) for lab, text in index["progress"].items()}
    except (*DAMAGED_ZIP, ValueError, KeyError, TypeError, AttributeError):
        raise ContextLabError(
            'This is not a whole zip from "Download my work". Nothing was changed.'
        ) from None
    for name in files:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or any(part.startswith((".", "/")) for part in parts) or Path(name).drive:
            raise ContextLabError(f"This zip names {name!r}, outside your work. Nothing was changed.")
    return files, progress
