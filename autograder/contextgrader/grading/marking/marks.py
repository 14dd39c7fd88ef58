"""From a mended notebook to the steps that are run, and from their outcomes to marks."""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import determine_grade

from contextgrader.grading.formats.notebooks import Cell
from contextgrader.grading.marking.reasons import (
    Reason,
    unwitnessed,
    why_cell_failed,
    why_name_is_missing,
    why_test_failed,
)
from contextgrader.grading.mending.placed import Placed
from contextgrader.grading.mending.tracked_cells import Mended
from contextgrader.grading.running.jobs import Outcome, Output, Run, Step
from contextgrader.grading.running.outputs import error_output
from contextgrader.grading.store.labs import Master, Slot
from contextgrader.grading.store.results import Item

MAX_SHOWN_CHARACTERS = 20_000
WITHHELD = "[withheld]"
NOT_IN_NOTEBOOK = (
    "This exercise is not in the notebook, which may be an earlier release. It is marked by hand."
)


def steps_of(notebook: Mended) -> list[Step]:
    steps, master = [], notebook.master
    for item in (item for item in notebook.cells if item.runs):
        slot, source = item.slot, item.cell.source
        is_demo = source.strip() in master.demos and not (slot and slot.points is not None)
        steps.append(Step(master.to_run(source), item.is_test, bool(slot and slot.checks), demo=is_demo))
    return steps


def outcomes_of(notebook: Mended, run: Run) -> dict[Placed, Outcome]:
    """Return the outcome of each cell that ran."""
    pairs = zip(
        (item for item in notebook.cells if item.runs), run.outcomes[notebook.master.name], strict=True
    )
    return {item: outcome for item, outcome in pairs if outcome is not None}


def graded_notebook(notebook: Mended, outcomes: dict[Placed, Outcome]) -> NotebookNode:
    """Return the notebook as stock nbgrader stores it, for Formgrader and `generate_feedback` to read."""
    counts = {item: count for count, item in enumerate(outcomes, start=1)}
    stored, ids = [], set()
    for item in notebook.cells:
        cell, slot = item.cell, item.slot
        usable = cell.id and cell.id not in ids and re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", cell.id)
        node: dict[str, Any] = {
            "cell_type": cell.kind,
            "id": cell.id if usable else uuid.uuid4().hex[:8],
            "metadata": {"nbgrader": _nbgrader_metadata(slot)} if slot else {},
            "source": cell.source,
        }
        ids.add(node["id"])
        if cell.kind == "code":
            node["execution_count"] = counts.get(item)
            node["outputs"] = _stored_outputs(item, outcomes[item], counts[item]) if item in outcomes else []
        elif cell.attachments:
            node["attachments"] = cell.attachments
        stored.append(node)
    whole = {"cells": stored, "metadata": notebook.master.metadata, "nbformat": 4, "nbformat_minor": 5}
    return nbformat.from_dict(whole)  # type: ignore[no-any-return]


def mark(notebook: Mended, outcomes: dict[Placed, Outcome]) -> Iterator[Item]:
    """Yield an item for every test, answer and task, and for any other cell that failed."""
    lacks_answer = False
    broken: list[tuple[Cell, Output]] = []
    for item in notebook.cells:
        slot, outcome = item.slot, outcomes.get(item)
        error = outcome.error if outcome else None
        shown = Item(
            notebook.master.name,
            slot.grade_id if slot else None,
            (slot.released if slot and slot.locked else item.cell).source[:MAX_SHOWN_CHARACTERS],
            explanation=why_cell_failed(error) if error else "",
        )
        if slot and slot.is_test:
            marked = _mark_test(shown, slot, outcome or Outcome([]), broken)
            if lacks_answer and not item.found and marked.auto_score == 0:
                marked = replace(marked, auto_score=None, explanation=NOT_IN_NOTEBOOK, misconception="")
            yield marked
        elif slot and slot.is_answer:
            lacks_answer = not item.found
            answered = not item.cell.says(slot.released.source)
            # An answer whose cell is gone may be elsewhere in the notebook, so a person should look.
            is_blank = slot.points is not None and item.found and not answered
            yield replace(shown, answered=answered, auto_score=0.0 if is_blank else None)
        elif (slot and slot.is_task) or error:
            yield shown
        if error and not item.is_test:
            broken.append((item.cell, error))


def not_handed_in(master: Master) -> Iterator[Item]:
    for slot in master.slots.values():
        if slot.points is not None:
            reason = f"{master.file_name} was not handed in."
            yield Item(master.name, slot.grade_id, "", auto_score=0.0, answered=False, explanation=reason)


def withhold(item: Item, secrets: Sequence[str]) -> Item:
    """Blank out secrets that a student's code put into an error message."""
    explanation, misconception = item.explanation, item.misconception
    for secret in secrets:
        explanation, misconception = (text.replace(secret, WITHHELD) for text in (explanation, misconception))
    return replace(item, explanation=explanation, misconception=misconception)


def _mark_test(item: Item, slot: Slot, outcome: Outcome, broken: list[tuple[Cell, Output]]) -> Item:
    item = replace(item, exercise=slot.checks[0][0] if slot.checks else slot.grade_id)
    score: float | None
    if outcome.error or unwitnessed(slot, outcome.records):
        score, reason = 0.0, why_name_is_missing(outcome, broken) or why_test_failed(slot, outcome)
    else:
        # nbgrader gives 0 for anything on stderr. That is kept only for a test that writes there on purpose.
        on_purpose = "stderr" in slot.source
        outputs = [o for o in outcome.outputs if on_purpose or o["output_type"] != "stream"]
        cell = {"cell_type": "code", "metadata": {"nbgrader": _nbgrader_metadata(slot)}, "outputs": outputs}
        try:
            score, _ = determine_grade(nbformat.from_dict(cell))
        except (ValueError, KeyError, TypeError):
            explanation = "The test ended in a value that is not a possible score, so it is marked by hand."
            return replace(item, explanation=explanation)
        if score == slot.points:
            return replace(item, auto_score=score)
        reason = Reason("earns partial credit", f"The test itself awarded {score:g} of its points.")
    return replace(item, auto_score=score, explanation=reason.explanation, misconception=reason.summary)


def _stored_outputs(item: Placed, outcome: Outcome, count: int) -> list[dict[str, Any]]:
    outputs = [
        output | {"execution_count": count} if output["output_type"] == "execute_result" else output
        for output in outcome.outputs
    ]
    if item.slot and not outcome.error and unwitnessed(item.slot, outcome.records):
        outputs.append(error_output("CheckNotRun", why_test_failed(item.slot, outcome).explanation))
    return outputs


def _nbgrader_metadata(slot: Slot) -> dict[str, Any]:
    return {
        "cell_type": slot.released.kind,
        "checksum": slot.checksum,
        "grade": slot.points is not None and not slot.is_task,
        "grade_id": slot.grade_id,
        "locked": slot.locked,
        "schema_version": 3,
        "solution": slot.is_answer,
        "task": slot.is_task,
    } | ({} if slot.points is None else {"points": slot.points})
