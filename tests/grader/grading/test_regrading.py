"""Second runs: only what changed is run, and nothing that a person entered is lost."""

import sqlite3
import stat
import subprocess
import sys
import time
from datetime import datetime

import pytest
from sqlalchemy.exc import OperationalError

from contextgrader.grading.problems import GradingError
from contextgrader.grading.store.classroom import open_classroom
from support.classes import (
    attempt,
    configure,
    download,
    gradebook,
    grades,
    read,
    review,
    roster,
    scores,
    submit,
    succeed,
    write,
)


def test_only_changed_work_or_changed_tests_are_run_again(course, grade):
    submit(course, "ada", attempt(course))
    submit(course, "bob", attempt(course, square="return 9"))
    assert [grade(course).marked_now, grade(course).marked_now] == [2, 0]
    submit(course, "bob", attempt(course))
    assert (grade(course).marked_now, scores(course)) == (1, {"ada": 3, "bob": 3})
    assert review(course) == "the mark changed from 2 to 3 in this run"
    assert grade(course, force=True).marked_now == 2

    with gradebook(course) as book:
        book.update_or_create_source_cell("test_square", "hw", "hw", source="assert square(2) == 5")
    summary = grade(course)
    assert (summary.marked_now, scores(course)) == (2, {"ada": 2, "bob": 2})
    assert "own answers fail test_square" in review(course)
    assert "until `nbgrader generate_assignment hw --force` succeeds: test_square" in review(course)


def test_manual_marks_and_comments_survive_and_reach_the_outputs(course, grade):
    submit(course, "ada", attempt(course, essay="Because."))
    grade(course)
    with gradebook(course) as book:
        mark = book.find_grade("essay", "hw", "hw", "ada")
        mark.manual_score, mark.extra_credit, mark.needs_manual_grade = 1.5, 0.25, False
        book.find_comment("essay", "hw", "hw", "ada").manual_comment = "Say <why>."
        book.db.commit()
    for force in False, True:
        grade(course, force=force)
        assert (scores(course), grades(course)["ada"]["note"]) == ({"ada": 4.75}, "")
        assert "Say &lt;why&gt;." in (course / "feedback/ada/hw/hw.html").read_text(encoding="utf-8")

    submit(course, "ada", "{cut off")
    grade(course)
    assert scores(course) == {"ada": None}
    submit(course, "ada", attempt(course, essay="Because of this."))
    grade(course)
    assert scores(course) == {"ada": 4.75}
    assert grades(course)["ada"]["note"] == "marked by hand for earlier work: essay"


def test_late_penalties_follow_due_dates_and_extensions(course, grade):
    configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    for student, day in ("early", 1), ("late", 3):
        submit(course, student, attempt(course))
        submit(course, student, f"2026-03-0{day} 12:00:00.000000 UTC", "timestamp.txt")
    grade(course)
    with gradebook(course) as book:
        book.update_or_create_assignment("hw", duedate=datetime(2026, 3, 2, 12))
    assert (grade(course).marked_now, scores(course)) == (0, {"early": 3, "late": 0})
    assert grades(course)["late"]["note"] == "24 hours late, penalty 3"
    assert "penalty of 3" in (course / "feedback/late/hw/hw.html").read_text(encoding="utf-8")
    assert (course / "feedback/late/hw/timestamp.txt").exists()
    with gradebook(course) as book:
        assert book.find_submission("hw", "late").late_submission_penalty == 3
    grade(course, labs=("hw",), extensions=(("late", 2),))
    assert scores(course) == {"early": 3, "late": 3}


def test_a_student_removed_from_the_gradebook_stays_out_until_added_again(course, grade):
    again = {
        "roster": roster(course, "id\nada\nbob\n"),
        "submissions": download(course, {"ada.ipynb": attempt(course), "bob.ipynb": attempt(course)}),
    }
    grade(course, **again)
    succeed("nbgrader", "db", "student", "remove", "bob", "--force", cwd=course)
    assert "removed from the gradebook: bob" in grade(course, **again).remarks[0]
    assert (scores(course), review(course)) == ({"ada": 3}, "")
    succeed("nbgrader", "db", "student", "add", "bob", cwd=course)
    grade(course)
    assert scores(course) == {"ada": 3, "bob": 3}


