"""Grade the instructor's own answers first. If they fail here, a student's zero would mean nothing."""

import contextlib
from dataclasses import replace

from nbgrader.converters import Autograde

from contextgrader.grading.marking.examiner import Examiner
from contextgrader.grading.mending.submission import Submission
from contextgrader.grading.mending.tracked_cells import mend
from contextgrader.grading.problems import NotGradable
from contextgrader.grading.running.engine import Engine
from contextgrader.grading.running.jobs import Job, Run, Step
from contextgrader.grading.running.pools import Pool
from contextgrader.grading.running.rules import preloadable
from contextgrader.grading.running.runner import run_job
from contextgrader.grading.running.sandbox import Isolation
from contextgrader.grading.store.labs import course_cells
from contextgrader.grading.store.results import Item

LACKS = ("ModuleNotFoundError", "FileNotFoundError")
LIST_MODULES = Step("import sys\nprint(*[n for n in sys.modules if '.' not in n or n.startswith('context')])")


def try_model_answers(examiner: Examiner, pool: Pool) -> list[str]:
    """Return warnings about the lab, or raise NotGradable if no student could earn some of its points."""
    classroom, lab = examiner.classroom, examiner.lab
    _require_plain_python(examiner)
    notebooks = [
        mend(cells, master)
        for master in lab.masters
        if (cells := course_cells(classroom, "source", lab.name, master.name))
    ]
    model = Submission(notebooks)
    job = examiner.job(model)
    here = _run_and_learn_imports(examiner, job, pool)
    failed = _failed(examiner, model, here)
    if not failed:
        return []

    errors = [outcome.error for outcome in here.all_outcomes() if outcome.error]
    cause = f"{errors[0]['ename']}: {errors[0]['evalue'][:200]}" if errors else failed[0].explanation
    problem = f"the source notebook's own answers fail {failed[0].grade_id} here ({' '.join(cause.split())})"
    if any(error["ename"] in LACKS for error in errors):
        raise NotGradable(f"{problem}; install what is missing, or put it in the lab's source folder")
    # This is the instructor's code, so it may run as stock nbgrader would run it.
    with contextlib.closing(Engine(Isolation.NONE, kernels=True, keep_environment=True)) as engine:
        if len(_failed(examiner, model, run_job(engine, job))) < len(failed):
            raise NotGradable(
                f"{problem}, but pass in an ordinary kernel; let the lab read its data with --share, "
                "or grade it with `nbgrader autograde`"
            )
    return [f"{problem}; check that test"]


def _run_and_learn_imports(examiner: Examiner, job: Job, pool: Pool) -> Run:
    """What the model answers and their checks import on the way is then loaded once, not for each student."""
    notebooks = {name: [*steps, LIST_MODULES] for name, steps in job.notebooks.items()}
    done = pool.submit(replace(job, notebooks=notebooks)).result()
    lists = [outcomes.pop() for outcomes in done.outcomes.values()]
    printed = " ".join(output.get("text", "") for each in lists if each for output in each.outputs)
    loaded = preloadable([*examiner.rules.preload, *printed.split()], examiner.lab)
    examiner.rules = replace(examiner.rules, preload=loaded)
    return done


def _require_plain_python(examiner: Examiner) -> None:
    for master in examiner.lab.masters:
        language = master.metadata.get("kernelspec", {}).get("language", "python")
        if language.lower() != "python":
            raise NotGradable(f"{master.file_name} is in {language}; grade it with `nbgrader autograde`")
    stock = Autograde(examiner.classroom.layout, config=examiner.classroom.config)
    for step in stock.sanitize_preprocessors + stock.autograde_preprocessors:
        name = step if isinstance(step, str) else f"{step.__module__}.{getattr(step, '__name__', step)}"
        if not name.startswith(("nbgrader.", "nbconvert.")):
            raise NotGradable(f"the course adds its own step {name}, which only `nbgrader autograde` runs")


def _failed(examiner: Examiner, model: Submission, run: Run) -> list[Item]:
    items = examiner.mark(model, run).items
    return [item for item in items if item.misconception and item.auto_score == 0]
