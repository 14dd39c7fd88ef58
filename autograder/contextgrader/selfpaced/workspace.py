"""A learner's folder: fill it, update it, and never lose what they wrote in it."""

import hashlib
import itertools
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contextgrader import content
from contextgrader.folders import replace_file
from contextlab.errors import ContextLabError

STATE = ".contextlab"
START_PAGE = f"lessons/{content.START_PAGE.name}"
SAVE_REMINDER = (
    "> **This session is temporary.** Binder deletes it, with your answers, after about ten idle minutes. "
    "Before you stop, save this notebook and choose **Download my work** on "
    f"[the start page](../../{START_PAGE})."
)


def lab_file(lab: str) -> str:
    return f"labs/{lab}/{lab}.ipynb"


def fingerprint(notebook: bytes) -> str | None:
    """A digest of what the cells say. Running a notebook changes its file, but is not an edit."""
    try:
        cells = json.loads(notebook)["cells"]
        sources = [text for cell in cells if (text := "".join(cell["source"]))]
    except (ValueError, KeyError, TypeError):
        return None
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Workspace | None":
        """The workspace that has `folder` as its root, its lessons or one of its labs."""
        root = folder.parents[1] if folder.parent.name == "labs" else folder
        root = root.parent if root.name == "lessons" else root
        return cls(root) if (root / STATE / "installed.json").is_file() else None

    def install(self, *, temporary: bool = False) -> tuple[list[str], list[str]]:
        """Add missing notebooks and update unedited ones. Return those written, and those kept though old."""
        state = self._state()
        state["temporary"] = temporary
        written, outdated = [], []
        for name, notebook in _release(temporary).items():
            path, newest = self.root / name, fingerprint(notebook)
            found = fingerprint(path.read_bytes()) if path.exists() else None
            installed = state["files"].get(name)
            if not path.exists() or (found is not None and found == installed != newest):
                replace_file(path, notebook)
                written.append(name)
            elif found != newest:
                outdated += [name] if installed != newest else []
                continue
            state["files"][name] = newest
        self._save(state)
        return written, outdated

    def untouched(self, name: str) -> bool:
        """Is this one of the course's notebooks, with its cells as they were installed?"""
        installed = self._state()["files"].get(name)
        return installed is not None and installed == fingerprint((self.root / name).read_bytes())

    def reset(self, lab: str) -> Path | None:
        """Put a lab's starter back. Return where the learner's version went, if there was one."""
        state, name = self._state(), lab_file(lab)
        path, starter = self.root / name, _release(state["temporary"])[name]
        backup = Path(shutil.copy2(path, self.backup_path(name))) if path.exists() else None
        replace_file(path, starter)
        self.progress_path(lab).unlink(missing_ok=True)
        state["files"][name] = fingerprint(starter)
        self._save(state)
        return backup

    def backup_path(self, name: str) -> Path:
        """A free place in backups/ for a version of this file."""
        folder, file = self.root / "backups", Path(name)
        folder.mkdir(exist_ok=True)
        paths = (folder / f"{file.stem}-{number}{file.suffix}" for number in itertools.count(1))
        return next(path for path in paths if not path.exists())

    def progress_path(self, lab: str) -> Path:
        return self.root / "labs" / lab / ".progress.json"

    def _state(self) -> dict[str, Any]:
        path = self.root / STATE / "installed.json"
        if not path.exists():
            return {"version": 1, "temporary": False, "files": {}}
        try:
            state = json.loads(path.read_bytes())
            return {
                "version": state["version"],
                "temporary": state["temporary"],
                "files": dict(state["files"]),
            }
        except (ValueError, KeyError, TypeError):
            raise ContextLabError(
                f"{path} is damaged. Delete it and start again; your work is safe."
            ) from None

    def _save(self, state: dict[str, Any]) -> None:
        replace_file(self.root / STATE / "installed.json", json.dumps(state, indent=1).encode())


def _release(temporary: bool) -> dict[str, bytes]:
    """This release's notebooks, by their place in a workspace."""
    files = {START_PAGE: content.START_PAGE.read_bytes()}
    for unit in content.units():
        files[f"lessons/{unit.lesson.name}"] = unit.lesson.read_bytes()
        starter = unit.starter.read_bytes()
        files[lab_file(unit.name)] = _with_reminder(starter) if temporary else starter
    return files


def _with_reminder(starter: bytes) -> bytes:
    notebook = json.loads(starter)
    reminder = {"cell_type": "markdown", "id": "save-reminder", "metadata": {}, "source": SAVE_REMINDER}
    notebook["cells"].insert(1, reminder)
    return json.dumps(notebook, indent=1).encode()
