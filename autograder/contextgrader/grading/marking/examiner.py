"""Everything that is done to one submission of a lab, before it runs and after."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nbgrader.converters import Autograde
from nbgrader.preprocessors import IgnorePattern, LimitOutput

from contextgrader.catalog import checks_version
from contextgrader.course import recorded_checks
from contextgrader.folders import Files, replace_folder, without_clashes
from contextgrader.grading.marking import marks, tampering
from contextgrader.grading.mending.submission import RECEIPTS, Submission, read_folder, understand
from contextgrader.grading.mending.written_answers import FROM_A_GIVEN_CELL
from contextgrader.grading.problems import NotGradable, some
from contextgrader.grading.running.jobs import Job, Rules, Run
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import Entry, read_entries, save_marks
from contextgrader.grading.store.labs import Lab, Question, digest_of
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
        self._recorded_checks = recorded_checks(classroom.root).get(lab.name)
        self._checks = checks_version(lab.name) if self._recorded_checks else ""
        self._seeds = list(rules.variables.values())
        hidden = [line for slot in lab.slots.values() if not slot.checks for line in slot.hidden_lines]
        self._secrets = self._seeds + hidden

    def not_yet_marked(self, students: list[str]) -> list[str]:
        entries = read_entries(self.classroom, self.lab)
        return [student for student in students if not self._is_current(student, entries.get(student))]

    def _is_current(self, student: str, entry: Entry | None) -> bool:
        """Say whether the saved marks are for this very work, under these very tests."""
        result = load_result(self.classroom, self.lab.name, student)
        if not (result and entry and self.classroom.folder("autograded", self.lab.name, student).exists()):
            return False
        saved = {item.question: item.auto_score for item in result.items}
        if any(saved.get(question) != mark.auto for question, mark in entry.marks.items()):
            return False  # stock nbgrader has marked it since
        try:
            return result.fingerprint == self._fingerprint(self._files(student))
        except NotGradable:
            return False

    def prepare(self, student: str) -> Pending:
        files = self._files(student)
        submission = understand(files, self.lab, self._labs)
        work = digest_of({name: content for name, content in files.items() if name not in RECEIPTS})
        return Pending(student, submission, work, self._fingerprint(files), self.job(submission))

    def job(self, submission: Submission) -> Job:
        steps = {notebook.master.name: marks.steps_of(notebook) for notebook in submission.notebooks}
        given = {name: content for name, content in self.lab.files.items() if name not in self._students_own}
        return Job(steps, self.lab.files | submission.files | given, self.rules)

    def mark(self, submission: Submission, run: Run) -> Marked:
        items: list[Item] = []
        files = {}
        for notebook in submission.notebooks:
            outcomes = marks.outcomes_of(notebook, run)
            items += [marks.withhold(item, self._secrets) for item in marks.mark(notebook, outcomes)]
            graded = marks.graded_notebook(notebook, outcomes)
            for tidier in self._tidiers:
                graded, _ = tidier(graded, {})
            text = json.dumps(graded, ensure_ascii=False) + "\n"
            files[notebook.master.file_name] = text.encode(errors="replace")
        absent = [master for master in self.lab.masters if master.name not in run.outcomes]
        items += [item for master in absent for item in marks.not_handed_in(master)]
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
        for seed in map(str.encode, self._seeds):
            written = {name: data.replace(seed, marks.WITHHELD.encode()) for name, data in written.items()}
        changed = _changed(lab, earlier.items, marked.items) if earlier and new_work else set()
        save_marks(classroom, lab, student, marked.items, submission.timestamp, changed)
        files = without_clashes(pending.job.files | written | submission.receipts)
        replace_folder(classroom.folder("autograded", lab.name, student), files, staging=classroom.staging)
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

    def _concerns(self, submission: Submission, items: list[Item]) -> Iterator[str]:
        if submission.passed_over:
            yield f"notebooks passed over: {some(submission.passed_over)}"
        if lacking := [item.grade_id or "" for item in items if item.explanation == marks.NOT_IN_NOTEBOOK]:
            yield f"its notebook lacks the exercise, so mark by hand: {some(lacking)}"
        if self.lab.is_ours:
            cells = [item for notebook in submission.notebooks for item in notebook.cells]
            code = [item.cell.source for item in cells if item.runs and not item.is_locked]
            yield from tampering.signs_in_code([*code, *self._modules(submission).values()], self.lab)

    def _work(self, submission: Submission) -> dict[str, str]:
        """Return what the student wrote, by cell or file."""
        work = self._modules(submission)
        for notebook in submission.notebooks:
            for number, item in enumerate(notebook.cells, start=1):
                if item.slot and item.slot.is_answer:
                    own_words, _, _ = item.cell.source.partition(FROM_A_GIVEN_CELL)
                    work[self.lab.label(*item.slot.question)] = own_words
                elif item.runs and not item.slot and notebook.master.is_added(item.cell):
                    work[f"cell {number} of {notebook.master.name}"] = item.cell.source
        return {name: text[: marks.MAX_SHOWN_CHARACTERS] for name, text in work.items()}

    def _modules(self, submission: Submission) -> dict[str, str]:
        names = [name for name in submission.files if name.endswith(".py") and name not in self.lab.files]
        return {name: submission.files[name].decode(errors="replace") for name in names}

    def _files(self, student: str) -> Files:
        folder = self.classroom.folder("submitted", self.lab.name, student)
        return read_folder(folder, self.classroom.layout.ignore)

    def _fingerprint(self, files: Files) -> str:
        """The grader's own version is left out, so that an upgrade regrades nothing."""
        rules = self.rules
        limits = [rules.timeout_seconds, rules.memory_bytes, rules.variables, self._students_own]
        inputs = [digest_of(files), self.lab.digest, self._recorded_checks, limits]
        return digest_of({"": json.dumps(inputs).encode()})


def _changed(lab: Lab, before: list[Item], after: list[Item]) -> set[Question]:
    """Return where a manual mark may not fit new work: any test or task, and an answer that differs."""
    answers = {question for question, slot in lab.slots.items() if slot.is_answer}
    earlier = {item.question: item.text for item in before if item.question in answers}
    return {item.question for item in after if earlier.get(item.question) != item.text}
