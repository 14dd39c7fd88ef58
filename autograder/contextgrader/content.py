"""Where the course's notebooks are: in a checkout, or inside the installed package."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contextgrader.migration import migrate_imports

PACKAGED = Path(__file__).parent / "notebooks"  # a wheel has them here, laid out as in a checkout
ROOT = PACKAGED if PACKAGED.is_dir() else Path(__file__).parents[2]
SOURCES = ROOT / "solutions" / "labs"
START_PAGE = ROOT / "lessons" / "00_start_here.ipynb"


@dataclass(frozen=True)
class Unit:
    name: str  # "03_pruning"

    @property
    def lesson(self) -> Path:
        return ROOT / "lessons" / f"{self.name}.ipynb"

    @property
    def starter(self) -> Path:
        return ROOT / "starter" / self.name / f"{self.name}.ipynb"

    @property
    def source(self) -> Path:
        """The nbgrader source notebook, with answers and hidden tests."""
        return SOURCES / self.name / f"{self.name}.ipynb"

    def lesson_to_run(self) -> bytes:
        """The lesson without its outputs, which would answer each "Predict" before the reader has."""
        notebook = json.loads(self.lesson.read_bytes())
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)
        return notebook_bytes(notebook)


def notebook_bytes(notebook: object) -> bytes:
    return (json.dumps(notebook, indent=1) + "\n").encode()


def migrate_cells(notebook: dict[str, Any]) -> bool:
    """Rewrite a notebook's import lines for the installed contextlab, and say whether any changed."""
    changed = False
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "code"):
        if (new := migrate_imports(old := "".join(cell["source"]))) != old:
            cell["source"], changed = new.splitlines(keepends=True), True
    return changed


def companions() -> dict[str, Path]:
    """The diagrams and pages that notebooks link to, by their path from the top of a checkout."""
    paths = [*ROOT.glob("lessons/diagrams/*.svg"), *ROOT.glob("docs/*.md")]
    return {path.relative_to(ROOT).as_posix(): path for path in sorted(paths)}


def units() -> list[Unit]:
    return [Unit(path.stem) for path in sorted(SOURCES.glob("*/[0-9]*.ipynb"))]
