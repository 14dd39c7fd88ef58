"""Read a notebook's cells, trusting nothing else about the file."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from contextgrader.grading.problems import NotGradable

MAX_CELLS = 2_000
SKIP_TAG = "skip-execution"  # nbclient's


@dataclass(frozen=True)
class Cell:
    kind: str  # "code", "markdown" or "raw"
    source: str
    id: str | None = None
    grade_id: str | None = None
    tags: tuple[str, ...] = ()
    attachments: dict[str, Any] = field(default_factory=dict)
    points: float | None = None  # to be trusted only in the course's own notebooks

    @cached_property
    def defined_names(self) -> set[str]:
        """The functions and classes at its top level. It need not be valid Python."""
        pattern = r"^(?:async def|def|class) +(\w+)"
        return set(re.findall(pattern, self.source, re.MULTILINE)) if self.kind == "code" else set()

    @cached_property
    def marks(self) -> set[tuple[str, str | None]]:
        """What it can be recognised by."""
        marks = {("grade_id", self.grade_id), ("text", self.source.strip())}
        return {mark for mark in marks if mark[1]} | {("defines", name) for name in self.defined_names}

    def says(self, text: str) -> bool:
        """Say whether it holds `text`, overlooking the space around it."""
        return self.source.strip() == text.strip()


def is_notebook(name: str) -> bool:
    """Browsers and mail programs add .json or .txt to a notebook's name."""
    return name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def read_cells(name: str, content: bytes) -> list[Cell]:
    """Return the cells of the notebook file called `name`."""
    if not content.strip():
        raise NotGradable(f"{name} is empty")
    try:
        notebook = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise NotGradable(f"{name} is damaged, cut off or not a notebook ({error})") from error
    match notebook:
        case {"cells": list(cells)} if len(cells) <= MAX_CELLS:
            return [_cell(name, cell) for cell in cells]
        case {"cells": list(cells)}:
            raise NotGradable(f"{name} has {len(cells):,} cells; the limit is {MAX_CELLS:,}")
    raise NotGradable(f"{name} is not a notebook in Jupyter's format 4: it has no list of cells")


def cells_at(path: Path) -> list[Cell]:
    """Return the cells of a notebook on disk, or none if it is not there."""
    return read_cells(str(path), path.read_bytes()) if path.is_file() else []


def _cell(name: str, raw: Any) -> Cell:
    kind, source = _get(raw, "cell_type", str), _get(raw, "source", str | list) or ""
    lines = [source] if isinstance(source, str) else source
    if kind not in ("code", "markdown", "raw") or not all(isinstance(line, str) for line in lines):
        raise NotGradable(f"{name} is damaged: one of its cells has no known type or no text")
    metadata = _get(raw, "metadata", dict)
    tracking = _get(metadata, "nbgrader", dict)
    return Cell(
        kind,
        "".join(lines).replace("\r\n", "\n").encode(errors="replace").decode(),
        _get(raw, "id", str),
        _get(tracking, "grade_id", str),
        tuple(tag for tag in _get(metadata, "tags", list) or () if isinstance(tag, str)),
        _get(raw, "attachments", dict) or {},
        _get(tracking, "points", int | float),
    )


def _get(mapping: Any, key: str, kind: Any) -> Any:
    return mapping[key] if isinstance(mapping, dict) and isinstance(mapping.get(key), kind) else None
