"""Submissions and rosters in the shapes that instructors have them."""

import io
import json
import zipfile

import pytest

from contextgrader.grading import archives
from contextgrader.grading.errors import GradingError
from contextgrader.grading.roster import Person, read_roster
from support.classes import attempt, grades, released, scores, submit, table, write

CANVAS_GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,hw (7)
    Points Possible,,,,,5
"Lovelace, Ada",101,A1,ada,One,
"Núñez, José",102,A2,jose,One,
"Hopper, Grace",103,A3,grace,One,
"Student, Test",104,,9f8e7d,One,
"""


def zipped(entries):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return data.getvalue()


def zip_file(folder, entries):
    (folder / "upload.zip").write_bytes(zipped(entries))
    return folder / "upload.zip"


def test_a_canvas_zip_goes_back_to_canvas(course, tmp_path, grade):
    upload = {
        "lovelaceada_101_5001_hw-2.ipynb": attempt(course),
        "nezjos_LATE_102_5002_work.zip": zipped({"work/hw.ipynb": attempt(course, square="return 9")}),
        "nezjos_LATE_102_5003_timestamp.txt": "2001-01-01",
        "newcomer_105_5004_essay.pdf": "%PDF",
        "__MACOSX/._lovelaceada_101_5001_hw-2.ipynb": "",
    }
    roster = write(tmp_path / "roster.csv", CANVAS_GRADEBOOK)
    summary = grade(course, submissions=zip_file(tmp_path, upload), roster=roster)
    assert [(row["student"], row["status"], row["score"]) for row in grades(course).values()] == [
        ("ada", "graded", "3"),
        ("grace", "missing", ""),
        ("jose", "graded", "2"),
        ("newcomer", "not graded", ""),
    ]
    assert "'newcomer' is not a student" in summary.warnings[0]
    assert grades(course)["jose"]["note"].endswith("Canvas marks it as late")
    assert not (course / "submitted/jose/hw/timestamp.txt").exists()
    lines = (course / "exports/canvas.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines[:3] == [
        "Student,ID,SIS User ID,SIS Login ID,Section,hw",
        "Points Possible,,,,,5",
        '"Lovelace, Ada",101,,ada,,3',
    ]
    assert grade(course, submissions=tmp_path / "upload.zip").marked_now == 0


def test_canvas_namesakes_stay_apart_from_one_zip_to_the_next(course, tmp_path, grade):
    grade(course, submissions=zip_file(tmp_path, {"liwei_1_11_hw.ipynb": attempt(course)}))
    grade(course, submissions=zip_file(tmp_path, {"liwei_2_12_hw.ipynb": released(course)}))
    assert scores(course) == {"liwei": 3, "liwei_2": 0}


def test_a_moodle_zip_is_matched_by_name_but_never_by_a_guess(course, tmp_path, grade):
    roster = "First name,Surname,Email address\nAda,Lovelace,ada@x.test\nWei,Li,w1@x.test\nWei,Li,w2@x.test\n"
    upload = {
        "Ada Lovelace_7_assignsubmission_file/hw.ipynb": attempt(course),
        "Wei Li_8_assignsubmission_file_/hw.ipynb": attempt(course),
        "José Núñez_9_assignsubmission_file_hw.ipynb": attempt(course, square="return 9"),
    }
    summary = grade(course, submissions=zip_file(tmp_path, upload), roster=write(tmp_path / "r.csv", roster))
    assert scores(course) == {"ada": 3, "Wei_Li_8": 3, "José_Núñez": 2, "w1": None, "w2": None}
    assert any("more than one student could be 'Wei Li'" in warning for warning in summary.warnings)
    ada = next(row for row in table(course / "exports/moodle.csv") if row["Username"] == "ada")
    assert (ada["Email address"], ada["hw"]) == ("ada@x.test", "3")


def test_a_roster_given_later_finds_work_filed_under_a_name(course, tmp_path, grade):
    grade(
        course,
        submissions=zip_file(tmp_path, {"Ada Lovelace_7_assignsubmission_file/hw.ipynb": attempt(course)}),
    )
    submit(course, "Bob", attempt(course))
    grade(course, roster=write(tmp_path / "r.csv", "id,name\nal1,Ada Lovelace\nbob,Bob Ross\ncy,Cy Young\n"))
    assert scores(course) == {"Ada_Lovelace": 3, "Bob": 3, "cy": None}


@pytest.mark.parametrize(
    "names",
    [
        ("ada.ipynb", "hw - bob (1).ipynb"),
        ("ada_hw.ipynb", "bob/anything.ipynb"),
        ("all/ada/hw.ipynb", "all/hw_bob/hw.ipynb"),
        ("submitted/ada/hw/hw.ipynb", "submitted/bob/hw/hw.ipynb"),
    ],
)
def test_folders_of_every_usual_shape(course, tmp_path, grade, names):
    write(tmp_path / "in" / names[0], attempt(course))
    write(tmp_path / "in" / names[1], attempt(course, square="return 9"))
    grade(course, submissions=tmp_path / "in")
    assert scores(course) == {"ada": 3, "bob": 2}


def test_a_date_in_a_files_name_is_not_taken_for_a_canvas_id(course, tmp_path, grade):
    for name in "ada", "bob":
        grade(course, submissions=write(tmp_path / f"{name}_2026_03_01_hw.ipynb", attempt(course)))
    assert list(scores(course).values()) == [3, 3]


def test_new_work_moves_the_old_aside_and_nameless_files_are_reported(course, tmp_path, grade):
    old = submit(course, "ada", released(course)).read_bytes()
    for name in "ada.ipynb", "hw.ipynb":
        write(tmp_path / "in" / name, attempt(course))
    warnings = grade(course, submissions=tmp_path / "in").warnings
    assert scores(course) == {"ada": 3}
    assert [path.read_bytes() for path in course.glob("replaced/ada/hw/*/hw.ipynb")] == [old]
    assert "left out hw.ipynb" in warnings[0] and "ada has new work" in warnings[1]


def test_one_students_bad_zip_stops_nobody_else(course, tmp_path, grade):
    upload = {"ada.ipynb": attempt(course), "bob.zip": "not a zip", "eve.zip": zipped({"../out.ipynb": "{}"})}
    grade(course, submissions=zip_file(tmp_path, upload))
    assert scores(course) == {"ada": 3, "bob": None, "eve": None}
    assert "points outside its folder" in grades(course)["eve"]["note"]
    assert not list(tmp_path.rglob("out.ipynb"))


@pytest.mark.parametrize("name", ["../out.ipynb", "/out.ipynb", "a\\..\\..\\out.ipynb", "C:/out.ipynb"])
def test_a_zip_with_a_path_that_leaves_it_is_refused_whole(course, tmp_path, grade, name):
    with pytest.raises(GradingError, match="points outside its folder"):
        grade(course, submissions=zip_file(tmp_path, {"ada.ipynb": attempt(course), name: "{}"}))
    assert not (course / "submitted").exists()


def test_zips_past_the_limits_and_files_that_are_no_zip_are_refused(course, tmp_path, grade, monkeypatch):
    with pytest.raises(GradingError, match="not a zip file"):
        grade(course, submissions=write(tmp_path / "notes.txt", "text"))
    monkeypatch.setattr(archives, "MAX_TOTAL_BYTES", 1_000_000)
    with pytest.raises(GradingError, match="2 MB; the limits are"):
        grade(course, submissions=zip_file(tmp_path, {"ada.ipynb": bytes(2_000_000)}))


@pytest.mark.parametrize(
    "content",
    [
        "id,first_name,last_name,email\n007,José,Núñez,j@x.test\n".encode(),
        "\ufeffID;First Name;Last Name;E-mail\r\n\r\n 007 ;José;Núñez;j@x.test\r\n;;;\r\n".encode(),
        "Spring class, section 1\n\nEmail,Surname,Student ID,First name\nj@x.test,Núñez,007,José".encode(
            "cp1252"
        ),
        'Name\tUsername\tEmail\n"Núñez, José"\t007\tj@x.test\n'.encode("utf-16"),
        "sep=;\nid;name;email\n007;José Núñez;j@x.test\n007;José Núñez;j@x.test\n".encode(),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "r.csv").write_bytes(content)
    assert read_roster(tmp_path / "r.csv") == [Person("007", "José", "Núñez", "j@x.test")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ada,Ada\nbob,Bob\n", "header"),
        ("id,name\n", "no students"),
        ("id,name\nada,Ada L\nADA,Ada M\n", "Row 3 .* second student"),
        ("id,name\n,Ada L\n", "Row 2 .* no usable student id"),
        ("id,name\n2.02E+11,Ada L\n", "Row 2 .* no usable student id"),
    ],
)
def test_an_unclear_roster_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(GradingError, match=cause):
        read_roster(write(tmp_path / "r.csv", text))
