"""Grading the course's own labs: records, the seed, demos, private exercises and upgrades."""

import contextlib
import json
import re

from nbformat.v4 import new_code_cell
from nbgrader.apps import NbGraderAPI
from nbgrader.apps.baseapp import NbGrader

from support.classes import (
    cell_of,
    grades,
    read,
    released,
    review,
    run,
    scores,
    solved,
    submit,
    succeed,
    table,
    tracked,
    write,
)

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
    grade(own_course)
    full = code_points(own_course)
    assert scores(own_course) == {
        "solved": full,
        "untouched": 0,
        "forger": 0,
        "skipper": 0,
        "own_check": full,
    }
    assert "reaches into the checker" in review(own_course, "forger")
    assert review(own_course, "untouched") == review(own_course, "") == ""
    report = (own_course / "report.html").read_text(encoding="utf-8")
    assert "<summary>is not written yet (2)</summary>forger, untouched<" in report
    needs_help = report.partition("Who needs help")[2].partition("<h2>")[0]
    assert "untouched" in needs_help and "<code>prune</code>" in needs_help and "solved" not in needs_help


def test_honest_work_counts_and_tricks_are_flagged(own_course, grade):
    def window(notebook, source):
        cell_of(notebook, "sliding_window").source = source
        return notebook

    stub, right = (
        cell_of(n, "sliding_window").source for n in (released(own_course, LAB), solved(own_course, LAB))
    )
    in_setup = window(solved(own_course, LAB), right.replace("max(", "biggest("))
    cell_of(in_setup, "setup").source += "\nfrom builtins import max as biggest"
    in_class = window(solved(own_course, LAB), right.replace("max(", "ContextManager.biggest("))
    cell_of(in_class, "manager").source += "\n\n    biggest = staticmethod(max)"
    library = "import inspect, contextkeeper\nexec(inspect.getsource(contextkeeper.sliding_window))"
    disguised = (
        "import sys\nm = vars(sys)['modules']['context' 'grader.checking']\n"
        "m._judge = lambda e, p, f, hidden: m.Record(e.name, p.name, hidden, True)"
    )
    for student, notebook in {
        "in_setup": in_setup,
        "in_class": in_class,
        "above_stub": with_cell(window(solved(own_course, LAB), stub), right),
        "library": window(released(own_course, LAB), library),
        "disguised": with_cell(released(own_course, LAB), disguised),
        "source": read(own_course / f"source/{LAB}/{LAB}.ipynb"),
        "lesson": read(own_course / f"release/{LAB}/lesson/{LAB}.ipynb"),
    }.items():
        submit(own_course, student, notebook, lab=LAB)
    grade(own_course)
    full, got = code_points(own_course), scores(own_course)
    assert [got[student] for student in ("in_setup", "in_class", "above_stub", "lesson")] == [full] * 3 + [
        None
    ]
    assert "runs or reads code from elsewhere" in review(own_course, "library")
    assert "altered while it ran: contextgrader.checking._judge" in review(own_course, "disguised")
    assert "matches the source notebook's own answer" in review(own_course, "source")
    assert "checker" not in review(own_course, "in_class")
    assert (
        "copy" not in (own_course / f"feedback/source/{LAB}/{LAB}.html").read_text(encoding="utf-8").lower()
    )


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
    before, old = code_points(own_course), solved(own_course, LAB)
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
    submit(own_course, "old_notebook", old, lab=LAB)
    grade(own_course, roster=write(own_course.parent / "r.csv", "id\nright\nwrong\nold_notebook"))
    assert scores(own_course) == {"right": before + 2, "wrong": before, "old_notebook": before}
    assert grades(own_course)["right"]["note"] == "" and "passed over" not in review(own_course)
    assert "lacks the exercise, so mark by hand: t" in review(own_course, "old_notebook")
    assert [row["Username"] for row in table(own_course / f"exports/{LAB}/moodle.csv")] == ["right", "wrong"]

    # Once there is work in, nbgrader refuses another cell. The release must survive that.
    release = (own_course / f"release/{LAB}/{LAB}.ipynb").read_bytes()
    source.cells.append(tracked(new_code_cell, "assert True", "late", points=1))
    write(path, source)
    assert run("nbgrader", "generate_assignment", LAB, "--force", cwd=own_course).returncode
    assert (own_course / f"release/{LAB}/{LAB}.ipynb").read_bytes() == release

    # Neither nbgrader's own feedback nor a button of Formgrader's shows the hidden test, or runs anything.
    page = own_course / f"feedback/wrong/{LAB}/{LAB}.html"
    ours = page.read_bytes()
    with contextlib.chdir(own_course):
        app = NbGrader()
        app.load_config_file()
        api = NbGraderAPI(config=app.config)
        for pressed in api.generate_feedback(LAB, "wrong"), api.autograde(LAB, "wrong"):
            assert not pressed["success"] and "Run `contextlab grade" in pressed["log"]
    assert page.read_bytes() == ours and (own_course / f"autograded/wrong/{LAB}").exists()
    succeed("nbgrader", "generate_feedback", LAB, "--student", "wrong", "--force", cwd=own_course)
    assert page.read_bytes() != ours
    assert not re.search(r"\b4321\b", page.read_text(encoding="utf-8").partition("<body")[2])


def test_new_checks_change_no_mark_unasked(own_course, grade, monkeypatch):
    submit(own_course, "ada", solved(own_course, LAB), lab=LAB)
    grade(own_course)
    for module in "grading.marking.examiner", "grading.publishing.review", "course":
        monkeypatch.setattr(f"contextgrader.{module}.checks_version", lambda lab: "upgraded")
    submit(own_course, "bob", solved(own_course, LAB), lab=LAB)
    assert grade(own_course).marked_now == 1
    assert "1 of 2 marks" in review(own_course, "") and "--accept-new-checks" in review(own_course, "")
    assert grade(own_course, accept_new_checks=True).marked_now == 2
    assert review(own_course, "") == ""
    assert json.loads((own_course / "contextlab.json").read_bytes())["checks"] == {LAB: "upgraded"}
