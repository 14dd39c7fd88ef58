"""The wheel holds the whole course, and its commands work with no checkout in sight."""

import os
import subprocess
import sys
import zipfile

from contextgrader.content import ROOT, units


def test_commands_work_from_the_wheel(tmp_path):
    def python(*arguments, **options):
        return subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", **options)

    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    installed = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site), "PYTHONUTF8": "1"}}
    where = python("-c", "from contextgrader.content import ROOT; print(ROOT)", **installed)
    assert where.stdout.strip() == str(site / "contextgrader" / "notebooks")

    python("-m", "contextgrader", "start", "mine", "--binder", check=True, **installed)
    assert len(list(tmp_path.glob("mine/**/*.ipynb"))) == 1 + 2 * len(units())
    python("-m", "contextgrader", "course", "class", "--units", "03", check=True, **installed)
    python(
        "-m", "contextgrader", "check", "class/source/03_pruning/03_pruning.ipynb", check=True, **installed
    )
    assert "needs a checkout" in python("-m", "contextgrader", "build", **installed).stderr
