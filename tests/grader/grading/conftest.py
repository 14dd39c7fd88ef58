import shutil
import sys

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from contextgrader.course import choose_units, make_course
from contextgrader.grading.batch import grade_course
from contextgrader.grading.options import Options
from contextgrader.grading.problems import GradingError
from contextgrader.grading.running.pools import local_pool
from contextgrader.grading.running.sandbox import best_isolation
from support.classes import KERNEL, forked_nbgrader, homework, make_plain_course, tracked


def has_sandbox():
    try:
        return sys.platform == "linux" and bool(best_isolation())
    except GradingError:
        return False


@pytest.fixture(scope="session")
def sandbox_flags():
    return [] if has_sandbox() else ["--no-sandbox"]


@pytest.fixture(scope="session")
def pool():
    with local_pool(2, sandbox=has_sandbox()) as pool:
        yield pool


@pytest.fixture(scope="session")
def grade(pool):
    return lambda course, **options: grade_course(course, Options(**options), pool)


@pytest.fixture(scope="session")
def pristine_course(tmp_path_factory):
    """A plain nbgrader course: the lab "hw", and a lab "pair" of two notebooks and a data file."""

    def notebook(answer, test, points):
        solution = tracked(
            new_code_cell, f"### BEGIN SOLUTION\n{answer}\n### END SOLUTION", "work", answer=True
        )
        return new_notebook(
            cells=[solution, tracked(new_code_cell, test, "test", points=points)], metadata=KERNEL
        )

    sources = {
        "hw/hw.ipynb": homework(),
        "pair/numbers.txt": "1 2 3",
        "pair/first.ipynb": notebook(
            "total = sum(map(int, open('numbers.txt').read().split()))\nopen('total.txt', "
            "'w').write(str(total))",
            "assert total == 6",
            1,
        ),
        "pair/second.ipynb": notebook("credit = 4", "assert open('total.txt').read() == '6'\ncredit", 4),
    }
    return make_plain_course(tmp_path_factory.mktemp("plain") / "course", sources)


@pytest.fixture
def course(pristine_course, tmp_path):
    return shutil.copytree(pristine_course, tmp_path / "course é")


@pytest.fixture(scope="session")
def pristine_own_course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "course"
    with forked_nbgrader():
        make_course(folder, choose_units(["3"]))
    return folder


@pytest.fixture
def own_course(pristine_own_course, tmp_path):
    return shutil.copytree(pristine_own_course, tmp_path / "moved course")
