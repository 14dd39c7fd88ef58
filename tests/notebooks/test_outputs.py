"""nbval reruns each notebook and compares what it shows with what is saved."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from contextgrader.content import ROOT

NOTEBOOKS = sorted([*ROOT.glob("lessons/*.ipynb"), *ROOT.glob("solutions/labs/*/*.ipynb")])
SANITISE = Path(__file__).with_name("sanitise.cfg")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: f"{path.relative_to(ROOT).parts[0]}-{path.stem}")
def test_outputs_are_as_saved(path, tmp_path):
    shutil.copy(path, tmp_path)  # some notebooks write files
    command = ["pytest", "-q", "--nbval", "--nbval-sanitize-with", SANITISE, "--nbval-cell-timeout", "120"]
    done = subprocess.run(
        [sys.executable, "-m", *command, path.name], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout[-6000:]
