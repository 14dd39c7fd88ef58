"""Say why a test lost its points, in words that give nothing of a hidden test away."""

import builtins
import re
from dataclasses import dataclass
from typing import Any

from contextgrader.grading.formats.notebooks import Cell
from contextgrader.grading.formats.python import bound_by
from contextgrader.grading.running.jobs import Outcome, Output
from contextgrader.grading.running.session import DIED, OUT_OF_MEMORY, TIMED_OUT
from contextgrader.grading.store.labs import Slot

ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
CELL_LINE = re.compile(r"Cell In\[\d+\], line (\d+)")
CELL_FILE = re.compile(r"\((?:<ipython-input-[\w-]+>|\d+\.py), (?=line)")  # as a syntax error names the cell


@dataclass(frozen=True)
class Reason:
    summary: str  # the same words for everyone who failed this way
    explanation: str


ACCIDENTS = {  # by the name of the error
    TIMED_OUT: Reason(
        "ran out of time", "The cell ran out of time and was stopped. Look for a loop that never ends."
    ),
    DIED: Reason(
        "ended the Python process", "Python itself ended while the cell ran, as os._exit or a crash does."
    ),
    OUT_OF_MEMORY: Reason(
        "ran out of memory", "The cell used more memory, or more processes, than is allowed."
    ),
    "StdinNotImplementedError": Reason(
        "waits for input()", "The code called input(), and nobody can type in grading."
    ),
    "NotImplementedError": Reason("is not written yet", "The answer still raises NotImplementedError."),
}


def unwitnessed(slot: Slot, records: list[dict[str, Any]]) -> bool:
    """Say whether any check that this test makes lacks the real check's record of a pass."""
    passes = [(r.get("exercise"), r.get("part"), r.get("hidden")) for r in records if r.get("passed") is True]
    return not all(
        any((exercise, hidden) == (seen[0], seen[2]) and part in (None, seen[1]) for seen in passes)
        for exercise, part, hidden in slot.checks
    )


def why_name_is_missing(outcome: Outcome, broken: list[tuple[Cell, Output]]) -> Reason | None:
    """If a test wanted a name from a cell that failed, return that cell's error: it is the real one."""
    missing = re.search(r"name '(\w+)' is not defined", outcome.error["evalue"]) if outcome.error else None
    if not missing:
        return None
    for cell, error in reversed(broken):
        defines = re.search(rf"(?m)(?:\b(?:def|class) +|^){missing[1]} *[(=:]", cell.source)
        if (defines or missing[1] in bound_by(cell.source)) and error["ename"] not in ACCIDENTS:
            is_syntax = error["ename"] in ("SyntaxError", "IndentationError", "TabError")
            summary = "has a syntax error" if is_syntax else "needs a cell that failed"
            return Reason(
                summary, f"The cell that defines {missing[1]} did not run:\n{why_cell_failed(error)}"
            )
    return None


def why_test_failed(slot: Slot, outcome: Outcome) -> Reason:
    error = outcome.error
    failed = next((record for record in outcome.records if not record.get("passed")), {})
    if failed.get("message") and not (error and error["ename"] in (TIMED_OUT, DIED)):
        return Reason(str(failed.get("misconception")), str(failed["message"]))
    if error is None:
        return Reason("kept the check from running", "The course's own check recorded no pass for this cell.")
    if error["ename"] in ACCIDENTS:
        return ACCIDENTS[error["ename"]]

    lines, number = slot.source.split("\n"), _line_number(error)
    if slot.visible_lines == len(lines) or (number is not None and number <= slot.visible_lines):
        explanation = why_cell_failed(error)
        if number and number <= len(lines):
            explanation += f"\nat this line of the test: {lines[number - 1].strip()}"
        return Reason(f"fails a visible test with {error['ename']}", explanation)
    # Even the name of a student's own exception class could carry a hidden input out.
    name = error["ename"] if hasattr(builtins, error["ename"]) else "an error"
    if number is None:
        return Reason(f"fails with {name}", f"The tests in this cell failed with {name}.")
    return Reason(
        f"fails a hidden test with {name}",
        f"The visible tests passed, but a hidden one failed with {name}. "
        "Hidden tests try other inputs: check that the answer works beyond the examples.",
    )


def why_cell_failed(error: Output) -> str:
    if error["ename"] in ACCIDENTS:
        return ACCIDENTS[error["ename"]].explanation
    message = CELL_FILE.sub("(", ANSI_COLOUR.sub("", error["evalue"][:1000]))
    return f"{error['ename']}: {message}".removesuffix(": ")


def _line_number(error: Output) -> int | None:
    """Return the line of the test cell that was running: the first frame of the last traceback."""
    text = ANSI_COLOUR.sub("", "\n".join(error["traceback"]))
    found = CELL_LINE.search(text.rpartition("Traceback (most recent call last)")[2])
    return int(found[1]) if found else None
