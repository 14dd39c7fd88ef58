"""Find exercises by name, or by lab."""

import difflib
import functools
import hashlib
import importlib
import importlib.util
import pkgutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import contextkeeper
import contextlab
from contextgrader import labs
from contextgrader.exercise import Exercise, Misconception
from contextgrader.misconceptions.tables import listed
from contextlab.errors import ContextLabError


def lab_names() -> list[str]:
    """Such as "03_pruning", whose checks are in `contextgrader.labs.lab03_pruning`."""
    modules = (module.name for module in pkgutil.iter_modules(labs.__path__))
    return [name.removeprefix("lab") for name in modules if name.startswith("lab")]


def exercises_of(lab: str) -> tuple[Exercise, ...]:
    exercises: tuple[Exercise, ...] = importlib.import_module(f"{labs.__name__}.lab{lab}").EXERCISES
    return exercises


def all_exercises() -> Iterator[tuple[str, Exercise]]:
    """Each exercise with its lab, in course order. A lab's module is imported when its turn comes."""
    return ((lab, exercise) for lab in lab_names() for exercise in exercises_of(lab))


@functools.cache
def find(name: str) -> tuple[str, Exercise]:
    """The exercise of this name, and its lab."""
    for lab, exercise in all_exercises():
        if exercise.name == name:
            return lab, exercise
    close = difflib.get_close_matches(str(name), [exercise.name for _, exercise in all_exercises()], n=1)
    advice = f"did you mean {close[0]!r}?" if close else "give the function's name, in quotes."
    raise ContextLabError(f"There is no exercise called {name!r}; {advice}")


@functools.cache
def misconceptions_of(name: str) -> tuple[Misconception, ...]:
    """The usual mistakes in this exercise: those in `contextgrader.misconceptions`, then its judges' own."""
    lab, exercise = find(name)
    module = f"contextgrader.misconceptions.lab{lab}"
    usual = importlib.import_module(module).USUAL if importlib.util.find_spec(module) else {}
    return *listed(usual, name), *exercise.misconceptions


def checks_version(lab: str) -> str:
    """A digest of whatever can decide this lab's marks.

    That is its own checks and those that labs share, but also the library and the course's material,
    whose helpers, constants and texts both the checks and the answers use.
    """
    grader = Path(__file__).parent
    files = [grader / name for name in ("checking.py", "trial.py", "answer.py", "shapes.py")]
    for path in sorted((grader / "labs").rglob("*.py")):
        module = path.relative_to(grader / "labs").parts[0]
        if not module.startswith("lab") or module.startswith(f"lab{lab}"):
            files.append(path)
    if lab.endswith("capstone"):
        files += (grader / "capstone").glob("*.py")  # it plays the weeks, and scores them
    return _digest(files, _library_version())


@functools.cache
def _library_version() -> str:
    paths = (path for package in (contextlab, contextkeeper) for path in Path(package.__path__[0]).rglob("*"))
    return _digest(path for path in paths if path.suffix in (".py", ".toml", ".txt", ".md", ".npz", ".gz"))


def _digest(files: Iterable[Path], start: str = "") -> str:
    """The same on every system, whatever order it lists files in and however it ends their lines."""
    contents = sorted(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(b"".join([start.encode(), *contents])).hexdigest()[:12]
