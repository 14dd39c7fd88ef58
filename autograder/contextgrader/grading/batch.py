"""Grade a course. Submissions run in parallel; this one thread does all the writing."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from contextgrader.catalog import checks_version
from contextgrader.course import record_checks, recorded_checks
from contextgrader.grading.book import read_entries
from contextgrader.grading.classroom import Classroom, open_classroom
from contextgrader.grading.conditions import Options, rules_for
from contextgrader.grading.errors import GradingError, NotGradable
from contextgrader.grading.examiner import Examiner, Pending
from contextgrader.grading.exports import Row
from contextgrader.grading.intake import take_in
from contextgrader.grading.labs import Lab, read_lab
from contextgrader.grading.publishing import publish
from contextgrader.grading.rehearsal import rehearse
from contextgrader.grading.roster import enrol, read_roster
from contextgrader.grading.running.jobs import Run
from contextgrader.grading.running.pools import Pool


@dataclass
class Summary:
    root: Path
    rows: list[Row] = field(default_factory=list)
    marked_now: int = 0
    unchanged: int = 0
    warnings: list[str] = field(default_factory=list)


def grade_course(folder: Path, options: Options, pool: Pool) -> Summary:
    with open_classroom(folder) as classroom:
        summary = Summary(classroom.root)
        labs = [read_lab(classroom, assignment) for assignment in classroom.book.assignments]
        labs.sort(key=lambda lab: lab.name)
        chosen = _choose_labs(labs, options.labs)
        if options.roster:
            enrol(classroom, labs, read_roster(options.roster))
        if options.submissions:
            summary.warnings += take_in(classroom, options.submissions, labs, chosen)

        work = []
        for lab in chosen:
            if students := classroom.submitters(lab.name):
                examiner = Examiner(classroom, lab, labs, rules_for(classroom, lab, options))
                due = _due(examiner, students, options)
                summary.unchanged += len(students) - len(due)
                work += [(examiner, due)] if due else []
        with tqdm(
            total=sum(len(due) for _, due in work), unit="submission", disable=None if work else True
        ) as bar:
            for examiner, due in work:
                _grade_lab(examiner, due, pool, summary, bar.update)
        summary.rows = publish(classroom, labs, asked_for=chosen if options.labs else [])
        return summary


def _choose_labs(labs: list[Lab], wanted: tuple[str, ...]) -> list[Lab]:
    chosen = []
    for word in wanted:
        prefix = f"{word.zfill(2)}_" if word.isdigit() else word.lower()
        found = [lab for lab in labs if lab.name == word] or [
            x for x in labs if x.name.lower().startswith(prefix)
        ]
        if len(found) != 1:
            raise GradingError(f"--lab {word} must name one of: {', '.join(lab.name for lab in labs)}.")
        chosen.append(found[0].name)
    return [lab for lab in labs if lab.name in chosen or not wanted]


def _due(examiner: Examiner, students: list[str], options: Options) -> list[str]:
    """Return the students whose work must be run."""
    classroom, name = examiner.classroom, examiner.lab.name
    if options.accept_new_checks and _checks_changed(classroom, name):
        record_checks(classroom.root, [name])
    entries = read_entries(classroom, examiner.lab)
    return [s for s in students if options.force or not examiner.is_current(s, entries.get(s))]


def _checks_changed(classroom: Classroom, lab: str) -> bool:
    recorded = recorded_checks(classroom.root).get(lab)
    return recorded is not None and recorded != checks_version(lab)


def _grade_lab(
    examiner: Examiner, students: list[str], pool: Pool, summary: Summary, advance: Callable[[], object]
) -> None:
    running: dict[Future[Run], Pending] = {}
    rehearsed = False

    def finish_some() -> None:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            summary.marked_now += _finish(examiner, running.pop(future), future)
            advance()

    ready = _ready(examiner, students, advance)
    for pending in ready:
        if not rehearsed:
            _require_same_checks(examiner)
            try:
                summary.warnings += rehearse(examiner, lambda job: pool.submit(job).result())
            except NotGradable as problem:
                for refused in pending, *ready:
                    examiner.refuse(refused.student, str(problem), public=False)
                return
            rehearsed = True
        running[pool.submit(pending.job)] = pending
        while len(running) > 2 * pool.size:  # enough to keep every core busy, and memory flat
            finish_some()
    while running:
        finish_some()


def _require_same_checks(examiner: Examiner) -> None:
    name = examiner.lab.name
    if _checks_changed(examiner.classroom, name):
        raise GradingError(
            f"The installed checks of {name} ({checks_version(name)}) are not those that this course marks "
            f"with ({recorded_checks(examiner.classroom.root)[name]}). Install the contextlab that made the "
            "course, or pass --accept-new-checks to regrade everyone's work on this lab with the new ones."
        )


def _ready(examiner: Examiner, students: list[str], advance: Callable[[], object]) -> Iterator[Pending]:
    for student in students:
        try:
            pending = examiner.prepare(student)
        except Exception as error:  # no submission stops the batch
            examiner.refuse(student, _reason(error))
            advance()
        else:
            yield pending


def _finish(examiner: Examiner, pending: Pending, future: Future[Run]) -> bool:
    try:
        run = future.result()
        items, notebooks = examiner.mark(pending.submission, run)
    except GradingError:
        raise
    except Exception as error:
        examiner.refuse(pending.student, _reason(error))
        return False
    examiner.save(pending, items, run.files | notebooks)
    return True


def _reason(error: Exception) -> str:
    if isinstance(error, NotGradable):
        return str(error)
    return f"the grader failed on it ({type(error).__name__}: {str(error)[:200]})"
