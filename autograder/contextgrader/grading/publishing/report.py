"""The class report: what to look at, who needs help with what, and each lab's marks and mistakes."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from contextgrader.grading.problems import Notice
from contextgrader.grading.publishing.pages import render
from contextgrader.grading.publishing.standing import Row, Standing
from contextgrader.grading.store.labs import Lab
from contextgrader.grading.store.people import Person

BINS = 10
NEEDS_HELP_BELOW = 0.6  # of the points that have been marked so far


@dataclass
class Trouble:
    """One student's poor or missing lab."""

    lab: str
    share: float | None  # None if nothing was handed in
    mistakes: dict[str, list[str]] = field(default_factory=dict)  # by exercise


class LabReport:
    def __init__(self, lab: Lab, standings: list[Standing], rows: list[Row]) -> None:
        self.lab, self.rows = lab, rows
        self.scores = [row.score for row in rows if row.score is not None]
        self.full_marks: Counter[str] = Counter()
        self.made_by: dict[str, defaultdict[str, list[str]]] = {}  # by exercise, then mistake
        self.troubles: dict[str, Trouble] = {}
        for standing in standings:
            mistakes = self._count_mistakes(standing)
            if entry := standing.marked:
                marks = {question: mark for question, mark in entry.marks.items() if not mark.waiting}
                out_of = sum(lab.slots[question].points or 0 for question in marks)
                share = sum(mark.score for mark in marks.values()) / out_of if out_of else 1
                if share < NEEDS_HELP_BELOW:
                    self.troubles[standing.student] = Trouble(lab.name, share, mistakes)
            elif not (standing.handed_in or standing.may_be_set_aside):
                self.troubles[standing.student] = Trouble(lab.name, None)

    @property
    def median(self) -> float:
        return statistics.median(self.scores)

    @property
    def histogram(self) -> list[int]:
        """How many scores fall in each tenth of the full mark."""
        full = self.lab.max_score or 1
        tenths = Counter(min(int(BINS * score / full + 1e-9), BINS - 1) for score in self.scores)
        return [tenths[tenth] for tenth in range(BINS)]

    def commonest(self, exercise: str) -> list[tuple[str, list[str]]]:
        return sorted(self.made_by[exercise].items(), key=lambda pair: -len(pair[1]))

    def _count_mistakes(self, standing: Standing) -> dict[str, list[str]]:
        seen: dict[str, dict[str, None]] = {}
        for item in (item for item in standing.items if item.exercise):
            name = self.lab.label(item.notebook, item.exercise)
            seen.setdefault(name, {}).update({item.misconception: None} if item.misconception else {})
        for name, mistakes in seen.items():
            made_by = self.made_by.setdefault(name, defaultdict(list))
            self.full_marks[name] += not mistakes
            for mistake in mistakes:
                made_by[mistake].append(standing.student)
        return {name: list(mistakes) for name, mistakes in seen.items() if mistakes}


def render_report(reports: list[LabReport], notices: list[Notice], people: Mapping[str, Person]) -> bytes:
    troubles = defaultdict(list)
    for report in reports:
        for student, trouble in report.troubles.items():
            troubles[student].append(trouble)

    def name(student: str) -> str:
        known = people[student].name if student in people else ""
        return f"{known} ({student})" if known else student

    worst_first = sorted(troubles.items(), key=lambda pair: sum((each.share or 0) - 1 for each in pair[1]))
    values = {"reports": reports, "notices": notices, "troubles": worst_first, "below": NEEDS_HELP_BELOW}
    return render("report.html", name=name, **values)
