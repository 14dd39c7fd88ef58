"""What an assignment should hold, read once from the gradebook and the course's own notebooks."""

import ast
import hashlib
import itertools
import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Assignment, Notebook
from nbgrader.preprocessors import ClearHiddenTests

from contextgrader.course import LESSON_FOLDER
from contextgrader.folders import Files, list_files
from contextgrader.grading.formats.notebooks import Cell, cells_at
from contextgrader.grading.formats.python import statements
from contextgrader.grading.problems import GradingError, NotGradable, some
from contextgrader.grading.store.classroom import Classroom
from contextgrader.migration import migrate_imports

DEMO_TAG = "demo"
MIN_LIKENESS = 0.25
Question = tuple[str, str]  # notebook, grade id
CheckCall = tuple[str, str | None, bool]  # exercise, part, hidden


@dataclass(frozen=True)
class Slot:
    """A cell that nbgrader tracks: an answer, a test, a task, or a cell that students may not change."""

    notebook: str
    grade_id: str
    released: Cell
    source: str  # as graded: hidden tests included
    visible_lines: int  # how many of its lines come before any hidden test
    checksum: str
    locked: bool
    points: float | None
    is_answer: bool
    is_task: bool
    grade_cell_id: str | None  # rows in the gradebook
    comment_cell_id: str | None
    checks: tuple[CheckCall, ...]
    prompt: str  # the text that comes before an answer
    model: str  # an answer as the source notebook has it, with any rubric

    @property
    def question(self) -> Question:
        return self.notebook, self.grade_id

    @property
    def is_test(self) -> bool:
        return self.points is not None and not self.is_answer and not self.is_task

    @property
    def hidden_lines(self) -> list[str]:
        shown = {line.strip() for line in self.released.source.splitlines()}
        lines = [line.strip() for line in self.source.splitlines()[self.visible_lines :]]
        return [line for line in lines if line not in shown and len(line) > 8] if self.is_test else []

    def is_untouched(self, cell: Cell) -> bool:
        """Say whether `cell` is still as released, though a stub may have another edition's docstring."""
        if cell.says(self.released.source):
            return True
        if self.released.kind != "code" or "NotImplementedError" not in cell.source:
            return False
        own, given = ([each.shape for each in statements(c.source) or ()] for c in (cell, self.released))
        return bool(own) and own == given


@dataclass(frozen=True)
class Master:
    """One notebook of a lab."""

    name: str
    row_id: str
    cells: list[Cell]  # as released, in order
    slots: dict[str, Slot]  # in the same order
    metadata: dict[str, Any]
    demos: frozenset[str]  # the text of the cells that only draw
    unreleased: list[str]  # cells that the source notebook has changed, gained or lost since

    @property
    def file_name(self) -> str:
        return f"{self.name}.ipynb"

    @property
    def is_ours(self) -> bool:
        return "contextlab" in self.metadata

    @cached_property
    def texts(self) -> set[str]:
        """What the cells held when they were released."""
        return {"", *(cell.source.strip() for cell in self.cells)}

    @cached_property
    def ids(self) -> dict[str, str | None]:
        """The released cells' ids, each with its grade id."""
        return {cell.id: cell.grade_id for cell in self.cells if cell.id}

    def to_run(self, source: str) -> str:
        """Return a cell's code for the installed contextlab, whichever release the notebook is from."""
        return migrate_imports(source) if self.is_ours else source

    def likeness(self, cells: list[Cell]) -> float:
        """Return the share of this notebook's cells that can be recognised among `cells`."""
        marks = {mark for cell in cells for mark in cell.marks}
        return sum(not marks.isdisjoint(cell.marks) for cell in self.cells) / max(len(self.cells), 1)

    def resembles(self, cells: list[Cell]) -> bool:
        """A lesson shares a few names with its lab. The lab has many of its cells, or most of its answers."""
        answers = [slot.released.defined_names for slot in self.slots.values() if slot.is_answer]
        defined = {name for cell in cells for name in cell.defined_names}
        found = [bool(names & defined) for names in answers if names]
        return self.likeness(cells) >= MIN_LIKENESS or sum(found) > len(found) / 2

    def is_added(self, cell: Cell) -> bool:
        """Say whether the student added this cell."""
        return cell.source.strip() not in self.texts and cell.id not in self.ids

    def work_in(self, cells: list[Cell]) -> list[Cell]:
        """Return the answers that were changed, and the cells that were added."""

        def is_work(cell: Cell) -> bool:
            slot = self.slots.get(cell.grade_id or "") or self.slots.get(self.ids.get(cell.id or "") or "")
            return slot.is_answer and not slot.is_untouched(cell) if slot else self.is_added(cell)

        return list(filter(is_work, cells))


