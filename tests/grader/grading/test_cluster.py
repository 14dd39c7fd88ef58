"""Grading on a Dask cluster on loopback."""

import os
import signal
import sys
import threading

import pytest

from contextgrader.grading.batch import grade_course
from contextgrader.grading.options import Options
from contextgrader.grading.running.pools import Pool, cluster_pool
from support.classes import attempt, scores, submit

distributed = pytest.importorskip("distributed")


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGKILL")
def test_marks_are_right_though_a_worker_is_killed_midway(course, sandbox_flags):
    for number in range(10):
        body = "import time; time.sleep(0.2)\nreturn " + ("x * x" if number % 2 else "9")
        submit(course, f"s{number}", attempt(course, square=body))
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster,
        cluster_pool(cluster.scheduler_address, sandbox=not sandbox_flags) as pool,
    ):
        victim, jobs, killed = cluster.workers[0].pid, [], threading.Event()

        def submit_then_kill(job):
            jobs.append(pool.submit(job))
            if len(jobs) == 7:  # several are queued or running on each worker
                os.kill(victim, signal.SIGKILL)
                killed.set()
            return jobs[-1]

        grade_course(course, Options(), Pool(submit_then_kill, pool.size, ""))
    assert killed.is_set()
    assert scores(course) == {f"s{number}": 2 + number % 2 for number in range(10)}
