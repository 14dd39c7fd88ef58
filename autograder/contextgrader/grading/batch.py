"""Grade a course. Submissions run in parallel; this one thread does all the writing."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from tqdm import tqdm

from contextgrader.course import guard_buttons, record_checks, recorded_checks
from contextgrader.grading.intake.enrolment import take_register
from contextgrader.grading.intake.steps import take_in
from contextgrader.grading.marking.examiner import Examiner, Pending
from contextgrader.grading.marking.model_answers import try_model_answers
from contextgrader.grading.options import Options
from contextgrader.grading.problems import GradingError, NotGradable, Notice, some
from contextgrader.grading.publishing.publish import Summary, publish
from contextgrader.grading.running.jobs import Run
from contextgrader.grading.running.pools import Pool
from contextgrader.grading.running.rules import rules_for
from contextgrader.grading.store.classroom import Classroom, open_classroom
from contextgrader.grading.store.gradebook import read_entries
from contextgrader.grading.store.labs import Lab, find_lab, read_labs
from contextgrader.grading.store.people import Directory


def grade_course(folder: Path, options: Options, pool: Pool) -> Summary:
    with open_classroom(folder) as classroom:
        summary, labs = Summary(classroom.root), read_labs(classroom)
        asked = sorted({find_lab(labs, word).name for word in options.labs})
        _catch_up(classroom, labs, summary)
        summary.notices, remarks = take_in(classroom, labs, asked, options)
        summary.remarks += remarks
        _note_extensions(classroom, asked, options)

        work = []
        for lab in labs:
            if lab.name in (asked or [lab.name]) and (students := classroom.submitters(lab.name)):
                if options.accept_new_checks and lab.name in recorded_checks(classroom.root):
                    record_checks(classroom.root, [lab.name])
                examiner = Examiner(classroom, lab, labs, rules_for(classroom, lab, options))
                due = students if options.force else examiner.not_yet_marked(students)
                summary.unchanged += len(students) - len(due)
                work.append((examiner, due))
        total = sum(len(due) for _, due in work)
        with tqdm(total=total, unit="submission", disable=None if total else True) as bar:
            for examiner, due in work:
                _grade_lab(examiner, due, pool, summary, bar.update)

        publish(classroom, labs, asked, summary)
        classroom.ledger.save(classroom.root)
        return summary


def _catch_up(classroom: Classroom, labs: list[Lab], summary: Summary) -> None:
    """Take in what nbgrader, the instructor or an earlier release has done to the course."""
    if guard_buttons(classroom.root):
        summary.remarks.append("nbgrader_config.py has new lines that make Formgrader's buttons safe.")
    if removed := take_register(classroom, [lab.name for lab in labs]):
        summary.remarks.append(f"Left out, since they were removed from the gradebook: {some(removed)}.")
    for lab in (lab for lab in labs if lab.name not in classroom.ledger.marks):
        entries = read_entries(classroom, lab)
        classroom.ledger.marks[lab.name] = {student: entry.totals for student, entry in entries.items()}


def _note_extensions(classroom: Classroom, labs: list[str], options: Options) -> None:
    for name, days in options.extensions:
        directory = Directory(classroom.ledger.people.values())
        found = directory.with_id(name) or directory.named(name)
        if len(found) != 1 or not labs:
            raise GradingError(
                f"--extend needs --lab, and one student's id. {name!r} fits {len(found)} students."
            )
        for lab in labs:
            classroom.ledger.extensions.setdefault(lab, {})[min(found)] = days


def _grade_lab(
    examiner: Examiner, students: list[str], pool: Pool, summary: Summary, advance: Callable[[], object]
) -> None:
    running: dict[Future[Run], Pending] = {}

    def finish_some() -> None:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            summary.marked_now += _finish(examiner, running.pop(future), future, pool)
            advance()

    ready = _ready(examiner, students, advance)
    for number, pending in enumerate(ready):
        if number == 0:
            try:
                warnings = try_model_answers(examiner, pool)
            except NotGradable as problem:
                for refused in pending, *ready:
                    examiner.refuse(refused.student, str(problem), public=False)
                return
            summary.notices += [Notice("", examiner.lab.name, warning) for warning in warnings]
        running[pool.submit(pending.job)] = pending
        while len(running) > 2 * pool.size:  # enough to keep every core busy, and memory flat
            finish_some()
    while running:
        finish_some()


def _ready(examiner: Examiner, students: list[str], advance: Callable[[], object]) -> Iterator[Pending]:
    for student in students:
        try:
            pending = examiner.prepare(student)
        except Exception as error:  # no submission stops the batch
            examiner.refuse(student, _reason(error))
            advance()
        else:
            yield pending


def _finish(examiner: Examiner, pending: Pending, future: Future[Run], pool: Pool) -> bool:
    try:
        marked = examiner.mark(pending.submission, future.result())
        if marked.lost_points and (other := pending.submission.in_another_order()):
            second = examiner.mark(other, pool.submit(examiner.job(other)).result())
            marked = max(marked, second, key=lambda each: each.score)
    except GradingError:
        raise
    except Exception as error:
        examiner.refuse(pending.student, _reason(error))
        return False
    examiner.save(pending, marked)
    return True


def _reason(error: Exception) -> str:
    if isinstance(error, NotGradable):
        return str(error)
    return f"the grader failed on it ({type(error).__name__}: {str(error)[:200]})"
