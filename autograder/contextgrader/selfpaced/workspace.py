"""A learner's folder: which files came with the course, and a way to write that never loses their work."""

import hashlib
import itertools
import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from contextgrader.catalog import lab_names
from contextgrader.folders import list_files, replace_file
from contextlab.errors import ContextLabError

STATE = ".contextlab"
BACKUPS = "backups"
START_PAGE = "lessons/00_start_here.ipynb"


def lab_file(lab: str) -> str:
    return f"labs/{lab}/{lab}.ipynb"


def lab_in(name: str) -> str | None:
    """The lab whose notebook this file is, if any."""
    return next((lab for lab in lab_names() if lab_file(lab) == name), None)


def lesson_file(lab: str) -> str:
    return f"lessons/{lab}.ipynb"


def fingerprint(content: bytes) -> str:
    """A digest of a file. Of a notebook, only what the cells say counts: running it is not an edit."""
    try:
        cells = json.loads(content)["cells"]
        content = json.dumps([text for cell in cells if (text := "".join(cell["source"]))]).encode()
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    return hashlib.sha256(content).hexdigest()


def original_of(backup: str, content: bytes) -> str:
    """The name of the file that a backup is a version of."""
    file = PurePosixPath(backup).relative_to(BACKUPS)
    stem = re.sub(r"(?<=.)-\d+$", "", file.stem)
    if re.fullmatch(r"\d\d_\w+(-\d+)+\.ipynb", str(file)):  # from release 0.1.0, which kept no folders here
        unit = stem.partition("-")[0]
        return lab_file(unit) if b'"grade_id"' in content else lesson_file(unit)
    return str(file.with_name(stem + file.suffix))


@dataclass(frozen=True)
class Workspace:
    """Files are named by their path from `root`, with forward slashes."""

    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Workspace | None":
        """The workspace that has `folder` as its root, its lessons or one of its labs."""
        root = folder.parents[1] if folder.parent.name == "labs" else folder
        root = root.parent if root.name == "lessons" else root
        return cls(root) if (root / STATE / "installed.json").is_file() else None

    def files(self) -> dict[str, Path]:
        return list_files(self.root, ignore=[".*", "__pycache__"])

    def name_of(self, file: Path) -> str | None:
        """None for a file that gets no backups: one outside the workspace, or itself a backup."""
        file = file.resolve()
        if self.root in file.parents and self.root / BACKUPS not in file.parents:
            return file.relative_to(self.root).as_posix()
        return None

    def read(self, name: str) -> bytes:
        """The file's content, or nothing if it is missing."""
        path = self.root / name
        return path.read_bytes() if path.is_file() else b""

    def holds(self, name: str, content: bytes) -> bool:
        """Does the file say what `content` says, whatever their outputs?"""
        return (self.root / name).is_file() and fingerprint(self.read(name)) == fingerprint(content)

    def is_as_installed(self, name: str, content: bytes | None = None) -> bool:
        """Is this file, or this version of it, one of the course's and unedited?"""
        installed: str | None = self.state()["files"].get(name)
        return installed == fingerprint(self.read(name) if content is None else content)

    def holds_work(self, name: str) -> bool:
        return (self.root / name).is_file() and not self.is_as_installed(name)

    def write(self, name: str, content: bytes) -> str | None:
        """Replace a file. If it held other work, return the name of the backup that now holds that."""
        backup = None if self.holds(name, content) else self.back_up(name)
        replace_file(self.root / name, content)
        return backup

    def back_up(self, name: str) -> str | None:
        """Copy a file to the backups if it holds work, and return the copy's name."""
        return self.keep(name, self.read(name)) if self.holds_work(name) else None

    def keep(self, name: str, content: bytes) -> str:
        """Keep a version of a file, once, as backups/FOLDER/STEM-NUMBER.SUFFIX, and return that name."""
        file = PurePosixPath(BACKUPS, name)
        for number in itertools.count(1):
            backup = str(file.with_name(f"{file.stem}-{number}{file.suffix}"))
            if not (self.root / backup).exists():
                replace_file(self.root / backup, content)
            if self.holds(backup, content):
                break
        return backup

    def backups(self) -> list[str]:
        """The names of the backups, newest first."""
        found = list_files(self.root / BACKUPS, ignore=[".*"])
        names = sorted(found, key=lambda name: found[name].stat().st_mtime_ns, reverse=True)
        return [f"{BACKUPS}/{name}" for name in names]

    def state(self) -> dict[str, Any]:
        """Whether the session is temporary, and the fingerprint with which each file was installed."""
        path = self.root / STATE / "installed.json"
        if not path.exists():
            return {"version": 1, "temporary": False, "files": {}}
        try:
            state = json.loads(path.read_bytes())
            return {key: state[key] for key in ("version", "temporary")} | {"files": dict(state["files"])}
        except (ValueError, KeyError, TypeError):
            raise ContextLabError(
                f"{path} is damaged. Delete it and start again; your work is safe."
            ) from None

    def save_state(self, state: dict[str, Any]) -> None:
        replace_file(self.root / STATE / "installed.json", json.dumps(state, indent=1).encode())
