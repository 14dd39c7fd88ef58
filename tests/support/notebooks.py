"""Reading and running the course's notebooks inside a test."""

import ast
import functools

import nbformat
import pytest

from contextgrader.content import units

each_unit = pytest.mark.parametrize("unit", units(), ids=lambda unit: unit.name)


def read(path):
    return nbformat.read(path, as_version=4)


def role(cell):
    """One of "answer", "check", "written", "demo", "code" and "markdown"."""
    grading = cell.metadata.get("nbgrader", {})
    if grading.get("solution"):
        return "answer" if cell.cell_type == "code" else "written"
    if grading.get("grade"):
        return "check"
    return "demo" if "demo" in cell.metadata.get("tags", []) else cell.cell_type


def cells(notebook, *roles):
    return [cell for cell in notebook.cells if role(cell) in roles]


@functools.cache
def namespace_of(path):
    """What a lab defines, without its checks and pictures."""
    names = {"__name__": "__main__"}
    for cell in cells(read(path), "code", "answer"):
        exec(compile(cell.source, cell.id, "exec", dont_inherit=True), names)
    return names


def with_bodies(starter, statement):
    """The starter with each TODO filled by `statement`, in which {first} is the function's first argument."""
    notebook = read(starter)
    for cell in cells(notebook, "answer"):
        function = next(
            node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.FunctionDef)
        )
        names = [argument.arg for argument in function.args.args]
        first = (
            "messages" if "messages" in names else "self.messages" if "self" in names else [*names, "None"][0]
        )
        cell.source = cell.source.replace("raise NotImplementedError()", statement.format(first=first))
    return notebook
