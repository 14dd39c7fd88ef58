"""Find the text that a student wrote near a written question, so that the marker sees all of it."""

import ast
import dataclasses
import itertools
from collections.abc import Iterable

from contextgrader.grading.formats.python import is_text, statements
from contextgrader.grading.mending.placed import Placed
from contextgrader.grading.store.labs import Master

FROM_A_NEW_CELL = "*From a cell added nearby:*"
FROM_A_GIVEN_CELL = "*From a nearby cell that differs from the released one:*"


def gather_written_answers(placed: list[Placed], master: Master) -> list[str]:
    """Add such text to each written answer, and return the questions that gained some."""
    gained, before = [], list(placed)
    given = {line.strip() for cell in master.cells for line in cell.source.splitlines()}
    for index, item in enumerate(before):
        slot = item.slot
        if not (slot and slot.is_answer and slot.points is not None and slot.released.kind == "markdown"):
            continue
        answer = [] if item.cell.says(slot.released.source) else [item.cell.source]
        new, edited = [], []
        nearby = _near(before[:index][::-1], master)[::-1] + _near(before[index + 1 :], master)
        for cell in (each.cell for each in nearby):
            original = next((x.source.strip() for x in master.cells if x.id and x.id == cell.id), "")
            lines = (cell.source.replace(original, "") if original else cell.source).splitlines()
            text = "\n".join(line for line in lines if not line.strip() or line.strip() not in given).strip()
            if text and not original:
                new += [FROM_A_NEW_CELL, text] * (cell.kind != "code" or _is_prose(cell.source))
            elif text and (original in cell.source or not answer):  # or it is only another edition's wording
                edited += [FROM_A_GIVEN_CELL, text]
        if new or edited:
            source = "\n\n".join([*answer, *new, *edited])
            placed[index] = Placed(dataclasses.replace(item.cell, source=source), slot)
            gained.append(slot.grade_id)
    return gained


def _near(outwards: Iterable[Placed], master: Master) -> list[Placed]:
    """Return the cells up to the next answer, test or given code."""

    def is_near(item: Placed) -> bool:
        if item.slot:
            return item.slot.locked and item.cell.kind == "markdown"
        return item.cell.kind != "code" or master.is_added(item.cell)

    return list(itertools.takewhile(is_near, outwards))


def _is_prose(source: str) -> bool:
    """Words in a code cell are comments, strings, something printed, or not Python at all."""

    def only_says(node: ast.stmt) -> bool:
        match node:
            case ast.Expr(ast.Call(ast.Name("print"), [said])) | ast.Assign(_, said):
                return isinstance(said, ast.Constant) and isinstance(said.value, str)
        return is_text(node)

    return all(only_says(statement.node) for statement in statements(source) or ())
