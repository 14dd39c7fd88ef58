"""The latest result of each check, kept beside its lab."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from contextgrader.catalog import exercises_of
from contextgrader.records import Record
from contextgrader.selfpaced.workspace import Workspace
from contextkeeper.storage import save_json


@dataclass(frozen=True)
class LabProgress:
    lab: str
    started: bool
    passed_checks: int
    total_checks: int
    next_exercise: str | None  # None once every check passes


def remember(lab: str, record: Record) -> None:
    """Note a visible check's result, if this process is running in a workspace."""
    with suppress(OSError):  # a read-only or deleted folder must not turn a pass into an error
        if not record.hidden and (workspace := Workspace.around(Path.cwd())):
            results, key = _results(workspace, lab), f"{record.exercise}.{record.part}"
            if results.get(key) != record.passed:
                save_json(workspace.progress_path(lab), results | {key: record.passed})


def progress_of(workspace: Workspace, lab: str) -> LabProgress:
    results = _results(workspace, lab)
    checks = [
        (each.name, results.get(f"{each.name}.{part.name}"))
        for each in exercises_of(lab)
        for part in each.parts
    ]
    unfinished = [name for name, passed in checks if not passed]
    return LabProgress(
        lab, bool(results), len(checks) - len(unfinished), len(checks), next(iter(unfinished), None)
    )


def _results(workspace: Workspace, lab: str) -> dict[str, bool]:
    try:
        return dict(json.loads(workspace.progress_path(lab).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}  # running the lab's checks again rebuilds it
