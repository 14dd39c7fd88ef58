"""A cell of the notebook that is graded."""

from dataclasses import dataclass

from contextgrader.grading.formats.notebooks import SKIP_TAG, Cell
from contextgrader.grading.store.labs import Slot


@dataclass(frozen=True, eq=False)
class Placed:
    cell: Cell
    slot: Slot | None = None
    found: bool = True  # False if it stands in for a cell that the student's notebook lacks

    @property
    def is_locked(self) -> bool:
        return self.slot is not None and self.slot.locked

    @property
    def is_test(self) -> bool:
        return self.slot is not None and self.slot.is_test

    @property
    def runs(self) -> bool:
        cell = self.cell
        has_code = cell.kind == "code" and bool(cell.source.strip())
        return has_code and (self.found or self.is_locked) and SKIP_TAG not in cell.tags