@pytest.mark.parametrize(
    ("cause", "advice"),
    [("database is locked", "Another program"), ("database or disk is full", "Free some")],
)
def test_a_gradebook_that_cannot_be_written_gets_the_right_advice(course, cause, advice):
    with pytest.raises(GradingError, match=advice) as raised, open_classroom(course):
        raise OperationalError("UPDATE", None, sqlite3.OperationalError(cause))
    assert "upgrade" not in str(raised.value)


def test_a_killed_run_resumes(course, grade, sandbox_flags):
    for number in range(8):
        submit(course, f"s{number}", attempt(course, square="import time; time.sleep(0.1)\nreturn 9"))
    command = [
        sys.executable,
        "-m",
        "contextgrader",
        "grade",
        "--course",
        course,
        "--jobs",
        "1",
        *sandbox_flags,
    ]
    with subprocess.Popen(command) as grader:
        while len(list(course.glob(".contextlab/results/hw/*.json"))) < 2 and grader.poll() is None:
            time.sleep(0.01)
        grader.kill()
    summary = grade(course)
    assert summary.unchanged >= 2 and summary.marked_now > 0
    assert list(scores(course).values()) == [2] * 8


def test_a_second_grader_is_turned_away(course, grade):
    with open_classroom(course), pytest.raises(GradingError, match="Another `contextlab grade`"):
        grade(course)


def test_a_lab_that_cannot_pass_in_the_sandbox_is_not_graded_rather_than_zero(
    course, tmp_path, grade, sandbox_flags
):
    if sandbox_flags:
        pytest.skip("there is no sandbox here")
    data = write(tmp_path / "shared/data.txt", "text")
    with gradebook(course) as book:
        book.update_or_create_source_cell("test_square", "hw", "hw", source=f"open({str(data)!r}).close()")
    submit(course, "ada", attempt(course))
    grade(course)
    assert scores(course) == {"ada": None}
    assert "--share" in grades(course)["ada"]["note"] or "source folder" in grades(course)["ada"]["note"]
    assert "data.txt" not in (course / "feedback/ada/hw/hw.html").read_text(encoding="utf-8")
    grade(course, shared=(data.parent,))
    assert scores(course) == {"ada": 3}


def test_folders_that_are_not_usable_courses_are_named(course, tmp_path, grade):
    with pytest.raises(GradingError, match="no gradebook"):
        grade(tmp_path)
    assert not (tmp_path / ".contextlab").exists()
    with pytest.raises(GradingError, match="one of: hw, pair"):
        grade(course, labs=("lab9",))
    (course / "gradebook.db").write_bytes(b"not a database" * 100)
    with pytest.raises(GradingError, match="gradebook could not be used"):
        grade(course)
    configure(course, "oops")
    with pytest.raises(GradingError, match=r"nbgrader_config\.py failed: NameError"):
        grade(course)


def test_the_command_grades_with_real_kernels_and_tells_what_happened(course):
    submit(course, "ada", attempt(course, square="return 9"))
    submit(course, "bob", "")
    told = succeed("contextgrader", "grade", "--kernels", "--no-sandbox", cwd=course).stdout
    assert "hw: 1 graded, 1 not graded." in told and "bob: hw: not graded: hw.ipynb is empty" in told
    assert scores(course) == {"ada": 2, "bob": None}
    assert read(course / "autograded/ada/hw/hw.ipynb").cells[5].outputs[0].ename == "AssertionError"


@pytest.mark.parametrize("name", ["ada_LATE_1_2_hw.zip", "hw_ada_attempt_2027-03-01-12-00-00_hw.zip"])
def test_an_unreadable_upload_keeps_its_reason_when_it_is_late_or_has_a_time(course, grade, name):
    grade(course, submissions=download(course, {name: "not a zip"}), labs=("hw",))
    assert "could not be taken in: File is not a zip file" in grades(course)["ada"]["note"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no groups")
def test_a_group_shared_course_stays_writable_for_the_next_instructor(course, grade):
    configure(course, "c.CourseDirectory.groupshared = True")
    submit(course, "ada", attempt(course))
    before = set(course.rglob("*"))
    grade(course)
    made = set(course.rglob("*")) - before
    assert made and not [path for path in made if not path.stat().st_mode & stat.S_IWGRP]
