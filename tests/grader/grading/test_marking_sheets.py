"""Written answers: the sheet and Formgrader, and what may leave the course."""

import io
import json
import shutil
import zipfile

import nbformat
import pytest

from contextgrader.grading.problems import GradingError
from support.classes import (
    attempt,
    download,
    edit_table,
    mark_in_formgrader,
    released,
    review,
    roster,
    scores,
    submit,
    table,
    write,
    zipped,
)
from support.workbooks import xlsx

ROSTER = "Student,ID,SIS Login ID,Section\n" + "".join(
    f'"{n}, X",{i},{n},A\n' for i, n in enumerate(["ada", "bob", "007", "cy"], 1)
)


@pytest.fixture(scope="module")
def pristine_course(pristine_course, tmp_path_factory, grade):
    course = shutil.copytree(pristine_course, tmp_path_factory.mktemp("sheets") / "course")
    work = attempt(course, essay="- Because, **then**.")
    entries = {
        "ada_1_11_hw.ipynb": work,
        "bob_2_12_hw.zip": zipped({"hw.ipynb": work}),
        "X 007_9_assignsubmission_file/hw.ipynb": work,
    }
    entries["Bob Smith_8_assignsubmission_file/hw.ipynb"] = work
    grade(course, submissions=download(course, entries), roster=roster(course, ROSTER))
    edit_table(course / "assign.csv", "upload", {"moodle: Bob Smith": {"student": "nobody"}})
    return course


def sheet(course):
    return course / "marking/hw/essay.csv"


def enter(course, **cells):
    edit_table(sheet(course), "student", {"ada": cells})


def exported(course, name="hw/canvas.csv", lab="hw"):
    return {row["SIS Login ID"]: row[lab] for row in table(course / "exports" / name)[1:]}


def page(course):
    return (course / "feedback/ada/hw/hw.html").read_text(encoding="utf-8")


def test_marks_from_the_sheet_reach_the_files_and_nothing_unfinished_does(course, grade):
    rubric = table(sheet(course))[0]
    assert rubric["answer"] == "Why?\n\nThe model essay." and "0 to 2" in rubric["note"]
    assert exported(course) == {} and not list(course.glob("exports/hw/*.zip"))
    changes = {
        "ada": {"mark": "1,5", "comment": "'- Say **why**, é."},
        "007": {"student": "7", "mark": " 2.0"},
    }
    edit_table(sheet(course), "student", changes, delimiter=";", encoding="cp1252")
    assert grade(course).marked_now == 0
    assert exported(course) == {"ada": "4.5", "007": "5"} and review(course) == ""
    assert "<li>Say <strong>why</strong>, é.</li>" in page(course) and "<p>Why?</p>" in page(course)
    assert "'- Say **why**, é." in [row["comment"] for row in table(course / "exports/questions.csv")]

    submit(course, "ada", released(course, "pair", "first"), "first.ipynb", "pair")
    grade(course)
    assert exported(course, "canvas.csv") == {"ada": "4.5"} and len(exported(course)) == 2


def test_feedback_goes_back_under_the_sites_own_names(course, grade):
    edit_table(sheet(course), "student", {student: {"mark": "1"} for student in ("ada", "bob", "007")})
    grade(course)
    with zipfile.ZipFile(course / "exports/hw/moodle-feedback.zip") as moodle:
        assert moodle.namelist() == ["X 007_9_assignsubmission_file/feedback-hw.html"]
    with zipfile.ZipFile(course / "exports/hw/canvas-feedback.zip") as canvas:
        notebook = json.loads(canvas.read("ada_1_11_hw.ipynb"))
        assert b"for X bob" in zipfile.ZipFile(io.BytesIO(canvas.read("bob_2_12_hw.zip"))).read("hw.html")
    nbformat.validate(notebook)
    assert "4 of 5 points" in notebook["cells"][0]["outputs"][0]["data"]["text/html"]


