"""Imports run one way, and are light."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import contextkeeper
import contextlab
from contextgrader.content import ROOT
from support.imports import ROOTS, our_imports
from support.notebooks import read

NOTEBOOKS = sorted([*ROOT.glob("lessons/*.ipynb"), *ROOT.glob("solutions/labs/*/*.ipynb")])


@pytest.mark.parametrize(
    ("package", "above"),
    [(contextlab, {"contextkeeper", "contextgrader"}), (contextkeeper, {"contextgrader"})],
)
def test_no_package_imports_one_above_it(package, above):
    for path in Path(package.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module]
                )
                assert not {name.split(".")[0] for name in names} & above, path


def loaded_by(program):
    command = [sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_importing_loads_nothing_heavy():
    loaded = loaded_by(
        "from contextlab import *; from contextkeeper import *; from contextgrader import check"
    )
    assert "contextkeeper.manager" in loaded
    heavy = {"anthropic", "tiktoken", "matplotlib", "numpy", "PIL", "ipywidgets", "nbgrader", "torch"}
    assert not heavy & loaded


def test_the_manager_loads_no_sample_picture_or_offline_api():
    loaded = loaded_by("from contextkeeper import AsyncChat, Chat, ClaudeSummarizer, ContextManager")
    assert "contextkeeper.manager" in loaded
    classroom = ("api", "material", "pictures", "recordings", "samples", "simulation", "widgets")
    assert not {f"contextlab.{name}" for name in classroom} & loaded


@pytest.mark.parametrize("root", ROOTS)
def test_public_names_exist(root):
    package = importlib.import_module(root)
    assert package.__all__
    assert [name for name in package.__all__ if not hasattr(package, name)] == []


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_notebooks_import_only_public_names(path):
    for cell in read(path).cells:
        for module, name in our_imports(cell.source) if cell.cell_type == "code" else []:
            assert module in ROOTS, f"import {name} from a root, and list it in that root's __init__.pyi"
            assert name is None or name in importlib.import_module(module).__all__
