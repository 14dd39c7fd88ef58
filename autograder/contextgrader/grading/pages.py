"""The HTML pages: a student's feedback, and the class report. Both stand alone, and run no script."""

import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import jinja2

from contextgrader.folders import replace_file
from contextgrader.grading.book import Entry
from contextgrader.grading.classroom import Classroom
from contextgrader.grading.exports import Row, points
from contextgrader.grading.labs import Lab
from contextgrader.grading.results import Result
from contextgrader.grading.submissions import RECEIPTS

BINS = 10
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters["points"] = points


def write_feedback(classroom: Classroom, lab: Lab, student: str, entry: Entry | None, result: Result) -> None:
    """Write a page for each notebook, where `nbgrader release_feedback` looks for it."""
    folder, submitted = (classroom.folder(step, lab.name, student) for step in ("feedback", "submitted"))
    for master in lab.masters:
        items = [item for item in result.items if item.notebook == master.name]
        page = _render(
            "feedback.html", student=student, lab=lab, master=master, entry=entry, result=result, items=items
        )
        replace_file(folder / f"{master.name}.html", page)
    for receipt in (submitted / name for name in RECEIPTS):
        if receipt.is_file() and not receipt.is_symlink():
            replace_file(folder / receipt.name, receipt.read_bytes())


class LabReport:
    """Counts for one lab, gathered a student at a time."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.rows: list[Row] = []
        self.scores: list[float] = []
        self.full_marks: Counter[str] = Counter()
        self.misconceptions: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, row: Row, result: Result | None) -> None:
        self.rows.append(row)
        if row.score is not None:
            self.scores.append(row.score)
        seen: dict[str, list[str]] = {}
        for item in result.items if result else ():
            if item.exercise:
                name = item.exercise if len(self.lab.masters) == 1 else f"{item.notebook}: {item.exercise}"
                seen.setdefault(name, []).extend(filter(None, [item.misconception]))
        for name, mistakes in seen.items():
            self.misconceptions[name].update(dict.fromkeys(mistakes, 1))  # a student counts once for each
            self.full_marks[name] += not mistakes

    @property
    def median(self) -> float:
        return statistics.median(self.scores)

    @property
    def histogram(self) -> list[int]:
        """How many scores fall in each tenth of the full mark."""
        tenths = Counter(
            min(int(BINS * score / (self.lab.max_score or 1) + 1e-9), BINS - 1) for score in self.scores
        )
        return [tenths[tenth] for tenth in range(BINS)]


def render_report(reports: list[LabReport]) -> bytes:
    return _render("report.html", reports=reports)


def _render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode(errors="replace")
