"""The answer banks in tests/grader/answers: wrong answers that must fail, and right ones that must pass."""

import importlib.util
from pathlib import Path

WRONG = []  # (exercise, function, words that its failure must hold)
RIGHT = []  # (exercise, function)


def wrong(exercise, says):
    return lambda function: WRONG.append((exercise, function, says)) or function


def right(exercise):
    return lambda function: RIGHT.append((exercise, function)) or function


def load():
    for path in sorted((Path(__file__).parents[1] / "grader" / "answers").glob("lab*.py")):
        spec = importlib.util.spec_from_file_location(path.stem, path)
        spec.loader.exec_module(importlib.util.module_from_spec(spec))
