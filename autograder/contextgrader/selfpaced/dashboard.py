"""The start page's panel: progress, what to do next, and the buttons that move or reset work."""

import html
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from contextgrader.catalog import lab_names
from contextgrader.selfpaced import DOWNLOAD_URL_VARIABLE, bundle
from contextgrader.selfpaced.progress import LabProgress, progress_of
from contextgrader.selfpaced.workspace import Workspace, lab_file
from contextlab.errors import ContextLabError
from contextlab.pictures import Picture, note, stack, table
from contextlab.pictures.base import GREEN, RED

REOPEN = "If that notebook is open, choose File > Reload Notebook from Disk in its tab."


def dashboard() -> "Dashboard | Picture":
    """The panel for the workspace that this notebook is in."""
    if workspace := Workspace.around(Path.cwd()):
        return Dashboard(workspace)
    return note("Run this cell, in a folder made by “contextlab start”, to see your progress here.")


def progress_picture(workspace: Workspace) -> Picture:
    labs = [progress_of(workspace, lab) for lab in lab_names()]
    rows = [(_title(each.lab), _squares(each), _state(each)) for each in labs]
    upcoming = next((each for each in labs if each.next_exercise), None)
    if upcoming is None:
        advice = "Every check in the course passes. Try the manager on a conversation of your own."
    elif upcoming.started:
        advice = f"Next: the exercise {upcoming.next_exercise}, in lab {_title(upcoming.lab)}."
    else:
        advice = f"Next: read lesson {_title(upcoming.lab)}, then open its lab."
    return stack(note(advice, GREEN), table(("unit", "checks", "state"), rows))


def _title(lab: str) -> str:
    return lab.replace("_", " ")


def _squares(lab: LabProgress) -> str:
    return "■" * lab.passed_checks + "□" * (lab.total_checks - lab.passed_checks)


def _state(lab: LabProgress) -> str:
    if not lab.started:
        return "not started"
    return f"{lab.passed_checks} of {lab.total_checks} pass" if lab.next_exercise else "✓ done"


class Dashboard(ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.progress, self.outcome = ipywidgets.HTML(), ipywidgets.HTML()
        self.refresh = ipywidgets.Button(description="Refresh progress")
        self.upload = ipywidgets.FileUpload(
            description="Upload my work", accept=".zip", layout={"width": "auto"}
        )
        self.lab = ipywidgets.Dropdown(
            description="Start afresh", options=[("choose a lab", None), *_options()]
        )
        self.reset = ipywidgets.Button(description="Reset this lab")
        self.refresh.on_click(lambda _: self._act(lambda: ""))
        self.upload.observe(lambda change: self._act(self._restore) if change["new"] else None, names="value")
        self.reset.on_click(lambda _: self._act(self._reset))
        moving = ipywidgets.HBox([self.refresh, *_download_link(), self.upload])
        super().__init__([self.progress, moving, ipywidgets.HBox([self.lab, self.reset]), self.outcome])
        self._act(lambda: "")

    def _act(self, action: Callable[[], str]) -> None:
        try:
            said = action()
            self.outcome.value = note(said)._repr_html_() if said else ""
        except (ContextLabError, OSError) as error:
            self.outcome.value = note(f"✗ {error}", RED)._repr_html_()
        self.progress.value = progress_picture(self.workspace)._repr_html_()

    def _restore(self) -> str:
        report = bundle.restore(self.workspace, bytes(self.upload.value[0]["content"]))
        return "\n".join([*report, REOPEN]) if report else "Everything in that zip is here already."

    def _reset(self) -> str:
        lab, self.lab.value = self.lab.value, None
        if lab is None:
            return "Choose a lab first."
        backup = self.workspace.reset(lab)
        kept = f" Your version is backups/{backup.name}." if backup else ""
        return f"{lab_file(lab)} is the starter again.{kept}\n{REOPEN}"


def _options() -> list[tuple[str, str]]:
    return [(_title(lab), lab) for lab in lab_names()]


def _download_link() -> list[Any]:
    if not (url := os.environ.get(DOWNLOAD_URL_VARIABLE)):
        return []  # this server was not started by `contextlab start`, so the files are on the learner's disk
    look = 'class="jupyter-button" style="display: inline-block; color: var(--jp-ui-font-color1)"'
    return [ipywidgets.HTML(f'<a href="{html.escape(url)}" target="_blank" {look}>Download my work</a>')]
