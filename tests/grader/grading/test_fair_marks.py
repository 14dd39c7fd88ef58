"""One class of accidents in a plain course, graded once."""

import copy
import json
import random
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from contextgrader.grading.formats.notebooks import read_cells
from contextgrader.grading.mending.tracked_cells import mend
from contextgrader.grading.store.classroom import open_classroom
from contextgrader.grading.store.labs import find_lab, read_labs
from support.classes import (
    attempt,
    cell_of,
    grade_id,
    gradebook_rows,
    grades,
    read,
    released,
    review,
    scores,
    submit,
    table,
    write,
)

EXPECTED = {
    "right": (3, ""),
    "untouched": (0, ""),
    "only_the_example": (2, ""),
    "dies": (2, ""),
    "dies_at_top_level": (3, ""),
    "warns": (3, ""),
    "helper_cell": (3, ""),
    "answer_in_own_cell": (3, "missing cells put back: square"),
    "copy_before_stub": (3, "copied cells: square"),
    "deleted_tests": (3, "missing cells put back"),
    "weakened_tests": (0, "edited read-only cells restored"),
    "reversed": (3, "moved cells put back in order"),
    "answer_made_markdown": (3, ""),
    "bare_cells": (3, "lost metadata restored"),
    "essay": (3, "waiting for a manual mark: essay"),
    "essay_in_new_cell": (3, "waiting for a manual mark: essay"),
    "essay_in_question": (3, "waiting for a manual mark: essay"),
    "essay_in_comments": (3, "waiting for a manual mark: essay"),
    "scratch_at_end": (3, ""),
    "import_in_setup": (3, "code added to read-only cells kept: setup"),
    "changed_constant": (3, "edited read-only cells restored"),
    "helper_at_end": (3, "defined further down, and run earlier: power"),
    "answer_above_stub": (3, "answers taken from another cell: square"),
    "answer_at_end": (3, "answers taken from another cell: square"),
    "second_try_at_end": (3, "defined twice"),
    "experiment_at_end": (3, ""),
    "draft_and_final": (3, "graded final.ipynb"),
    "beside_a_venv": (3, ""),
    "renamed": (3, "graded Homework final.IPYNB as hw.ipynb"),
    "worked_in_a_copy": (3, "graded hw-Copy1.ipynb"),
    "windows": (3, "byte order mark"),
    "in_a_subfolder": (3, "graded hw/hw.ipynb"),
    "two_versions": (None, "each could be hw.ipynb"),
    "cut_off": (None, "damaged"),
    "not_a_notebook": (None, "no list of cells"),
    "other_notebook": (None, "no notebook of hw"),
    "only_a_pdf": (None, "hw.pdf"),
    "bad_timestamp": (None, "not a time"),
}


