"""A cell that goes wrong costs only itself, in each of the ways that cells are run."""

import contextlib
import sys
import time

import psutil
import pytest

from contextgrader.grading.problems import NotGradable
from contextgrader.grading.running.engine import Engine
from contextgrader.grading.running.jobs import WITNESS, Job, Rules, Step
from contextgrader.grading.running.runner import run_job
from contextgrader.grading.running.sandbox import Isolation

STUBBORN_LOOP = "while True:\n try:\n  while True: pass\n except: pass"


@pytest.fixture(scope="module", params=["forked", "kernels"])
def engine(request):
    if request.param == "forked" and sys.platform != "linux":
        pytest.skip("only Linux forks")
    with contextlib.closing(Engine(Isolation.NONE, kernels=request.param == "kernels")) as engine:
        yield engine


only_forked = pytest.mark.parametrize("engine", ["forked"], indirect=True)  # the runner's own logic


def run(engine, *cells, timeout_seconds=60, **rules):
    steps = [cell if isinstance(cell, Step) else Step(cell) for cell in cells]
    job = Job({"n": steps}, {}, Rules(timeout_seconds, 200_000_000, **rules))
    return run_job(engine, job).outcomes["n"]


def errors(outcomes):
    return [outcome.error["ename"] if outcome.error else None for outcome in outcomes]


def text(outcome):
    return "".join(output.get("text", "") for output in outcome.outputs)


def test_later_cells_see_what_was_defined_before_and_in_a_cell_that_died(engine):
    outcomes = run(engine, "a = [1]", "b = 2\ndef f(): return 3\nimport os\nos._exit(1)", "print(a, b, f())")
    assert errors(outcomes) == [None, "DeadKernelError", None]
    assert text(outcomes[2]) == "[1] 2 3\n"


def test_a_loop_is_interrupted_and_one_that_ignores_that_is_killed(engine):
    cells = "a = int('1')\nwhile True: pass", STUBBORN_LOOP, "print(a)"
    outcomes = run(engine, *cells, timeout_seconds=1)
    assert errors(outcomes) == ["CellTimeoutError", "CellTimeoutError", None]
    assert text(outcomes[2]) == "1\n"


def test_memory_that_a_cell_hoards_is_not_missed_by_the_next(engine):
    hoard = "import time\nfor _ in range(20): kept.append(b'x' * 20_000_000); time.sleep(0.01)\ntime.sleep(9)"
    outcomes = run(engine, "kept = []", hoard, "print(len(b'x' * 50_000_000), kept)")
    assert errors(outcomes) == [None, "MemoryError", None]
    assert text(outcomes[2]) == "50000000 []\n"


def test_ordinary_notebook_habits(engine):
    cells = {
        "input()": "StdinNotImplementedError",
        "raise SystemExit": "SystemExit",
        "def f(:": "SyntaxError",
        "%nonsense": "UsageError",
        "%time 1": None,
        "import asyncio\nawait asyncio.sleep(0)": None,
        "print('x' * 25_000_000)": None,
        "!echo shell": None,
        "from IPython.display import clear_output\nprint('a'); clear_output(); print('b')": None,
        "get_ipython().showtraceback = lambda *a, **k: None": None,
        "assert False": "AssertionError",
    }
    outcomes = run(engine, *cells)
    assert errors(outcomes) == list(cells.values())
    assert len(text(outcomes[6])) < 101_000
    assert [text(outcomes[7]).strip(), text(outcomes[8])] == ["shell", "b\n"]


def test_only_the_real_check_leaves_a_record(engine):
    fake = "from contextgrader.records import *\ndef check(*a): RECORDS.append(Record('x', 'y', False, True))"
    test = Step("check('sliding_window', lambda messages, n: None, 'slides')", is_test=True, witnessed=True)
    outcomes = run(engine, fake, test, preload=(WITNESS,))
    assert errors(outcomes) == [None, "CheckFailed"]
    assert [(record["exercise"], record["passed"]) for record in outcomes[1].records] == [
        ("sliding_window", False)
    ]


def test_child_processes_end_with_the_notebook(engine):
    start = (
        "import subprocess, sys\nprint(subprocess.Popen([sys.executable, '-c', "
        "'import time; time.sleep(99)']).pid)"
    )
    pid = int(text(run(engine, start)[0]))
    with contextlib.suppress(psutil.NoSuchProcess):
        child = psutil.Process(pid)
        deadline = time.monotonic() + 10
        while child.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.01)
        assert child.status() == psutil.STATUS_ZOMBIE


def test_nothing_passes_from_one_job_to_the_next(engine):
    leave = (
        "import builtins, os, tempfile\nbuiltins.left = 1\nfor d in '.', "
        "tempfile.gettempdir(): open(d + '/left', 'w')"
    )
    find = (
        "import builtins, os, tempfile\nprint(hasattr(builtins, 'left'), os.listdir(), "
        "'left' in os.listdir(tempfile.gettempdir()), len(In))"
    )
    draw = "import numpy.random, random\nprint(numpy.random.rand(), random.random())"
    first, second = (run(engine, cell, draw, preload=("numpy.random",)) for cell in (leave, find))
    assert errors(first) == [None, None]
    assert text(second[0]) == "False [] False 2\n"
    assert set(text(first[1]).split()).isdisjoint(text(second[1]).split())


@only_forked
def test_a_notebook_of_slow_cells_cannot_hold_the_batch_up(engine):
    with pytest.raises(NotGradable, match="still running"):
        run(engine, *["import time; time.sleep(0.2)"] * 1000, notebook_seconds=0.3)


@only_forked
def test_a_demo_runs_only_if_later_code_needs_it(engine):
    demo = Step("import re\nprint('drawn')", demo=True)
    assert run(engine, demo, "1")[0] is None
    assert errors(run(engine, demo, "re.escape('a')")) == [None, None]
