"""Where each student stands in a lab: the gradebook's marks, and whether they are final."""

from dataclasses import dataclass, field

from contextgrader.grading.formats.tables import points
from contextgrader.grading.formats.times import duration
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import Entry, read_entries
from contextgrader.grading.store.labs import Lab, Question
from contextgrader.grading.store.results import Item, Result, load_result


@dataclass(frozen=True, slots=True)
class Row:
    """A line of grades.csv."""

    student: str
    lab: str
    status: str  # "graded", "not graded" or "missing"
    score: float | None
    max_score: float
    note: str
    waiting: int = 0  # answers without their manual mark
    final: bool = False  # nothing is left for a marker to do, so it may be exported


@dataclass
class Standing:
    student: str
    lab: Lab
    entry: Entry | None
    result: Result | None
    handed_in: bool
    resubmitted: bool
    may_be_set_aside: bool
    disputed: list[str] = field(default_factory=list)  # questions whose row in a sheet could not be taken

    @property
    def problem(self) -> str:
        if self.result and self.result.problem:
            return self.result.problem
        return "this lab has not been run yet" if self.handed_in and not self.entry else ""

    @property
    def marked(self) -> Entry | None:
        """The gradebook's marks, if they are for the work that was handed in last."""
        return None if self.problem else self.entry

    @property
    def items(self) -> list[Item]:
        return self.result.items if self.result and not self.problem else []

    @property
    def outdated(self) -> list[Question]:
        """The questions whose manual mark was given to earlier work."""
        marks = self.entry.marks if self.entry and self.resubmitted else {}
        return [question for question, mark in marks.items() if mark.flagged and mark.manual is not None]

    def row(self) -> Row:
        student, lab, entry = self.student, self.lab, self.entry
        if self.problem:
            kept = "; the gradebook still has the marks of an earlier run" if entry else ""
            return Row(student, lab.name, "not graded", None, lab.max_score, self.problem + kept)
        if entry is None:
            aside = "an upload that may be theirs is set aside"
            note = aside if self.may_be_set_aside else "nothing was handed in"
            return Row(student, lab.name, "missing", None, lab.max_score, note)

        notes = list(self.result.notes) if self.result else ["these marks were already in the gradebook"]
        waiting = [grade_id for (_, grade_id), mark in entry.marks.items() if mark.waiting]
        unfinished = {
            "waiting for a manual mark": waiting,
            "marked by hand for earlier work": [grade_id for _, grade_id in self.outdated],
            "its row in the marking sheet needs a look": self.disputed,
        }
        notes += [f"{what}: {', '.join(sorted(names))}" for what, names in unfinished.items() if names]
        if entry.seconds_late:
            notes.append(f"{duration(entry.seconds_late)} late, penalty {points(entry.penalty)}")
        note, final = "; ".join(notes), not any(unfinished.values())
        return Row(student, lab.name, "graded", entry.score, lab.max_score, note, len(waiting), final)


def standings_in(classroom: Classroom, lab: Lab) -> list[Standing]:
    entries, submitters = read_entries(classroom, lab), set(classroom.submitters(lab.name))
    unplaced = [u for u in classroom.ledger.uploads if u.assigned is None and not (u.student and u.labs)]
    hinted = {s for u in unplaced if lab.name in (u.labs or u.worked) for s in (*u.could_be, u.student)}
    standings = []
    for student in sorted(classroom.ledger.people.keys() - classroom.dropped):
        entry, handed_in = entries.get(student), student in submitters
        result = load_result(classroom, lab.name, student) if handed_in else None
        resubmitted = bool(result and result.revised) or classroom.replaced(lab.name, student).exists()
        standings.append(Standing(student, lab, entry, result, handed_in, resubmitted, student in hinted))
    return standings