def hand_in(course):
    def edited(student, change, **bodies):
        notebook = attempt(course, **bodies)
        change(notebook)
        submit(course, student, notebook)

    def drop(notebook, *names):
        notebook.cells = [cell for cell in notebook.cells if grade_id(cell) not in names]

    def each(student, change, **bodies):
        edited(student, lambda notebook: [change(cell) for cell in notebook.cells], **bodies)

    def weaken(cell):
        if (grade_id(cell) or "").startswith("test"):
            cell.update(source="pass")
            cell.metadata.update(tags=["skip-execution"])
            cell.metadata.nbgrader.update(points=99, locked=False)

    def own_cell(notebook):
        notebook.cells.insert(4, new_code_cell(cell_of(notebook, "square").source))
        drop(notebook, "square")
        notebook.cells[4].source = "square = lambda x: x * x"
        notebook.cells.insert(4, new_code_cell("1"))

    def copy_before_stub(notebook):
        notebook.cells.insert(5, copy.deepcopy(cell_of(released(course), "square")))

    submit(course, "right", attempt(course))
    submit(course, "untouched", released(course))
    submit(course, "only_the_example", attempt(course, square="return 9"))
    submit(course, "dies", attempt(course, square="import os; os._exit(0)"))
    submit(course, "warns", attempt(course, square="import warnings; warnings.warn('hm')\nreturn x * x"))
    submit(course, "essay", attempt(course, essay="Because."))
    edited(
        "dies_at_top_level", lambda n: n.cells[2].update(source=n.cells[2].source + "\nimport os\nos.abort()")
    )
    edited("helper_cell", lambda n: n.cells.insert(4, new_code_cell("POWER = 2")), square="return x ** POWER")
    edited("answer_in_own_cell", own_cell)
    edited("copy_before_stub", copy_before_stub)
    edited("deleted_tests", lambda n: drop(n, "setup", "test_double", "test_square", "test_quadruple"))
    edited("reversed", lambda n: n.cells.reverse())
    edited("answer_made_markdown", lambda n: cell_of(n, "square").update(cell_type="markdown"))
    each("weakened_tests", weaken, double="return 0", square="return 0")
    each("bare_cells", lambda cell: (cell.pop("id"), cell.metadata.clear()), essay="Because.")

    def add(student, position, cell, **bodies):
        edited(student, lambda notebook: notebook.cells.insert(position, cell), **bodies)

    def append_to(student, position, text, **bodies):
        edited(student, lambda n: n.cells[position].update(source=n.cells[position].source + text), **bodies)

    end, right = 99, "def square(x):\n    return x * x"
    add("essay_in_new_cell", end, new_markdown_cell("Because."))
    add("essay_in_comments", end, new_code_cell("# Because."))
    add("scratch_at_end", end, new_code_cell("square(2)"))
    append_to("essay_in_question", -2, " Because.")
    append_to("import_in_setup", 1, "\nfrom operator import mul", square="return mul(x, x)")
    append_to("changed_constant", 1, "\nTHREE = 4")
    helpers = (
        "import math\n1 / 0\nTWO = []\nTWO.append(2)\ndef power(x):\n    return int(math.pow(x, TWO[0]))"
    )
    add("helper_at_end", end, new_code_cell(helpers), square="return power(x)")
    add("second_try_at_end", end, new_code_cell(right), square="return 0")
    add("experiment_at_end", end, new_code_cell("def square(x):\n    return 0"))
    for student, position in ("answer_above_stub", 4), ("answer_at_end", end):
        notebook = attempt(course)
        notebook.cells[4] = cell_of(released(course), "square")
        notebook.cells.insert(position, new_code_cell(right))
        submit(course, student, notebook)
    draft = released(course)
    cell_of(draft, "double").source = "def double(x): pass"
    submit(course, "draft_and_final", draft)
    submit(course, "draft_and_final", attempt(course), "final.ipynb")
    submit(course, "beside_a_venv", attempt(course))
    submit(course, "beside_a_venv", attempt(course, square="return 0"), "env/lib/site-packages/hw.ipynb")
    submit(course, "renamed", attempt(course), "Homework final.IPYNB")
    submit(course, "worked_in_a_copy", released(course))
    submit(course, "worked_in_a_copy", attempt(course), "hw-Copy1.ipynb")
    submit(course, "windows", "\ufeff" + json.dumps(attempt(course), indent=1).replace("\\n", "\\r\\n"))
    submit(course, "in_a_subfolder", attempt(course, square="from mine import f\nreturn f(x)"), "hw/hw.ipynb")
    submit(course, "in_a_subfolder", "def f(x): return x * x", "hw/mine.py")
    submit(course, "two_versions", attempt(course), "hw (1).ipynb")
    submit(course, "two_versions", attempt(course, square="return 0"), "hw (2).ipynb")
    submit(course, "cut_off", json.dumps(attempt(course))[:300])
    submit(course, "not_a_notebook", "[1, 2]")
    submit(course, "other_notebook", new_notebook(cells=[new_markdown_cell("Chemistry")]))
    submit(course, "only_a_pdf", "%PDF", "hw.pdf")
    submit(course, "bad_timestamp", attempt(course))
    submit(course, "bad_timestamp", "soon", "timestamp.txt")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def graded(pristine_course, tmp_path_factory, grade):
    course = shutil.copytree(pristine_course, tmp_path_factory.mktemp("fair") / "course")
    hand_in(course)
    before = contents(course / "submitted")
    grade(course)
    assert contents(course / "submitted") == before
    return course


def test_each_accident_gets_its_fair_mark_and_is_reported(graded):
    assert scores(graded) == {student: score for student, (score, _) in EXPECTED.items()}
    for student, row in grades(graded).items():
        score, note = EXPECTED[student]
        assert row["status"] == ("not graded" if score is None else "graded")
        assert note in row["note"] if note else not row["note"], student


