"""The sandbox for kernels without Landlock. It wraps a new program, so each notebook starts a Python."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from contextgrader.grading.running.sandbox.visible import readable


def available() -> bool:
    if shutil.which("bwrap") is None:
        return False
    with tempfile.TemporaryDirectory() as folder:
        trial = [*command(Path(folder), hidden=(), shared=()), "/bin/sh", "-c", ""]
        return subprocess.run(trial, capture_output=True, check=False).returncode == 0


def command(folder: Path, *, hidden: Sequence[str], shared: Sequence[str]) -> list[str]:
    """Return the start of a command line that confines the rest of it to `folder`."""
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    words += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
    # Later mounts cover earlier ones, so go from the outside in: a Python kept inside a course still shows.
    mounts = [(path, ["--ro-bind", str(path), str(path)]) for path in readable(shared)]
    for secret in filter(Path.exists, map(Path, hidden)):
        for shown in readable(shared):
            if secret.is_relative_to(shown.resolve()):
                place = shown / secret.relative_to(shown.resolve())
                cover = ["--tmpfs", str(place)] if secret.is_dir() else ["--ro-bind", "/dev/null", str(place)]
                mounts.append((place, cover))
    for _, mount in sorted(mounts, key=lambda pair: len(pair[0].parts)):
        words += mount
    return [*words, "--bind", str(folder), str(folder), "--chdir", str(folder)]
