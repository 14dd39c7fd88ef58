"""Where the course's notebooks are: in a checkout, or inside the installed package."""

from dataclasses import dataclass
from pathlib import Path

PACKAGED = Path(__file__).parent / "notebooks"  # a wheel has them here, laid out as in a checkout
ROOT = PACKAGED if PACKAGED.is_dir() else Path(__file__).parents[2]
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
        return ROOT / "solutions" / "labs" / self.name / f"{self.name}.ipynb"


def units() -> list[Unit]:
    return [Unit(path.stem) for path in sorted(ROOT.glob("solutions/labs/*/[0-9]*.ipynb"))]