def test_what_was_not_marked_is_put_before_a_person(graded):
    flagged = {row["student"] for row in table(graded / "review.csv")}
    assert flagged == {
        "draft_and_final",
        *(student for student, (score, _) in EXPECTED.items() if score is None),
    }
    assert review(graded, "draft_and_final") == "notebooks passed over: hw.ipynb"
    answers = {row["student"]: row["answer"] for row in table(graded / "marking/hw/essay.csv")}
    for student in "essay_in_new_cell", "essay_in_question", "essay_in_comments":
        assert answers[student].endswith("Because.") and "Why?" not in answers[student]


def test_stored_notebooks_are_valid_for_nbgrader(graded):
    from nbgrader.nbgraderformat import MetadataValidator

    for student in "reversed", "bare_cells", "dies", "copy_before_stub":
        notebook = read(graded / "autograded" / student / "hw/hw.ipynb")
        nbformat.validate(notebook)
        MetadataValidator().validate_nb(notebook)


def test_an_essay_is_found_by_its_place_and_waits_for_a_person(graded):
    assert cell_of(read(graded / "autograded/bare_cells/hw/hw.ipynb"), "essay").source == "Because."
    rows = gradebook_rows(graded, "hw")
    assert rows["bare_cells", "hw", "essay"] == (0, True)
    assert rows["right", "hw", "essay"] == (0, False)


def test_mending_keeps_every_tracked_cell_once_and_all_of_the_students_own(course):
    with open_classroom(course) as classroom:
        (master,) = find_lab(read_labs(classroom), "hw").masters
    whole = attempt(course, essay="Because.")
    for seed in range(300):
        rng = random.Random(seed)
        cells = [copy.deepcopy(cell) for cell in rng.choices(whole.cells, k=rng.randrange(14))]
        cells += [new_code_cell(f"own = {number}") for number in range(rng.randrange(3))]
        rng.shuffle(cells)
        for cell in cells:
            if rng.random() < 0.3:
                cell.metadata.clear()
        mended = mend(read_cells("n", json.dumps({"cells": cells}).encode()), master).cells
        order = [item.slot.grade_id for item in mended if item.slot]
        assert sorted(order) == sorted(master.slots), seed
        assert all(
            order.index(f"test_{n}") > order.index(n) > order.index("setup") for n in ("double", "square")
        )
        assert {c.source for c in cells if c.source.startswith(("own", "def"))} <= {
            i.cell.source for i in mended
        }


def test_notebooks_share_their_files_and_tests_give_partial_credit(course, grade):
    def answer(student, name, source):
        notebook = released(course, "pair", name)
        notebook.cells[0].source = source
        submit(course, student, notebook, f"{name}.ipynb", "pair")

    first = read(course / "source/pair/first.ipynb").cells[0].source
    for student, credit in ("half", 2), ("too_much", 5), ("one_notebook", None), ("own_data", 4):
        answer(student, "first", first)
        if credit:
            answer(student, "second", f"credit = {credit}")
    write(course / "submitted/own_data/pair/numbers.txt", "the course's file wins")
    grade(course)
    assert scores(course) == {"half": 3, "too_much": 1, "one_notebook": 1, "own_data": 5}
    assert grades(course)["one_notebook"]["note"] == "second.ipynb was not handed in"
    assert grades(course)["too_much"]["note"] == "waiting for a manual mark: test"
    assert (course / "autograded/half/pair/total.txt").read_text(encoding="utf-8") == "6"


def test_code_that_puts_a_folder_in_place_of_a_file_is_marked_and_stops_nobody(course, grade):
    notebook = attempt(course)
    code = "import os\nos.remove('out')\nfor name in 'out', 'hw.ipynb':\n    os.mkdir(name)\n"
    notebook.cells.append(new_code_cell(code + "    open(f'{name}/a', 'w').close()"))
    submit(course, "ada", notebook)
    submit(course, "ada", "text", "out")
    submit(course, "bob", attempt(course))
    grade(course)
    assert scores(course) == {"ada": 3, "bob": 3}
    assert (course / "autograded/ada/hw/hw.ipynb").is_file()
