"""Imports run one way, and are light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import contextgrader
import contextkeeper
import contextlab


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


def test_importing_loads_nothing_heavy():
    program = "import sys, contextlab, contextkeeper, contextgrader; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "contextkeeper.manager" in loaded
    assert not {"anthropic", "tiktoken", "matplotlib", "numpy", "PIL", "ipywidgets", "nbgrader"} & set(loaded)


@pytest.mark.parametrize("package", [contextlab, contextkeeper, contextgrader])
def test_public_names_exist(package):
    assert package.__all__
    assert [name for name in package.__all__ if not hasattr(package, name)] == []
