"""`hint`: three nudges an exercise, one at a time."""

import textwrap
from collections import Counter

from contextgrader.catalog import find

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
