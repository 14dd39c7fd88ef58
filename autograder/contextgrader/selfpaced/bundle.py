"""All of a learner's work as one zip, to take home and bring back."""

import io
import json
import os
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from contextgrader.catalog import lab_names
from contextgrader.folders import list_files, replace_file
from contextgrader.selfpaced.workspace import Workspace, fingerprint, lab_file
from contextlab.errors import ContextLabError

INDEX = "contextlab-work.json"  # when each file was last changed; a zip's own times have no time zone
MAX_BYTES = 50_000_000  # a finished course is about 2 MB
MAX_FILES = 5_000


def pack(workspace: Workspace) -> bytes:
    """Every file that the learner has edited or added, and their progress."""
    found = list_files(workspace.root, ignore=[".*", "__pycache__"])
    _within_limits(len(found), sum(path.stat().st_size for path in found.values()), "This folder")
    files = {name: path for name, path in found.items() if not workspace.untouched(name)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        changed = {name: path.stat().st_mtime for name, path in files.items()}
        progress = {
            lab: path.read_text(encoding="utf-8", errors="replace")
            for lab in lab_names()
            if (path := workspace.progress_path(lab)).exists()
        }
        archive.writestr(INDEX, json.dumps({"version": 1, "changed": changed, "progress": progress}))
        for name, path in files.items():
            archive.write(path, name)
    return buffer.getvalue()


def restore(workspace: Workspace, bundle: bytes) -> list[str]:
    """Put saved work back, and say what happened to each file. Of two versions, the older is backed up."""
    files, progress = _unpack(bundle)
    report, written = [], set()
    for name, (data, changed) in files.items():
        path = workspace.root / name
        if path.exists() and not workspace.untouched(name):
            here = path.read_bytes()
            if (fingerprint(here) or here) == (fingerprint(data) or data):
                continue
            backup = workspace.backup_path(name)
            if path.stat().st_mtime >= changed:
                backup.write_bytes(data)
                report.append(f"Kept {name}, which is newer. The uploaded one is backups/{backup.name}.")
                continue
            shutil.copy2(path, backup)
            report.append(f"Restored {name}. The older one that was here is backups/{backup.name}.")
        else:
            report.append(f"Restored {name}.")
        replace_file(path, data)
        os.utime(path, (changed, changed))
        written.add(name)
    for lab in lab_names():
        if lab in progress and lab_file(lab) in written:  # progress describes a notebook, so it follows it
            replace_file(workspace.progress_path(lab), progress[lab].encode())
    return report


def _unpack(bundle: bytes) -> tuple[dict[str, tuple[bytes, float]], dict[str, str]]:
    """Read and vet the whole zip before anything is written."""
    try:
        with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
            entries = archive.infolist()
            _within_limits(len(entries), sum(entry.file_size for entry in entries), "This zip")
            # A browser may unpack a download; zipped up again, it has a folder around it.
            index_name = min((name for name in archive.namelist() if Path(name).name == INDEX), key=len)
            index, folder = json.loads(archive.read(index_name)), index_name.removesuffix(INDEX)
            if index["version"] != 1:
                raise ContextLabError("This zip is from a newer contextlab. Upgrade, then upload it again.")
            files = {name: (archive.read(folder + name), float(at)) for name, at in index["changed"].items()}
            progress = {lab: str(text) for lab, text in index["progress"].items()}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, KeyError, TypeError, AttributeError):
        raise ContextLabError(
            'This is not a whole zip from "Download my work". Nothing was changed.'
        ) from None
    for name in files:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or any(part.startswith((".", "/")) for part in parts) or Path(name).drive:
            raise ContextLabError(f"This zip names {name!r}, outside your work. Nothing was changed.")
    return files, progress


def _within_limits(files: int, size_bytes: int, what: str) -> None:
    if files > MAX_FILES or size_bytes > MAX_BYTES:
        raise ContextLabError(
            f"{what} holds {files:,} files and {size_bytes / 1e6:,.0f} MB; the limits are "
            f"{MAX_FILES:,} files and {MAX_BYTES / 1e6:.0f} MB. Move your own large files out of it."
        )
