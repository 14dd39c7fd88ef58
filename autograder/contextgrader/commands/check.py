"""`contextlab check`."""

import contextlib
import json
import textwrap
from pathlib import Path
from typing import Any

import click
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from contextgrader.catalog import exercises_of, lab_names
from contextgrader.checking import CheckFailed, check
from contextgrader.grading.formats.notebooks import read_cells
from contextgrader.migration import migrate_imports
from contextgrader.trial import silence
from contextlab.errors import ContextLabError
from contextlab.guard import TimeLimit, TookTooLong

CELL_CPU_SECONDS = 10


@click.command("check")
@click.argument("notebooks", metavar="NOTEBOOK...", nargs=-1, required=True, type=click.Path(path_type=Path))
def command(notebooks: tuple[Path, ...]) -> None:
    """Run the visible checks of your labs. Exits 0 only if all pass. The notebooks are not changed."""
    passed = True
    for path in notebooks:
        try:
            passed &= _check_lab(path)
        except ContextLabError as error:
            click.echo(f"Error: {error}", err=True)
            passed = False
    raise SystemExit(0 if passed else 1)


def _check_lab(path: Path) -> bool:
    lab, cells = _read(path)
    exercises, failures = exercises_of(lab), 0
    with contextlib.chdir(path.parent):
        names = _run(cells)
        for exercise in exercises:
            try:
                if exercise.name not in names:
                    raise CheckFailed(f"✗ {exercise.name} is not defined.")
                check(exercise.name, names[exercise.name])
            except CheckFailed as failure:
                click.echo(textwrap.indent(str(failure), "  ").lstrip())
                failures += 1
    click.echo(f"{path}: {len(exercises) - failures} of {len(exercises)} exercises pass.")
    return not failures


def _read(path: Path) -> tuple[str, dict[int, str]]:
    """Which lab this is, and by their place the cells that may define answers: not its checks or pictures."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ContextLabError(f"cannot read {path}: {error.strerror}") from None
    cells = read_cells(str(path), content)
    match json.loads(content):
        case {"metadata": {"contextlab": {"lab": str(name)}}}:
            pass
        case _:  # some editors drop metadata
            name = path.stem.lower()
    lab = next((lab for lab in lab_names() if lab in name), None)
    if lab is None or path.resolve().parent.name in ("lessons", "lesson"):
        raise ContextLabError(f"{path} is not one of the course's labs")
    return lab, {
        number: migrate_imports(cell.source)
        for number, cell in enumerate(cells, 1)
        if cell.kind == "code" and "demo" not in cell.tags and not (cell.grade_id or "").startswith("check-")
    }


def _run(cells: dict[int, str]) -> dict[str, Any]:
    """Run the cells as Jupyter would, going on after one that fails, and return what they define."""
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.reset()
    for number, source in cells.items():
        with silence(), TimeLimit(CELL_CPU_SECONDS):
            result = shell.run_cell(source, store_history=True)
        error = result.error_before_exec or result.error_in_exec
        if isinstance(error, TookTooLong):
            click.echo(f"Cell {number} was stopped after {CELL_CPU_SECONDS} seconds.")
        elif error and not isinstance(error, CheckFailed):
            click.echo(f"Cell {number} raised {type(error).__name__}: {error}")
    return dict(shell.user_ns)
