"""Run a job so that a cell which wrecks its process costs only that cell.

When a process is lost, a new one replays the cells before it, and carries on after it. Ordinary
submissions pay nothing for this, and it works the same in a fork and in a real kernel.
"""

import ast
import contextlib
import dataclasses
import json
import re
import time
from pathlib import Path

from contextgrader.folders import Files, list_files, write_files
from contextgrader.grading.formats.python import DEFINITIONS, IMPORTS
from contextgrader.grading.problems import NotGradable
from contextgrader.grading.running.engine import Engine
from contextgrader.grading.running.jobs import Job, Outcome, Rules, Run, Step
from contextgrader.grading.running.session import TIMED_OUT

MAX_WRITTEN_BYTES = 50_000_000  # of the files that a submission writes, kept beside its graded notebook
MAX_WRITTEN_FILES = 1_000
MAX_NOTEBOOK_OUTPUT_BYTES = 30_000_000


def run_job(engine: Engine, job: Job) -> Run:
    outcomes: dict[str, list[Outcome | None]] = {}
    written: Files = {}
    for name, steps in job.notebooks.items():
        files = job.files | written
        light = [None if step.demo else step for step in steps]
        outcomes[name], new_files = _run_notebook(engine, light, files, job.rules)
        if _missed_a_demo(steps, outcomes[name]):
            outcomes[name], new_files = _run_notebook(engine, list(steps), files, job.rules)
        written |= new_files
    return Run(outcomes, written)


def _run_notebook(
    engine: Engine, plan: list[Step | None], files: Files, rules: Rules
) -> tuple[list[Outcome | None], Files]:
    """`plan` is what a replay runs; it loses whatever did harm."""
    outcomes: dict[int, Outcome] = {}
    retried: set[int] = set()
    room_bytes, deadline = MAX_NOTEBOOK_OUTPUT_BYTES, time.monotonic() + rules.notebook_seconds
    while True:
        with engine.folder() as folder:
            write_files(folder / "work", files)
            lost = False
            with contextlib.closing(engine.open(folder, rules)) as session:
                for index, step in enumerate(plan):
                    if step is None:
                        continue
                    if time.monotonic() > deadline:
                        raise NotGradable(f"its cells were still running after {rules.notebook_seconds:g} s")
                    outcome = session.run(step)
                    lost, cause = outcome.fatal, outcome.error["ename"] if outcome.error else None
                    if lost and cause != TIMED_OUT and index not in retried:
                        retried.add(index)  # an earlier cell, or another program, may be to blame
                        break
                    if index not in outcomes:
                        room_bytes -= len(json.dumps(outcome.outputs))
                        outcomes[index] = outcome if room_bytes > 0 else _bare(outcome)
                    if lost or (step.is_test and cause == TIMED_OUT) or (step.witnessed and cause):
                        plan[index] = _salvage(step)
                    if lost:
                        break
            if not lost:
                return [outcomes.get(index) for index in range(len(plan))], _written(folder / "work", files)


def _salvage(step: Step) -> Step | None:
    """Return what can be replayed of a harmful cell: its definitions, without the calls."""
    try:
        body = ast.parse(step.source).body
    except (SyntaxError, ValueError, RecursionError):
        return None
    kept = [node for node in body if isinstance(node, DEFINITIONS + IMPORTS) or _is_constant(node)]
    return Step(ast.unparse(ast.Module(kept, []))) if 0 < len(kept) < len(body) else None


def _is_constant(node: ast.stmt) -> bool:
    works = any(isinstance(part, ast.Call | ast.BinOp | ast.comprehension) for part in ast.walk(node))
    return isinstance(node, ast.Assign | ast.AnnAssign) and not works


def _missed_a_demo(steps: list[Step], outcomes: list[Outcome | None]) -> bool:
    """Say whether the student's code wanted a name that a demo left out would have given it."""
    errors = " ".join(outcome.error["evalue"] for outcome in outcomes if outcome and outcome.error)
    wanted = set(re.findall(r"name '(\w+)' is not defined", errors))
    return bool(wanted) and any(wanted & set(re.findall(r"\w+", step.source)) for step in steps if step.demo)


def _bare(outcome: Outcome) -> Outcome:
    """Keep only what decides the mark."""
    results = [o for o in outcome.outputs if o["output_type"] == "execute_result" and len(str(o)) < 200]
    return dataclasses.replace(outcome, outputs=[outcome.error] if outcome.error else results[:1])


def _written(folder: Path, given: Files) -> Files:
    written: Files = {}
    room_bytes = MAX_WRITTEN_BYTES
    for name, path in list_files(folder, ignore=["__pycache__"]).items():
        with contextlib.suppress(OSError):
            fits = path.stat().st_size <= room_bytes and len(written) < MAX_WRITTEN_FILES
            if fits and (content := path.read_bytes()) != given.get(name):
                written[name] = content
                room_bytes -= len(content)
    return written
