"""Find exercises by name, or by lab."""

import difflib
import functools
import hashlib
import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path

from contextgrader import labs
from contextgrader.exercise import Exercise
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


def checks_version(lab: str) -> str:
    """A digest of the code that decides this lab's marks: its own checks, and what all checks share."""
    package = Path(__file__).parent
    files = [package / name for name in ("checking.py", "answer.py")]
    for path in sorted((package / "labs").rglob("*.py")):
        module = path.relative_to(package / "labs").parts[0]
        if not module.startswith("lab") or module.startswith(f"lab{lab}"):
            files.append(path)
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
