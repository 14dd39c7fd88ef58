"""Turn a student's cells into the notebook that is graded.

It has every cell that nbgrader tracks exactly once, with the course's own tests, each after the cells that
it tests. The student's other cells stay where they were. Whatever had to be mended is noted.
"""

import dataclasses
from collections import defaultdict
from dataclasses import dataclass

from contextgrader.grading.formats.notebooks import Cell
from contextgrader.grading.mending.code_answers import additions, adopt_answers, hoist_helpers, tests_last
from contextgrader.grading.mending.placed import Placed
from contextgrader.grading.mending.written_answers import gather_written_answers
from contextgrader.grading.problems import some
from contextgrader.grading.store.labs import Master, Slot


@dataclass(frozen=True)
class Mended:
    master: Master
    cells: list[Placed]
    notes: list[str]
    another_order: list[Placed] | None = None  # worth a try if this one loses points


def mend(cells: list[Cell], master: Master) -> Mended:
    events: dict[str, list[str]] = defaultdict(list)
    claims = _claims(cells, master)
    holders: dict[int, Slot] = {}
    dropped: set[int] = set()
    added: dict[int, list[Placed]] = {}
    for grade_id, slot in master.slots.items():
        if not (indexes := claims.get(grade_id)):
            continue
        # An untouched copy of an answer's stub would undo the answer, so it goes.
        changed = [index for index in indexes if not slot.is_untouched(cells[index])]
        holder = (changed if slot.is_answer and changed else indexes)[0]
        holders[holder] = slot
        dropped |= {
            i for i in indexes if i != holder and (i not in changed or cells[i].says(cells[holder].source))
        }
        if len(indexes) > 1:
            events["copied cells"].append(grade_id)
        if cells[holder].grade_id != grade_id:
            events["lost metadata restored"].append(grade_id)
        if slot.locked and holder in changed and not cells[holder].says(slot.source):
            events["edited read-only cells restored"].append(grade_id)
            added[holder] = additions(cells[holder], slot)
            events["code added to read-only cells kept"] += [grade_id] * bool(added[holder])

    placed = []
    for index, cell in enumerate(cells):
        if index not in dropped:
            item, own = _place(cell, holders.get(index)), added.get(index, [])
            placed += [*own, item] if item.is_test else [item, *own]
    for slot in master.slots.values():
        if all(other is not slot for other in holders.values()):
            events["missing cells put back"].append(slot.grade_id)
            stand_in = Placed(_place(slot.released, slot).cell, slot, found=False)
            placed.insert(_home(slot, placed, master), stand_in)
    events["moved cells put back in order"] = _reorder(placed, master)
    another_order = tests_last(placed, master)
    events["answers taken from another cell"] = adopt_answers(placed, master)
    events["defined further down, and run earlier"] = hoist_helpers(placed, master)
    for order in filter(None, (placed, another_order)):
        events["text near a question added to its answer"] = gather_written_answers(order, master)
    notes = [f"{what}: {some(names)}" for what, names in events.items() if names]
    return Mended(master, placed, notes, another_order)


def _claims(cells: list[Cell], master: Master) -> dict[str, list[int]]:
    """Return the indexes of the cells that are each slot, going from the surest sign to the least sure."""
    claims: dict[str, list[int]] = {}
    for index, cell in enumerate(cells):
        if cell.grade_id in master.slots:
            claims.setdefault(cell.grade_id, []).append(index)
    free = {index: cell for index, cell in enumerate(cells) if cell.grade_id not in master.slots}
    for sign in _same_id, _same_text, _same_definition:
        for grade_id, slot in master.slots.items():
            if grade_id not in claims and (found := [i for i, cell in free.items() if sign(cell, slot)]):
                claims[grade_id] = found[:1]
                del free[found[0]]

    # What is left of an answer is its place: it is the one new cell of its kind between its neighbours.
    given = {"", *(cell.source.strip() for cell in master.cells if cell.grade_id is None)}
    for position, wanted in enumerate(master.cells):
        slot_of_it = master.slots.get(wanted.grade_id or "")
        if slot_of_it is None or not slot_of_it.is_answer or slot_of_it.grade_id in claims:
            continue
        before = [_index_of(other, cells, claims) for other in master.cells[:position]]
        after = [_index_of(other, cells, claims) for other in master.cells[position + 1 :]]
        start = next((index for index in reversed(before) if index is not None), -1)
        end = next((index for index in after if index is not None), len(cells))
        between = [
            index
            for index, cell in free.items()
            if start < index < end and cell.kind == wanted.kind and cell.source.strip() not in given
        ]
        if len(between) == 1:
            claims[slot_of_it.grade_id] = between
            del free[between[0]]
    return claims


def _same_id(cell: Cell, slot: Slot) -> bool:
    return cell.id is not None and cell.id == slot.released.id


def _same_text(cell: Cell, slot: Slot) -> bool:
    # Answers' stubs are often alike, so their text does not tell them apart.
    return not slot.is_answer and bool(cell.source.strip()) and cell.says(slot.released.source)


def _same_definition(cell: Cell, slot: Slot) -> bool:
    return slot.is_answer and not cell.defined_names.isdisjoint(slot.released.defined_names)


def _index_of(wanted: Cell, cells: list[Cell], claims: dict[str, list[int]]) -> int | None:
    if wanted.grade_id:
        return claims[wanted.grade_id][0] if wanted.grade_id in claims else None
    return next((index for index, cell in enumerate(cells) if cell.says(wanted.source)), None)


def _place(cell: Cell, slot: Slot | None) -> Placed:
    if slot is None:
        return Placed(dataclasses.replace(cell, grade_id=None))
    if slot.locked:
        return Placed(dataclasses.replace(slot.released, source=slot.source), slot)
    return Placed(dataclasses.replace(slot.released, source=cell.source, attachments=cell.attachments), slot)


def _neighbours(slot: Slot, placed: list[Placed], master: Master) -> tuple[list[int], list[int]]:
    """Return where the slots that the master has before this one are, and those that it has after."""
    order = list(master.slots)
    own = order.index(slot.grade_id)
    where = {item.slot.grade_id: index for index, item in enumerate(placed) if item.slot}
    return [where[x] for x in order[:own] if x in where], [where[x] for x in order[own + 1 :] if x in where]


def _home(slot: Slot, placed: list[Placed], master: Master) -> int:
    """Return where a missing cell goes. A test goes late, after any cells that the student added."""
    earlier, later = _neighbours(slot, placed, master)
    start = max(earlier, default=-1) + 1
    return min((index for index in later if index >= start), default=len(placed)) if slot.is_test else start


def _reorder(placed: list[Placed], master: Master) -> list[str]:
    """Move set-up cells up to before what needs them, then tests down to after what they test."""
    moved = []
    code = [item for item in placed if item.slot and item.slot.locked and item.cell.kind == "code"]
    for slot in reversed(master.slots.values()):
        for item in (item for item in code if item.slot is slot and not slot.is_test):
            index, (_, later) = placed.index(item), _neighbours(slot, placed, master)
            if min(later, default=index) < index:
                placed.insert(min(later), placed.pop(index))
                moved.append(slot.grade_id)
    for slot in master.slots.values():
        for item in (item for item in code if item.slot is slot and slot.is_test):
            index, (earlier, _) = placed.index(item), _neighbours(slot, placed, master)
            last = max((i for i in earlier if placed[i].cell.kind == "code"), default=index)
            if last > index:
                placed.insert(last, placed.pop(index))
                moved.append(slot.grade_id)
    return moved