@dataclass(frozen=True)
class Lab:
    name: str
    row_id: str
    due: datetime | None
    masters: list[Master]
    files: Files  # the source folder's, without notebooks

    @cached_property
    def slots(self) -> dict[Question, Slot]:
        return {slot.question: slot for master in self.masters for slot in master.slots.values()}

    @property
    def is_ours(self) -> bool:
        return any(master.is_ours for master in self.masters)

    @property
    def max_score(self) -> float:
        return sum(slot.points or 0 for slot in self.slots.values())

    @property
    def unreleased(self) -> list[str]:
        """A warning, if the source notebook's tests are not those that the gradebook marks with."""
        names = [name for master in self.masters for name in master.unreleased]
        command = f"nbgrader generate_assignment {self.name} --force"
        return [f"changes in source/ do not count until `{command}` succeeds: {some(names)}"] if names else []

    @cached_property
    def digest(self) -> str:
        """Changes whenever the tests, their points or their data do."""
        tests = [(m.row_id, s.grade_id, s.source, s.points) for m in self.masters for s in m.slots.values()]
        return digest_of(self.files | {"": repr(tests).encode()})

    def label(self, notebook: str, text: str) -> str:
        """Say which notebook `text` is about, if the lab has several."""
        return text if len(self.masters) == 1 else f"{notebook}: {text}"


def digest_of(files: Files) -> str:
    parts = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files.items())
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def find_lab(labs: list[Lab], word: str) -> Lab:
    """Return the lab called "03_pruning", "03_pr", "pruning" or "3"."""
    prefix = f"{word.zfill(2)}_" if word.isdigit() else word.lower()
    found = [lab for lab in labs if lab.name == word] or [
        lab for lab in labs if lab.name.lower().startswith(prefix) or lab.name.partition("_")[2] == prefix
    ]
    if len(found) != 1:
        raise GradingError(f"The lab {word!r} must be one of: {', '.join(lab.name for lab in labs)}.")
    return found[0]


def read_labs(classroom: Classroom) -> list[Lab]:
    assignments = sorted(classroom.book.assignments, key=lambda each: each.name)
    return [_read_lab(classroom, assignment) for assignment in assignments]


def course_cells(classroom: Classroom, step: str, lab: str, notebook: str) -> list[Cell]:
    """Return the cells of one of the course's own notebooks, or none if the file is gone."""
    try:
        return cells_at(classroom.folder(step, lab) / f"{notebook}.ipynb")
    except NotGradable as error:
        raise GradingError(f"{error}.") from error


def _read_lab(classroom: Classroom, assignment: Assignment) -> Lab:
    masters = [_read_master(classroom, assignment.name, notebook) for notebook in assignment.notebooks]
    lesson = (f"{LESSON_FOLDER}/",) if any(master.is_ours for master in masters) else ()
    folder = classroom.folder("source", assignment.name).resolve()
    paths = list_files(folder, [*classroom.layout.ignore, "*.ipynb"], links=True)
    files = {name: path.read_bytes() for name, path in paths.items() if not name.startswith(lesson)}
    return Lab(assignment.name, assignment.id, assignment.duedate, masters, files)