def test_the_sheet_and_formgrader_never_overwrite_each_other_silently(course, grade):
    old_copy = sheet(course).read_bytes()
    mark_in_formgrader(course, "ada", 2.5, "很好")
    grade(course)
    edit_table(sheet(course), "student", {}, encoding="cp1252")
    grade(course)
    sheet(course).write_bytes(old_copy)
    grade(course)
    assert (exported(course), review(course)) == ({"ada": "5.5"}, "") and "很好" in page(course)

    enter(course, mark="1")
    mark_in_formgrader(course, "ada", 0.5)
    for _ in range(2):
        grade(course)
        assert "it says 1, the gradebook now 0.5" in review(course, "ada") and exported(course) == {}
    mark_in_formgrader(course, "ada", 1)
    grade(course)
    assert (exported(course), review(course)) == ({"ada": "4"}, "the mark changed from 3.5 to 4 in this run")


def test_what_cannot_be_taken_is_reported_and_kept(course, grade):
    edit_table(
        sheet(course),
        "student",
        {"ada": {"mark": "20", "comment": "Fine."}, "bob": {"student": "ada", "mark": "1"}},
    )
    for _ in range(2):
        grade(course)
        assert "'20' is not a mark from 0 to 2" in review(course, "ada") and "sorted alone" in review(
            course, "bob"
        )
        assert table(sheet(course))[2]["comment"] == "Fine." and scores(course)["bob"] == 3
    write(sheet(course), "ada,2")
    with pytest.raises(GradingError, match=r"essay\.csv needs a header"):
        grade(course)
    assert sheet(course).read_text(encoding="utf-8") == "ada,2"


def test_a_mark_for_an_earlier_answer_waits_until_it_is_entered_again(course, grade):
    enter(course, mark="2")
    submit(course, "ada", attempt(course, essay="- Because, **then**.", square="return x**2"))
    grade(course)
    assert exported(course) == {"ada": "5"}  # the answer itself is the same
    submit(course, "ada", attempt(course, essay="Something else."))
    grade(course)
    assert exported(course) == {} and "given to earlier work" in review(course, "ada")
    assert "handed in earlier" in page(course) and "marked this by hand" not in page(course)
    enter(course, mark="2")
    grade(course)
    assert (exported(course), review(course)) == ({"ada": "5"}, "")


def test_a_sheet_saved_as_a_workbook_is_read_once(course, grade):
    (row,) = (row for row in table(sheet(course)) if row["student"] == "ada")
    rows = [["mark", "comment", "key"], ["1.5", "Good", row["key"]]]
    cells = (
        "".join(f'<table:table-cell office:value-type="string" office:string-value="{c}"/>' for c in r)
        for r in rows
    )
    body = "".join(f"<table:table-row>{each}</table:table-row>" for each in cells)
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
    }
    parts["content.xml"] = (
        f'<office:spreadsheet><table:table table:name="a">{body}</table:table></office:spreadsheet>'
    )
    sheet(course).with_suffix(".ods").write_bytes(zipped(parts))
    grade(course)
    assert exported(course) == {"ada": "4.5"}
    enter(course, mark="1")
    grade(course)
    assert exported(course) == {"ada": "4"}


@pytest.mark.parametrize("typed", ["007", "7"])
def test_columns_sorted_alone_are_noticed_when_ids_are_numbers(course, grade, typed):
    edit_table(sheet(course), "student", {"ada": {"student": typed, "mark": "2"}})
    grade(course)
    assert "sorted alone" in review(course, "ada") and scores(course)["ada"] == 3


def test_every_tab_of_a_markers_workbook_is_read(course, grade):
    keys = {row["student"]: row["key"] for row in table(sheet(course))}
    header = ["student", "mark", "comment", "key"]
    first, second = [header, ["ada", 1.5, "Good", keys["ada"]]], [header, [7, 2, None, keys["007"]]]
    sheet(course).with_suffix(".xlsx").write_bytes(xlsx(first, [["Notes"]], second))
    grade(course)
    assert (exported(course), review(course)) == ({"ada": "4.5", "007": "5"}, "")
