"""Notebooks saved with 0.1.0 find everything that they import.

If one of these fails after you moved or renamed something, add a line to contextgrader/migration.toml.
What an old notebook uses cannot be deleted: learners and courses still hold that notebook.
"""

import ast
import io
import json
import subprocess
import sys
import tarfile
from types import ModuleType

import pytest

from contextgrader.content import ROOT
from contextgrader.migration import migrate_imports
from support.imports import ROOTS, nodes, our_imports

RELEASE = "a7c9d6c"


@pytest.fixture(scope="module")
def released():
    """The notebooks and modules of 0.1.0, by path."""
    command = ["git", "archive", RELEASE, "lessons", "solutions", "starter"]
    try:
        archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs a checkout with its history")
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        wanted = [name for name in tar.getnames() if name.endswith((".ipynb", ".py"))]
        return {name: tar.extractfile(name).read().decode() for name in wanted}


def imported_by(source):
    names = {}
    for node in nodes(source):
        if isinstance(node, ast.Import | ast.ImportFrom):
            exec(ast.unparse(node), names)
    return names


def bound_by(source):
    return {node.asname or node.name for node in nodes(source) if isinstance(node, ast.alias)}


def test_every_released_notebook_finds_its_names(released):
    notebooks = {path: json.loads(text) for path, text in released.items() if path.endswith(".ipynb")}
    assert len(notebooks) == 1 + 3 * 12
    for path, notebook in notebooks.items():
        names = {}
        for old in ("".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"):
            new = migrate_imports(old)
            assert migrate_imports(new) == new, path
            assert bound_by(new) == bound_by(old), path
            assert {module for module, _ in our_imports(new)} <= set(ROOTS), path
            names |= imported_by(new)
            for node in nodes(new):  # such as patients.NOW
                if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                    module = names.get(node.value.id)
                    assert not isinstance(module, ModuleType) or hasattr(module, node.attr), path


def test_every_released_module_of_the_library_can_be_imported(released):
    paths = [path for path in released if path.startswith("solutions/contextkeeper/")]
    assert len(paths) > 54
    paths.remove("solutions/contextkeeper/bert.py")  # gone, and no doc or notebook ever named it
    for path in paths:
        module = ".".join(path.removesuffix(".py").split("/")[1:]).removesuffix(".__init__")
        exec(migrate_imports(f"import {module} as found"), {})


def test_every_name_of_the_released_root_can_be_imported(released):
    for _, name in our_imports(released["solutions/contextkeeper/__init__.py"]):
        exec(migrate_imports(f"from contextkeeper import {name}"), {})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "from contextkeeper.cuts import safe_cut  # mine",
            "from contextkeeper.pruning import safe_cut  # mine",
        ),
        ("from contextkeeper.cuts import *\r\nx = 1", "from contextkeeper.pruning import *\r\nx = 1"),
        (
            "from contextkeeper.cuts import \\\n  safe_cut as c",
            "from contextkeeper.pruning import safe_cut as c",
        ),
        ("from contextkeeper import cuts", "from contextkeeper import pruning as cuts"),
        ("import os, contextkeeper.cuts as c", "import os, contextkeeper.pruning as c"),
        (
            "def f(:\n    from contextkeeper.shrinking import (\n  Step,  # (a)\n  shrink_to_fit,\n)",
            "def f(:\n    from contextkeeper import Step\n"
            "    from contextkeeper.pruning import shrink_to_fit",
        ),
        (
            "if x: from contextlab.material.lockers import QUESTIONS, MINE; y = 1",
            "if x: from contextlab.material import WIKI_QUESTIONS as QUESTIONS; "
            "from contextlab.material.lockers import MINE; y = 1",
        ),
    ],
)
def test_imports_as_a_learner_might_type_them(old, new):
    assert migrate_imports(old) == new


def test_an_old_dotted_path_still_leads_to_its_function():
    program = "import contextkeeper.cuts\nprint(contextkeeper.cuts.safe_cut([], 0))"
    assert subprocess.check_output([sys.executable, "-c", migrate_imports(program)], text=True) == "0\n"


@pytest.mark.parametrize(
    "source",
    [
        "from contextkeeper import (\n    claims,  # a function\n    stitch,\n)",
        "from contextkeeper.retrieval import Retriever",
        "from . import cuts",
        "import  os ,re",
        "from contextkeeper.cuts import",
        "# from contextkeeper.cuts import safe_cut",
    ],
)
def test_what_needs_no_change_is_left_as_it_was_typed(source):
    assert migrate_imports(source) == source
