"""Make nbgrader's own commands and Formgrader's buttons safe in a course of ours.

A course's settings name these classes as exporters, because nbgrader makes the exporter before it deletes or
runs anything. Its hooks come after the deleting, and it ignores their errors.
Those settings hold this module's path, so it must not move.
"""

import functools
import shutil
import tempfile
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbformat import NotebookNode
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import BaseConverter, NbGraderException
from nbgrader.preprocessors import ClearHiddenTests


class Autograding(NotebookExporter):
    def __init__(self, parent: BaseConverter, **options: Any) -> None:
        _refuse_button(parent, "This button would run students' code with all of your own access.")
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]


class Feedback(HTMLExporter):
    def __init__(self, parent: BaseConverter, **options: Any) -> None:
        _refuse_button(parent, "This button would replace the feedback pages, which are already written.")
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]

    def from_notebook_node(self, nb: NotebookNode, *arguments: Any, **options: Any) -> Any:
        """Leave out what hidden tests printed: a traceback quotes the test."""
        mark = ClearHiddenTests(config=self.config).begin_test_delimeter
        for cell in nb.cells:
            if cell.cell_type == "code" and mark in cell.source:
                failed = {"ename": "Failed", "evalue": "", "traceback": ["A test in this cell failed."]}
                errors = [output for output in cell.outputs if output.output_type == "error"]
                cell.outputs = [NotebookNode(output_type="error", **failed)] if errors else []
        return super().from_notebook_node(nb, *arguments, **options)


class Releasing(NotebookExporter):
    def __init__(self, parent: BaseConverter, **options: Any) -> None:
        parent.convert_notebooks = functools.partial(_keep_release_on_failure, parent)
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]


def _refuse_button(converter: BaseConverter, why: str) -> None:
    if isinstance(converter.parent, NbGraderAPI):  # as Formgrader calls it
        message = f'{why} Run `contextlab grade --course "{converter.coursedir.root}"` instead.'
        converter.log.error(message)
        raise NbGraderException(message)


def _keep_release_on_failure(converter: BaseConverter) -> None:
    """nbgrader deletes the old release first, and then whatever it made of the new."""
    layout = converter.coursedir
    names = [Path(source).name for source in converter.assignments]
    releases = [Path(layout.format_path(layout.release_directory, ".", name)) for name in names]
    with tempfile.TemporaryDirectory() as backup:
        kept = {path: shutil.copytree(path, Path(backup, path.name)) for path in releases if path.exists()}
        try:
            type(converter).convert_notebooks(converter)
        except BaseException:
            for path, copy in kept.items():
                if not path.exists():
                    shutil.copytree(copy, path)
                    converter.log.warning("The earlier %s is put back.", path)
            raise
