"""Grading a class: against stock nbgrader, at ten times the size, and killed at random moments.

Times include start-up and feedback. CPU time counts every process that a command starts.
CLASS_SIZE (default 100) sets the size of the class.
"""

import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from support.classes import enrol_class, gradebook_rows, scores, succeed

CLASS_SIZE = int(os.environ.get("CLASS_SIZE", "100"))
GRADE = [sys.executable, "-m", "contextgrader", "grade"]


def make_class(course, lab, size):
    succeed("contextgrader", "course", course, "--units", lab)
    enrol_class(course, lab, size)
    return course


def measure(command, course):
    """Return wall seconds, CPU seconds, and the command's own peak resident memory in MB."""
    before, start, peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with subprocess.Popen(
        command, cwd=course, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak_mb = max(peak_mb, watched.memory_info().rss / 1e6)
            time.sleep(0.05)
    assert process.returncode == 0
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2]), peak_mb


@pytest.mark.parametrize("lab", ["03_pruning", "05_pitfalls", "09_memory"])
def test_against_stock_nbgrader(lab, tmp_path):
    ours = make_class(tmp_path / "ours", lab, CLASS_SIZE)
    stock = shutil.copytree(ours, tmp_path / "stock")
    steps = [
        measure([sys.executable, "-m", "nbgrader", s, lab], stock) for s in ("autograde", "generate_feedback")
    ]
    stock_wall, stock_cpu, _ = map(sum, zip(*steps, strict=True))
    wall, cpu, _ = measure(GRADE, ours)
    again, _, _ = measure(GRADE, ours)
    print(
        f"\n{CLASS_SIZE} submissions of {lab}: nbgrader {stock_wall:.0f} s ({stock_cpu:.0f} s of CPU), "
        f"contextlab {wall:.1f} s ({cpu:.1f} s of CPU): {stock_wall / wall:.1f}x by the clock, "
        f"{stock_cpu / cpu:.1f}x by CPU. A second run with nothing new: {again:.1f} s."
    )
    expected, got = gradebook_rows(stock, lab), gradebook_rows(ours, lab)
    assert {key: got[key][0] for key in got if len(key) == 3} == {
        key: expected[key][0] for key in expected if len(key) == 3
    }
    assert stock_wall / wall >= 10


def test_ten_times_the_class(tmp_path):
    figures = []
    for size in CLASS_SIZE, 10 * CLASS_SIZE:
        course = make_class(tmp_path / str(size), "03_pruning", size)
        figures.append(measure(GRADE, course))
        assert len([score for score in scores(course).values() if score is not None]) == size
        print(
            "\n{} submissions: {:.1f} s, {:.1f} s of CPU, grader's peak {:.0f} MB".format(size, *figures[-1])
        )
    (small_wall, _, small_mb), (large_wall, _, large_mb) = figures
    assert large_wall <= 11 * small_wall
    assert large_mb <= 1.2 * small_mb


def test_twenty_kills_damage_nothing(tmp_path):
    lab, size, rng = "03_pruning", 12, random.Random(0)
    fresh = make_class(tmp_path / "fresh", lab, size)
    whole = shutil.copytree(fresh, tmp_path / "whole")
    wall, _, _ = measure(GRADE, whole)
    start_up, _, _ = measure(GRADE, whole)
    saved = []
    for kill in range(20):
        course = shutil.copytree(fresh, tmp_path / f"kill{kill}")
        with subprocess.Popen(GRADE, cwd=course, stdout=subprocess.DEVNULL) as grader:
            while not (course / ".contextlab").exists():  # until then it has touched nothing
                time.sleep(0.01)
            time.sleep(rng.uniform(0, wall - start_up))
            family = psutil.Process(grader.pid).children(recursive=True)
            grader.kill()
        assert psutil.wait_procs(family, timeout=30)[1] == []
        with closing(sqlite3.connect(course / "gradebook.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        partial = gradebook_rows(course, lab)
        students = {key[0] for key in partial}
        assert partial == {key: row for key, row in gradebook_rows(whole, lab).items() if key[0] in students}
        saved.append(len(students))
        measure(GRADE, course)
        assert gradebook_rows(course, lab) == gradebook_rows(whole, lab)
        assert (course / "grades.csv").read_bytes() == (whole / "grades.csv").read_bytes()
    print(f"\n20 kills, with this many of {size} submissions saved: {sorted(saved)}. Every rerun matched.")
