"""`hint` gives three nudges, one at a time. After them, `solution` shows a self-paced learner the answer."""

import json
import textwrap
from collections import Counter
from pathlib import Path

from contextgrader.catalog import find
from contextgrader.content import Unit
from contextgrader.selfpaced.workspace import Workspace

RUNGS = ("the concept", "the approach", "the steps")
HINTS_TAKEN: Counter[str] = Counter()


def hint(name: str) -> None:
    """Show one more hint for an exercise, after those already taken."""
    _, exercise = find(name)
    HINTS_TAKEN[name] = min(HINTS_TAKEN[name] + 1, len(RUNGS))
    for number, (rung, text) in enumerate(zip(RUNGS[: HINTS_TAKEN[name]], exercise.hints, strict=False), 1):
        print(textwrap.fill(f"Hint {number} of {len(RUNGS)}, {rung}: {text}", 100), end="\n\n")
    if HINTS_TAKEN[name] < len(RUNGS):
        print("Run this again for the next one.")
    elif Workspace.around(Path.cwd()):
        print(f'Still stuck? Run: from contextgrader import solution; solution("{name}")')


def solution(name: str) -> None:
    """Show one exercise's worked solution and why it is right. It is off in an instructor's course."""
    lab, exercise = find(name)
    if not Workspace.around(Path.cwd()):
        print("Worked solutions are shown only in a self-paced folder, made by `contextlab start`.")
    elif HINTS_TAKEN[name] < len(RUNGS):
        print(f'Try the hints first: run hint("{name}"). You have seen {HINTS_TAKEN[name]} of {len(RUNGS)}.')
    else:
        cell = next(cell for cell in json.loads(Unit(lab).source.read_bytes())["cells"] if cell["id"] == name)
        print("".join(line for line in cell["source"] if not line.lstrip().startswith("### ")))
        print(textwrap.fill(f"Why it is right: {exercise.why}", 100))
