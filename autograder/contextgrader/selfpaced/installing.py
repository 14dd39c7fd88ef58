"""Fill a workspace with this release's course, and bring what the learner saved earlier up to date."""

import json
import os
from contextlib import suppress

from contextgrader import content
from contextgrader.catalog import lab_names
from contextgrader.selfpaced.progress import open_logbook
from contextgrader.selfpaced.workspace import (
    BACKUPS,
    START_PAGE,
    Workspace,
    fingerprint,
    lab_file,
    lesson_file,
)
from contextlab.widgets.explorer import WIDGET_VIEW

SAVE_REMINDER = (
    "> **This session is temporary.** Binder deletes it, with your answers, after about ten idle minutes. "
    f"Before you stop, choose **Download my work** on [the start page](../../{START_PAGE})."
)


def install(workspace: Workspace, *, temporary: bool = False) -> tuple[list[str], list[str]]:
    """Add missing files and update unedited ones. Return those written, and those kept though old."""
    state = workspace.state()
    state["temporary"] = temporary
    written, outdated = [], []
    for name, new in release(temporary).items():
        newest, installed = fingerprint(new), state["files"].get(name)
        found = fingerprint(workspace.read(name)) if (workspace.root / name).exists() else None
        lost_its_panel = name == START_PAGE and b"contextlab-panel" not in workspace.read(name)
        if found is None or found == installed != newest or lost_its_panel:
            workspace.write(name, new)
            written.append(name)
        elif found != newest:
            outdated += [name] if installed != newest else []
            continue
        state["files"][name] = newest
    workspace.save_state(state)
    return written, outdated


def release(temporary: bool) -> dict[str, bytes]:
    """This release's files, by their place in a workspace."""
    files = {START_PAGE: content.START_PAGE.read_bytes()}
    for unit in content.units():
        files[lesson_file(unit.name)] = unit.lesson_to_run()
        files[lab_file(unit.name)] = starter(unit.name, temporary)
    return files | {name: path.read_bytes() for name, path in content.companions().items()}


def starter(lab: str, temporary: bool) -> bytes:
    notebook = json.loads(content.Unit(lab).starter.read_bytes())
    if temporary:
        reminder = {"cell_type": "markdown", "id": "save-reminder", "metadata": {}, "source": SAVE_REMINDER}
        notebook["cells"].insert(1, reminder)
    return content.notebook_bytes(notebook)


def upgrade(workspace: Workspace) -> dict[str, bytes]:
    """Make what an earlier release saved work with this one. Return each changed notebook as it was."""
    for lab in lab_names():
        with open_logbook(workspace, lab):  # saves it in today's format, before the lab can change
            pass
    changed = {}
    for name, path in workspace.files().items():
        if name.endswith(".ipynb") and not name.startswith(f"{BACKUPS}/"):
            old, times = path.read_bytes(), path.stat()
            if (new := upgraded(name, old)) != old:
                workspace.write(name, new)
                os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))  # an upload compares these
                changed[name] = old
    return changed


def upgraded(name: str, saved: bytes) -> bytes:
    """A notebook with today's import paths, and no dead widget in front of its still picture."""
    if not name.endswith(".ipynb"):
        return saved
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):  # damaged: leave it alone
        notebook = json.loads(saved)
        content.migrate_cells(notebook)
        for cell in notebook["cells"]:
            for output in cell.get("outputs", []):
                if "text/html" in output.get("data", {}):
                    output["data"].pop(WIDGET_VIEW, None)
        if notebook != json.loads(saved):
            return content.notebook_bytes(notebook)
    return saved
