"""The start page's panel: progress, what to do next, and the buttons that move, reset or restore work.

The page's saved output is the empty panel. In the browser, labextensions/contextlab/extension.js fills it
with `regions` and makes its buttons work, so it needs no kernel.
"""

import functools
import time
from pathlib import Path
from typing import Any

import jinja2

from contextgrader.catalog import lab_names
from contextgrader.selfpaced import bundle
from contextgrader.selfpaced.progress import LabProgress, progress_of
from contextgrader.selfpaced.workspace import Workspace, lab_file, lab_in, lesson_file, original_of
from contextlab.pictures import Picture
from contextlab.pictures.base import BLUE, GREEN, GREY, tint


def dashboard() -> Picture:
    """The panel. Where its extension is missing, it shows the progress as it was when this ran."""
    workspace = Workspace.around(Path.cwd())
    snapshot = regions(workspace) if workspace else {}
    html = _macros().panel(snapshot.get("next"), snapshot.get("labs"))
    return Picture(str(html), "Your progress, and buttons that download, upload, reset and restore work.")


def regions(workspace: Workspace) -> dict[str, str]:
    """The HTML of each part of the panel."""
    labs = [progress_of(workspace, lab) for lab in lab_names()]
    resettable = {lab for lab in lab_names() if not workspace.is_as_installed(lab_file(lab))}
    backups = [_describe_backup(workspace, backup) for backup in workspace.backups()]
    macros = _macros()
    return {
        "next": macros.next(_lab_in_hand(workspace, labs)),
        "buttons": macros.buttons(bundle.MAX_BYTES, bundle.TOO_LARGE),
        "labs": macros.labs(labs, resettable),
        "backups": macros.backups(backups),
    }


def _lab_in_hand(workspace: Workspace, labs: list[LabProgress]) -> LabProgress | None:
    """The first unfinished lab, counting from the one that was worked on last: units may be skipped."""
    started = [each for each in labs if each.answers_written]
    latest = max(
        started, key=lambda each: (workspace.root / lab_file(each.lab)).stat().st_mtime, default=labs[0]
    )
    place = labs.index(latest)
    return next((each for each in labs[place:] + labs[:place] if each.next_exercise), None)


def _describe_backup(workspace: Workspace, backup: str) -> dict[str, object]:
    content = workspace.read(backup)
    lab = lab_in(original_of(backup, content))
    return {
        "name": backup,
        "age": _age(time.time() - (workspace.root / backup).stat().st_mtime),
        "progress": lab and progress_of(workspace, lab, content),
    }


def _age(seconds: float) -> str:
    """Not a time of day, since the server's time zone need not be the learner's."""
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "just now"


@functools.cache
def _macros() -> Any:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    names = {"lab_file": lab_file, "lesson_file": lesson_file, "tint": tint}
    return templates.get_template("panel.html").make_module(
        names | {"BLUE": BLUE, "GREEN": GREEN, "GREY": GREY}
    )
