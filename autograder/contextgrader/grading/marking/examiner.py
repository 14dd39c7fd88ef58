"""Everything that is done to one submission of a lab, before it runs and after."""

import json
from dataclasses import dataclass, replace

from nbgrader.converters import Autograde
from nbgrader.preprocessors import IgnorePattern, LimitOutput

from contextgrader.catalog import checks_version
from contextgrader.course import recorded_checks
from contextgrader.folders import Files, replace_folder
from contextgrader.grading.marking import marks, tampering
from contextgrader.grading.mending.submission import RECEIPTS, Submission, read_folder, understand
from contextgrader.grading.mending.written_answers import FROM_A_GIVEN_CELL
from contextgrader.grading.problems import NotGradable, some
from contextgrader.grading.running.jobs import Job, Rules, Run
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import Entry, Question, save_marks
from contextgrader.grading.store.labs import Lab, digest_of
from contextgrader.grading.store.results import Item, Result, load_result, save_result

INTERRUPTED = "grading was interrupted; run contextlab grade again"


@dataclass(frozen=True)
class Pending:
    """A submission that is ready to run."""

    student: str
    submission: Submission
    work_digest: str
    fingerprint: str
    job: Job


@dataclass(frozen=True)
class Marked:
    submission: Submission
    items: list[Item]
    files: Files  # the graded notebooks, and what they wrote
    concerns: list[str]

    @property
    def score(self) -> float:
        return sum(item.auto_score or 0 for item in self.items)

    @property
    def lost_points(self) -> bool:
        return any(item.misconception for item in self.items)