def _read_master(classroom: Classroom, lab: str, notebook: Notebook) -> Master:
    source_path = classroom.folder("source", lab) / f"{notebook.name}.ipynb"
    source = course_cells(classroom, "source", lab, notebook.name)
    metadata = json.loads(source_path.read_bytes()).get("metadata", {}) if source else {}
    metadata = {key: metadata[key] for key in ("contextlab", "language_info") if key in metadata}
    if kernelspec := json.loads(notebook.kernelspec or "{}"):
        metadata["kernelspec"] = kernelspec
    is_ours = "contextlab" in metadata

    rows = {row.name: row for row in notebook.source_cells}
    graded = {row.name: row for row in notebook.grade_cells + notebook.task_cells}
    commented = {row.name: row for row in notebook.solution_cells + notebook.task_cells}
    tasks = {row.name for row in notebook.task_cells}
    release = course_cells(classroom, "release", lab, notebook.name)
    present = {cell.grade_id for cell in release or source}
    absent = [Cell(row.cell_type, "", grade_id=name) for name, row in rows.items() if name not in present]
    cells = (release or source) + absent
    hider = ClearHiddenTests(config=classroom.config)
    slots, models = {}, {cell.grade_id: cell for cell in source if cell.grade_id}
    for before, cell in itertools.pairwise([Cell("raw", ""), *cells]):
        if (row := rows.get(cell.grade_id)) is None:
            continue
        lines, shown = row.source.split("\n"), NotebookNode(source=row.source)
        hider._remove_hidden_test_region(shown)
        hidden_from = [number for number, line in enumerate(lines) if hider.begin_test_delimeter in line]
        is_answer = row.name in commented and row.name not in tasks
        is_prompt = is_answer and before.kind == "markdown" and before.grade_id not in commented
        # Without a release to read, the gradebook still has the text that students were given.
        text = cell.source if cell in release else shown.source
        slots[row.name] = Slot(
            notebook=notebook.name,
            grade_id=row.name,
            released=Cell(row.cell_type, text, cell.id, row.name, cell.tags, cell.attachments),
            source=row.source,
            visible_lines=min(hidden_from, default=len(lines)),
            checksum=row.checksum,
            locked=row.locked,
            points=graded[row.name].max_score if row.name in graded else None,
            is_answer=is_answer,
            is_task=row.name in tasks,
            grade_cell_id=graded[row.name].id if row.name in graded else None,
            comment_cell_id=commented[row.name].id if row.name in commented else None,
            checks=_check_calls(row.source) if is_ours and row.name in graded and not is_answer else (),
            prompt=before.source if is_prompt else "",
            model=models[row.name].source if row.name in commented and row.name in models else "",
        )
    cells = [slots[cell.grade_id].released if cell.grade_id in slots else cell for cell in cells]
    demos = frozenset(cell.source.strip() for cell in source if is_ours and DEMO_TAG in cell.tags)
    return Master(notebook.name, notebook.id, cells, slots, metadata, demos, _unreleased(models, slots))


def _unreleased(source: dict[str, Cell], slots: dict[str, Slot]) -> list[str]:
    def differs(cell: Cell, slot: Slot) -> bool:
        is_rewritten = re.search("BEGIN (SOLUTION|MARK)|AUTOTEST", cell.source)  # by nbgrader, on release
        is_fixed = slot.locked and cell.kind == "code" and not is_rewritten
        return (is_fixed and not cell.says(slot.source)) or slot.points not in (None, cell.points)

    added = [name for name, cell in source.items() if name not in slots and cell.points is not None]
    return added + [n for n, slot in slots.items() if n in source and differs(source[n], slot)]


def _check_calls(source: str) -> tuple[CheckCall, ...]:
    """Return the calls of `check` that a test cell is sure to make: those at its top level."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # it uses IPython's syntax, so it is an instructor's own test
        return ()
    calls = []
    for statement in statements:
        match statement:
            case ast.Expr(ast.Call(ast.Name("check"), [ast.Constant(str(exercise)), _, *rest], keywords)):
                given = {"part": next(iter(rest), None)} | {word.arg or "": word.value for word in keywords}
                values = {name: node.value for name, node in given.items() if isinstance(node, ast.Constant)}
                part = values.get("part")
                calls.append((exercise, part if isinstance(part, str) else None, bool(values.get("hidden"))))
    return tuple(calls)
