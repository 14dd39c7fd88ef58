"""Students run cells in any order. These steps make a notebook work from the top as it did for them."""

import ast
import builtins
import dataclasses
from collections import Counter
from collections.abc import Iterable

from contextgrader.grading.formats.notebooks import Cell
from contextgrader.grading.formats.python import DEFINITIONS, IMPORTS, Statement, bound_by, statements
from contextgrader.grading.mending.placed import Placed
from contextgrader.grading.store.labs import Master, Slot

BUILT_IN = frozenset([*dir(builtins), "display", "get_ipython"])


def additions(edited: Cell, slot: Slot) -> list[Placed]:
    """Return what a student added to a read-only cell, as cells. Changes to what it defines are left out."""
    if slot.released.kind != "code":
        return [Placed(Cell("markdown", edited.source.replace(slot.source.strip(), "")))]
    given = statements(slot.source) or ()
    shapes, names = [each.shape for each in given], bound_by(slot.source)
    own = statements(edited.source)
    if own is None:  # its lines may be sound one by one
        lines = (statements(line) or () for line in edited.source.split("\n"))
        own = tuple(each for line in lines for each in line if isinstance(each.node, IMPORTS))

    def is_addition(statement: Statement) -> bool:
        if statement.shape in shapes or not (statement.binds or (statement.changes and not slot.is_test)):
            return False
        adds_only = isinstance(statement.node, IMPORTS) or any(_extends(statement, each) for each in given)
        return adds_only or names.isdisjoint(statement.binds | statement.changes)

    return [cell for statement in filter(is_addition, own) for cell in _cell_of([statement])]


def adopt_answers(placed: list[Placed], master: Master) -> list[str]:
    """Where a stub is untouched and another cell defines its function, make that the answer."""
    adopted = []
    for stub in [item for item in placed if item.slot and item.slot.is_answer and item.cell.kind == "code"]:
        assert stub.slot
        if stub.found and not stub.slot.is_untouched(stub.cell):
            continue
        wanted = stub.slot.released.defined_names
        rivals = [
            s for item in _own(placed, master) if item is not stub for s in _top(item) if s.binds & wanted
        ]
        if rivals := [s for s in rivals if s.text.strip() not in stub.slot.released.source]:
            answer = dataclasses.replace(stub.slot.released, source=_cell_of(rivals)[0].cell.source)
            # The stub still runs first, for the constants that it holds.
            index, plain = placed.index(stub), Cell("code", stub.cell.source)
            placed[index : index + 1] = [Placed(plain), Placed(answer, stub.slot)]
            adopted.append(stub.slot.grade_id)
    return adopted


def hoist_helpers(placed: list[Placed], master: Master) -> list[str]:
    """Before each cell that needs a name which only a later cell defines, repeat that definition."""
    bound, hoisted = set(BUILT_IN), []
    own = _own(placed, master)
    for item in [item for item in placed if item.runs]:
        bound |= bound_by(item.cell.source)
        wanted = {name for statement in _top(item) for name in statement.needs} - bound
        if wanted and (item.is_test or item in own):
            index = placed.index(item)
            later = [_top(other) for other in placed[index + 1 :] if other.runs and not other.is_locked]
            pulled = _definitions(wanted, later, bound)
            placed[index:index] = _cell_of(pulled)
            hoisted += sorted(wanted & bound)
    return hoisted


def tests_last(placed: list[Placed], master: Master) -> list[Placed] | None:
    """If the student defined a function twice, return an order in which their added cells come last."""
    counts = Counter(name for item in _own(placed, master) for name in item.cell.defined_names)
    added = [s for item in _own(placed, master) if not item.slot for s in _top(item)]
    again = [s for s in added if isinstance(s.node, DEFINITIONS) and counts[s.node.name] > 1]
    if not again:
        return None
    tests = [item for item in placed if item.is_test]
    return [item for item in placed if not item.is_test] + _cell_of(again) + tests


def _definitions(wanted: set[str], cells: list[tuple[Statement, ...]], bound: set[str]) -> list[Statement]:
    """Return the statements that make the wanted names, and what those need. Add the names to `bound`."""
    pulled: set[Statement] = set()
    pending = sorted(wanted)
    while pending:
        name = pending.pop()
        if name in bound:
            continue
        cell = next((cell for cell in cells if any(name in each.binds for each in cell)), ())
        makers = [each for each in cell if name in each.binds | each.changes]
        pulled.update(makers or (each for cell in cells for each in cell if "*" in each.binds))
        bound.update([name] if makers else [])
        pending += [needed for each in makers for needed in each.needs]
    in_order = [each for cell in cells for each in cell if each in pulled]
    return sorted(in_order, key=lambda each: not isinstance(each.node, IMPORTS))


def _own(placed: list[Placed], master: Master) -> list[Placed]:
    """Return the code cells that the student wrote or changed."""
    return [i for i in placed if i.runs and not i.is_locked and i.cell.source.strip() not in master.texts]


def _top(item: Placed) -> tuple[Statement, ...]:
    return statements(item.cell.source) or ()


def _cell_of(chosen: Iterable[Statement]) -> list[Placed]:
    source = "\n\n".join(dict.fromkeys(statement.text for statement in chosen))
    return [Placed(Cell("code", source))] if source else []


def _extends(own: Statement, given: Statement) -> bool:
    """Say whether `own` is the given class with more in it."""
    if not (isinstance(own.node, ast.ClassDef) and isinstance(given.node, ast.ClassDef)):
        return False
    return own.binds == given.binds and {*map(ast.dump, given.node.body)} <= {*map(ast.dump, own.node.body)}