class Examiner:
    def __init__(self, classroom: Classroom, lab: Lab, labs: list[Lab], rules: Rules) -> None:
        self.classroom, self.lab, self.rules, self._labs = classroom, lab, rules, labs
        config = classroom.config
        self._students_own = Autograde(classroom.layout, config=config).exclude_overwriting.get(lab.name, [])
        self._tidiers = [IgnorePattern(config=config), LimitOutput(config=config)]
        self._is_ours = any(master.is_ours for master in lab.masters)
        self._checks = checks_version(lab.name) if lab.name in recorded_checks(classroom.root) else ""
        self._seeds = list(rules.variables.values())
        slots = [slot for master in lab.masters for slot in master.slots.values() if not slot.checks]
        self._secrets = [*self._seeds, *(line for slot in slots for line in slot.hidden_lines)]

    def is_current(self, student: str, entry: Entry | None) -> bool:
        """Say whether the saved marks are for this very work, under these very tests."""
        result = load_result(self.classroom, self.lab.name, student)
        if (
            not result
            or not entry
            or not self.classroom.folder("autograded", self.lab.name, student).exists()
        ):
            return False
        saved = {(item.notebook, item.grade_id): item.auto_score for item in result.items}
        if any(saved.get(question) != mark.auto for question, mark in entry.marks.items()):
            return False  # stock nbgrader has marked it since
        try:
            return result.fingerprint == self._fingerprint(digest_of(self._files(student)))
        except NotGradable:
            return False

    def prepare(self, student: str) -> Pending:
        files = self._files(student)
        submission = understand(files, self.lab, self._labs)
        work = digest_of({name: content for name, content in files.items() if name not in RECEIPTS})
        return Pending(student, submission, work, self._fingerprint(digest_of(files)), self.job(submission))

    def job(self, submission: Submission) -> Job:
        steps = {
            master.name: marks.steps_of(submission.notebooks[master.name].cells, master)
            for master in self.lab.masters
            if master.name in submission.notebooks
        }
        own = {name: content for name, content in submission.files.items() if name not in RECEIPTS}
        given = {name: content for name, content in self.lab.files.items() if name not in self._students_own}
        return Job(steps, self.lab.files | own | given, self.rules)

    def mark(self, submission: Submission, run: Run) -> Marked:
        items: list[Item] = []
        files = {}
        for master in self.lab.masters:
            if master.name not in submission.notebooks:
                items += marks.not_handed_in(master)
                continue
            cells = submission.notebooks[master.name].cells
            outcomes = marks.pair_up(cells, run.outcomes[master.name])
            items += [marks.withhold(item, self._secrets) for item in marks.mark(cells, outcomes, master)]
            notebook = marks.graded_notebook(cells, outcomes, master)
            for tidier in self._tidiers:
                notebook, _ = tidier(notebook, {})
            files[master.file_name] = marks.notebook_bytes(notebook)
        concerns = [*self._concerns(submission, items), *tampering.signs_in_run(run)]
        return Marked(submission, items, run.files | files, concerns)

    def save(self, pending: Pending, marked: Marked) -> None:
        """Save the result last. If the run is killed before that, the next one starts this over."""
        classroom, lab, student, submission = self.classroom, self.lab, pending.student, marked.submission
        earlier = load_result(classroom, lab.name, student)
        new_work = earlier is not None and earlier.work_digest not in ("", pending.work_digest)
        if earlier:
            save_result(classroom, lab.name, student, replace(earlier, fingerprint="", problem=INTERRUPTED))
        written = marked.files
        for seed in self._seeds:
            written = {
                name: data.replace(seed.encode(), marks.WITHHELD.encode()) for name, data in written.items()
            }
        receipts = {name: content for name, content in submission.files.items() if name in RECEIPTS}
        changed = _changed(lab, earlier.items, marked.items) if earlier and new_work else set()
        save_marks(classroom, lab, student, marked.items, submission.timestamp, changed)
        folder = classroom.folder("autograded", lab.name, student)
        replace_folder(folder, pending.job.files | written | receipts, staging=classroom.staging)
        result = Result(
            pending.fingerprint,
            pending.work_digest,
            notes=submission.notes,
            items=marked.items,
            concerns=marked.concerns,
            work=self._work(submission),
            checks=self._checks,
            revised=new_work or bool(earlier and earlier.revised),
        )
        save_result(classroom, lab.name, student, result)

    def refuse(self, student: str, reason: str, *, public: bool = True) -> None:
        """Record that a submission is not graded. Whatever the gradebook has for the student stays."""
        earlier = load_result(self.classroom, self.lab.name, student) or Result()
        result = replace(earlier, fingerprint="", problem=reason, problem_is_public=public)
        save_result(self.classroom, self.lab.name, student, result)

    def _concerns(self, submission: Submission, items: list[Item]) -> list[str]:
        lists = {
            "notebooks passed over": submission.passed_over,
            "its notebook lacks the exercise, so mark by hand": [
                item.grade_id or "" for item in items if item.explanation == marks.NOT_IN_NOTEBOOK
            ],
        }
        cells = [item for mended in submission.notebooks.values() for item in mended.cells]
        code = [item.cell.source for item in cells if item.runs and not item.is_locked]
        signs = tampering.signs_in_code([*code, *self._modules(submission).values()], self.lab)
        return [f"{what}: {some(names)}" for what, names in lists.items() if names] + list(
            signs if self._is_ours else ()
        )

    def _work(self, submission: Submission) -> dict[str, str]:
        work = self._modules(submission)
        for master in (master for master in self.lab.masters if master.name in submission.notebooks):
            for number, item in enumerate(submission.notebooks[master.name].cells, start=1):
                if item.slot and item.slot.is_answer:
                    work[master.label(item.slot, self.lab)] = item.cell.source.partition(FROM_A_GIVEN_CELL)[0]
                elif item.runs and not item.slot and master.is_added(item.cell):
                    work[f"cell {number} of {master.name}"] = item.cell.source
        return {name: text[: marks.MAX_SHOWN_CHARACTERS] for name, text in work.items()}

    def _modules(self, submission: Submission) -> dict[str, str]:
        own = {
            n: data for n, data in submission.files.items() if n.endswith(".py") and n not in self.lab.files
        }
        return {name: content.decode(errors="replace") for name, content in own.items()}

    def _files(self, student: str) -> Files:
        return read_folder(
            self.classroom.folder("submitted", self.lab.name, student), self.classroom.layout.ignore
        )

    def _fingerprint(self, files_digest: str) -> str:
        """The grader's own version is left out, so that an upgrade regrades nothing."""
        rules, checks = self.rules, recorded_checks(self.classroom.root).get(self.lab.name)
        limits = [rules.timeout_seconds, rules.memory_bytes, rules.variables, self._students_own]
        return digest_of({"": json.dumps([files_digest, self.lab.digest, checks, limits]).encode()})


def _changed(lab: Lab, before: list[Item], after: list[Item]) -> set[Question]:
    """Return where a manual mark may not fit new work: any test or task, and an answer that differs."""
    answers = {(m.name, slot.grade_id) for m in lab.masters for slot in m.slots.values() if slot.is_answer}
    same = {
        (item.notebook, item.grade_id, item.text)
        for item in before
        if (item.notebook, item.grade_id) in answers
    }
    return {
        (i.notebook, i.grade_id) for i in after if i.grade_id and (i.notebook, i.grade_id, i.text) not in same
    }
