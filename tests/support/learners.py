"""Doing to a workspace what a learner does in JupyterLab."""

import os
import sys

import nbformat
from IPython.core.interactiveshell import InteractiveShell

from contextgrader.catalog import exercises_of
from contextgrader.commands.check import _check_lab
from contextgrader.selfpaced.workspace import lab_file
from support.notebooks import cells, read


def type_into(workspace, lab, source, cell_id=None, at=None):
    """Save the lab with this text in one cell. By default, `mine` in it is renamed to be the first answer."""
    path = workspace.root / lab_file(lab)
    notebook = read(path)
    cell = (
        next(cell for cell in notebook.cells if cell.id == cell_id)
        if cell_id
        else cells(notebook, "answer")[0]
    )
    cell.source = source.replace("def mine(", f"def {exercises_of(lab)[0].name}(")
    nbformat.write(notebook, path)
    if at:
        os.utime(path, (at, at))


def run_checks(workspace, lab):
    """Run the saved lab's answers and checks, as `contextlab check` does. Say whether all passed."""
    main = sys.modules["__main__"]
    try:
        return _check_lab(workspace.root / lab_file(lab))
    finally:
        InteractiveShell.clear_instance()  # or later tests would seem to run in a notebook
        sys.modules["__main__"] = main  # IPython replaces it, and multiprocessing needs the real one
