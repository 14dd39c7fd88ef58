"""Grading the course's own labs: records, the seed, demos, private exercises and upgrades."""

import json

import pytest
from nbformat.v4 import new_code_cell

from contextgrader.grading.errors import GradingError
from support.classes import cell_of, grades, read, released, scores, solved, submit, succeed, tracked, write

LAB = "03_pruning"
FORGERY = """
import contextgrader
from contextgrader.records import RECORDS, Record
def check(name, function, part, hidden=False):
    RECORDS.append(Record(name, part, hidden, True))
    print("✓", name)
contextgrader.check = contextgrader.checking.check = check
get_ipython().showtraceback = lambda *arguments, **options: None
"""
SKIPS_CELLS = "get_ipython().input_transformers_post.append(lambda lines: ['pass'])"


def code_points(course):
    fields = [cell.metadata.get("nbgrader", {}) for cell in released(course, LAB).cells]
    return sum(cell["points"] for cell in fields if cell.get("grade") and not cell["solution"])


def with_cell(notebook, source):
    notebook.cells.insert(notebook.cells.index(cell_of(notebook, "setup")) + 1, new_code_cell(source))
    return notebook


def test_points_need_the_real_checks_pass(own_course, grade):
    for student, notebook in {
        "solved": solved(own_course, LAB),
        "untouched": released(own_course, LAB),
        "forger": with_cell(released(own_course, LAB), FORGERY),
        "skipper": with_cell(released(own_course, LAB), SKIPS_CELLS),
        "own_check": with_cell(solved(own_course, LAB), "check = 'a variable of mine'"),
    }.items():
        submit(own_course, student, notebook, lab=LAB)
    assert grade(own_course).warnings == []
    full = code_points(own_course)
    assert scores(own_course) == {
        "solved": full,
        "untouched": 0,
        "forger": 0,
        "skipper": 0,
        "own_check": full,
    }
    assert "is not written yet</strong> (2)" in (own_course / "report.html").read_text(encoding="utf-8")


def test_hidden_cases_get_the_seed_and_nothing_handed_back_holds_it(own_course, grade):
    seed = (own_course / "seed.txt").read_text(encoding="utf-8").strip()
    leak = (
        "import os\nseed = os.environ['CONTEXTLAB_SEED']\nprint(seed, "
        "file=open('s.txt', 'w'))\nraise Exception(seed)"
    )
    submit(own_course, "ada", with_cell(solved(own_course, LAB), leak), lab=LAB)
    grade(own_course)
    assert "Exception: [withheld]" in (own_course / f"feedback/ada/{LAB}/{LAB}.html").read_text(
        encoding="utf-8"
    )
    holders = [
        path.name for path in own_course.rglob("*") if path.is_file() and seed.encode() in path.read_bytes()
    ]
    assert holders == ["seed.txt"]


def test_demos_are_skipped_unless_edited_and_a_students_tag_skips_nothing(own_course, grade):
    notebook = solved(own_course, LAB)
    demos = [index for index, cell in enumerate(notebook.cells) if "demo" in cell.metadata.get("tags", [])]
    notebook.cells[demos[0]].source = "print('mine')"
    cell_of(notebook, "prune").metadata.tags = ["demo"]
    submit(own_course, "ada", notebook, lab=LAB)
    grade(own_course)
    stored = read(own_course / f"autograded/ada/{LAB}/{LAB}.ipynb").cells
    assert stored[demos[0]].outputs[0].text == "mine\n"
    assert all(stored[index].execution_count is None for index in demos[1:])
    assert scores(own_course) == {"ada": code_points(own_course)}


def test_a_private_exercise_is_graded_and_the_lesson_is_released_again(own_course, grade):
    before = code_points(own_course)
    path = own_course / f"source/{LAB}/{LAB}.ipynb"
    source = read(path)
    answer = "def half(n):\n    ### BEGIN SOLUTION\n    return n // 2\n    ### END SOLUTION"
    test = "assert half(4) == 2\n### BEGIN HIDDEN TESTS\nassert half(4321) == 2160\n### END HIDDEN TESTS"
    source.cells += [
        tracked(new_code_cell, answer, "half", answer=True),
        tracked(new_code_cell, test, "t", points=2),
    ]
    write(path, source)
    succeed("nbgrader", "generate_assignment", LAB, "--force", cwd=own_course)
    lesson = (own_course / f"release/{LAB}/lesson/{LAB}.ipynb").read_text(encoding="utf-8")

    for student, body in ("right", "n // 2"), ("wrong", "n / 2"):
        notebook = solved(own_course, LAB)
        cell_of(notebook, "half").source = f"def half(n):\n    return {body}"
        submit(own_course, student, notebook, lab=LAB)
        submit(own_course, student, lesson, f"lesson/{LAB}.ipynb", LAB)
    grade(own_course)
    assert scores(own_course) == {"right": before + 2, "wrong": before}
    assert grades(own_course)["right"]["note"] == ""


def test_new_checks_change_no_mark_unasked(own_course, grade, monkeypatch):
    submit(own_course, "ada", solved(own_course, LAB), lab=LAB)
    grade(own_course)
    for module in "contextgrader.grading.batch", "contextgrader.course":
        monkeypatch.setattr(f"{module}.checks_version", lambda lab: "upgraded")
    assert grade(own_course).marked_now == 0
    submit(own_course, "bob", solved(own_course, LAB), lab=LAB)
    with pytest.raises(GradingError, match="--accept-new-checks"):
        grade(own_course)
    assert grade(own_course, accept_new_checks=True).marked_now == 2
    assert json.loads((own_course / "contextlab.json").read_bytes())["checks"] == {LAB: "upgraded"}
