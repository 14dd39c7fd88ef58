"""Whose work an upload is, and which lab's. No code is run here: the tests look at what is filed."""

import json

import pytest

from contextgrader.grading.formats import archives
from contextgrader.grading.intake.enrolment import take_register
from contextgrader.grading.intake.steps import take_in
from contextgrader.grading.options import Options
from contextgrader.grading.problems import GradingError
from contextgrader.grading.store.classroom import open_classroom
from contextgrader.grading.store.labs import read_labs
from support.classes import (
    attempt,
    download,
    edit_table,
    read,
    released,
    roster,
    submit,
    table,
    write,
    zipped,
)

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,hw (7)
    Points Possible,,,,,5
"Lovelace, Ada",20110315,A001,ada,One,
"Núñez, José",102,A002,jose,One,
"Li, Yang",103,A003,yang_li,One,
"Student, Test",104,,9f8e7d,One,
"""
GRADESCOPE = """submission_7:
  :submitters:
  - {":name": A. Lovelace, ":sid": A001, ":email": other@x.test}
  - {":name": José Núñez, ":sid": "", ":email": j@x.test}
  :created_at: 2027-03-01 20:00:00.000000000 Z
"""
MOODLE = "_assignsubmission_file/hw.ipynb"


class Office:
    """Takes uploads in. Each notebook is signed, so that a test can see whose went where."""

    def __init__(self, course):
        self.course = course

    def work(self, signature, lab="hw"):
        notebook = attempt(self.course) if lab == "hw" else released(self.course, "pair", "first")
        notebook.cells[2 if lab == "hw" else 0].source += f"\nsigned = 1  # {signature}"
        return notebook

    def take(self, entries=None, people=None, lab=None, **options):
        if isinstance(entries, list):
            entries = {name: self.work(name) for name in entries}
        options |= {"submissions": download(self.course, entries)} if entries else {}
        options |= {"roster": roster(self.course, people)} if people else {}
        with open_classroom(self.course) as classroom:
            labs = read_labs(classroom)
            take_register(classroom, [each.name for each in labs])
            notices, _ = take_in(classroom, labs, [lab] if lab else [], Options(**options))
        self.notices = "\n".join(": ".join(notice) for notice in notices)
        return self.filed()

    def filed(self, lab="hw"):
        paths = self.course.glob(f"submitted/*/{lab}/**/*.ipynb")
        cell = 2 if lab == "hw" else 0
        student = len(self.course.parts) + 1
        return {path.parts[student]: read(path).cells[cell].source.rpartition("# ")[2] for path in paths}

    def time(self, student):
        return (self.course / f"submitted/{student}/hw/timestamp.txt").read_text(encoding="utf-8")[:16]

    def assign(self, **rows):
        names = {row["upload"] for row in table(self.course / "assign.csv")}
        changes = {next(name for name in names if part in name): cells for part, cells in rows.items()}
        edit_table(self.course / "assign.csv", "upload", changes)


@pytest.fixture
def office(course):
    return Office(course)


@pytest.mark.parametrize(
    "names",
    [
        ["lovelaceada_20110315_1200_hw.ipynb", "nezjos_LATE_102_5002_hw-2.ipynb"],
        [f"Ada Lovelace_7{MOODLE}", "Jose Nunez_9_assignsubmission_file_hw.ipynb"],
        ["Lab 3_ada_attempt_2027-03-01-12-00-00_hw.ipynb", "hw_jose_attempt_2027-03-01-12-00-00_x.ipynb"],
        [
            "1-67 - Ada Lovelace - Mar 1, 2027 1159 PM/hw.ipynb",
            "2-67 - José Núñez - Mar 1, 2027 905 AM - hw.ipynb",
        ],
        ["intro-ml-submissions/intro-ml-ada/hw.ipynb", "intro-ml-submissions/intro-ml-jose/work/hw.ipynb"],
        ["Copy of ada.ipynb", "hw - José Núñez (1).ipynb"],
        ["ada_2026_03_01_hw_FINAL.ipynb", "A002/anything.ipynb"],
        ["all/Lovelace, Ada/hw.ipynb", "all/lab-3-jose/hw.ipynb"],
        ["submitted/ada/hw/hw.ipynb", "submitted/jose/hw/hw.ipynb"],
        ["hw/ada.ipynb", "hw/jose.ipynb"],
    ],
)
def test_each_sites_names_reach_the_student_together_or_alone(office, names):
    assert office.take(names[:1], CANVAS) == {"ada": names[0]}
    assert office.take(names) == {"ada": names[0], "jose": names[1]}
    assert office.notices == ""


def test_with_no_roster_an_id_comes_from_the_name_and_a_later_roster_finds_it(office):
    names = [
        "Copy of cy.ipynb",
        "s_1.ipynb",
        "s_2.ipynb",
        f"Ada Lovelace_7{MOODLE}",
        "liwei_20230115_98765432_hw.ipynb",
    ]
    assert set(office.take(names)) == {"cy", "s_1", "s_2", "Ada_Lovelace", "liwei"}
    assert "liwei_2" in office.take(["liwei_2_12_hw.ipynb"])
    assert office.take(["al1.ipynb"], "id,name\nal1,Ada Lovelace\n")["Ada_Lovelace"] == "al1.ipynb"


def test_a_folder_or_zip_that_is_named_after_a_student_is_theirs(office):
    assert list(office.take(["jose/one.ipynb", "jose/two.ipynb"], CANVAS)) == ["jose"]
    mailed = download(office.course, {"hw.ipynb": office.work("mailed")})
    assert office.take(submissions=mailed.rename(mailed.with_name("Ada Lovelace.zip")))["ada"] == "mailed"


def test_gradescope_gives_a_group_its_work_and_its_time(office):
    entries = {
        "export/submission_7/hw.ipynb": office.work("ours"),
        "export/submission_metadata.yml": GRADESCOPE,
    }
    assert office.take(entries, CANVAS) == {"ada": "ours", "jose": "ours"}
    assert office.time("jose") == "2027-03-01 20:00"


def test_the_last_attempt_counts_and_a_receipt_settles_underscores(office):
    head = "My_essay_yang_li_attempt_2027-03-0"
    entries = {f"{head}{day}-12-00-00_hw.ipynb": office.work(day) for day in (2, 1)}
    entries |= {f"{head}{day}-12-00-00.txt": "Name: Yang Li (yang_li)\n" for day in (1, 2, 3)}
    entries[f"{head}3-12-00-00_notes.pdf"] = "%PDF"
    assert office.take(entries, CANVAS, timezone="Europe/Berlin") == {"yang_li": "2"}
    assert office.time("yang_li") == "2027-03-02 11:00"
    assert "an earlier attempt" in office.notices and "without this lab's notebook" in office.notices


def test_an_uncertain_upload_is_set_aside_until_a_row_assigns_it_for_good(office):
    assert office.take([f"Li Yang_4{MOODLE}", "stranger_999_1_hw.ipynb", "hw.ipynb"], CANVAS) == {}
    assert office.notices.count("set aside") == 3 and "could be from yang_li" in office.notices
    office.assign(stranger={"student": "ada, JOSE"}, Yang={"student": "typo"}, hw={"student": "nobody"})
    assert set(office.take()) == {"ada", "jose"}
    assert "'typo' is not a student" in office.notices
    office.assign(Yang={"student": "Yang Li"})
    assert set(office.take()) == {"ada", "jose", "yang_li"} and office.notices == ""
    filed = office.take(["stranger_999_2_hw.ipynb", f"Li Yang_55{MOODLE}"])
    assert (filed["jose"], filed["yang_li"]) == ("stranger_999_2_hw.ipynb", f"Li Yang_55{MOODLE}")

    office.assign(stranger={"student": "ada"})
    assert set(office.take()) == {"ada", "yang_li"} and "jose: hw: the work filed here" in office.notices


def test_a_canvas_group_is_noticed_and_a_row_gives_the_partner_the_work(office):
    assert set(office.take(["team1_102_7_hw.ipynb"], CANVAS)) == {"jose"}
    assert "may be a group's" in office.notices
    office.assign(team1={"student": "jose ada"})
    assert set(office.take().values()) == {"team1_102_7_hw.ipynb"} and len(office.filed()) == 2
    assert office.take(["nezjos_102_8_hw.ipynb"])["ada"] == "team1_102_7_hw.ipynb"


@pytest.mark.parametrize(
    "people", [None, "Vorname,Nachname,E-Mail\nWei,Zhang,w1@x.test\nWei,Zhang,w2@x.test\n"]
)
def test_namesakes_never_overwrite_each_other_and_the_worksheet_tells_them_apart(office, people):
    names = [f"Wei Zhang_{number}{MOODLE}" for number in (413, 414)]
    office.take(names[:1], people)
    assert len(office.take(names[1:])) == (0 if people else 2) and office.notices
    sheet = (
        "ID,Vollständiger Name,E-Mail,Status,Fällig,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)\n"
    )
    for number, box, time in (413, "w1", "Montag, 1. März 2027, 23:59"), (414, "w2", "-"):
        sheet += f'Teilnehmer/in{number},Wei Zhang,{box}@x.test,Abgegeben,2027-01-01 00:00,"{time}",-\n'
    filed = office.take(people=sheet, timezone="UTC")
    emails = {
        p["id"]: p["email"]
        for p in json.loads((office.course / "ledger.json").read_bytes())["people"].values()
    }
    assert {emails[student]: name for student, name in filed.items()} == {
        "w1@x.test": names[0],
        "w2@x.test": names[1],
    }
    assert office.notices == "" and len(emails) == 2
    assert office.time(min(filed, key=filed.get)) == "2027-03-01 23:59"


def test_a_whole_class_with_family_names_first_is_understood(office):
    assert (
        len(
            office.take(
                [f"{name}_{len(name)}{MOODLE}" for name in ("Lovelace Ada", "Núñez José", "Li Yang")], CANVAS
            )
        )
        == 3
    )


@pytest.mark.parametrize("lab", [None, "pair"])
def test_an_upload_for_one_lab_changes_no_other(office, lab):
    office.take(
        {"ada_20110315_1_hw.ipynb": office.work("first"), "jose_102_2_hw.ipynb": office.work("first")}, CANVAS
    )
    folder = {
        "labs/hw/hw.ipynb": office.work("slipped in"),
        "labs/pair/first.ipynb": office.work("new", "pair"),
    }
    folder |= {f"labs/.venv/{number}.py": "" for number in range(2_100)} | {
        "labs/pair/timestamp.txt": "2001-01-01"
    }
    entries = {"ada_20110315_3_labs.zip": zipped(folder), "jose_102_4_hw.ipynb": office.work("slipped in")}
    assert office.take(entries, lab=lab) == {"ada": "first", "jose": "first"}
    assert [path.name for path in (office.course / "submitted/ada/pair").iterdir()] == ["first.ipynb"]
    assert "ada: pair: passed over, as another lab's work: labs/hw/hw.ipynb" in office.notices


def test_two_new_labs_from_a_site_wait_for_a_person(office):
    both = zipped({"hw.ipynb": office.work("a"), "first.ipynb": office.work("b", "pair")})
    assert (
        office.take({"ada_20110315_3_labs.zip": both}, CANVAS) == {} and "lab is not clear" in office.notices
    )
    office.assign(ada={"lab": "pair"})
    assert (office.take(), office.filed("pair")) == ({}, {"ada": "b"})
    office.assign(ada={"lab": "hw"})
    assert (office.take(), office.filed("pair")) == ({"ada": "a"}, {})


def test_an_upload_that_was_seen_is_not_new_work_even_in_a_course_from_before_the_ledger(office):
    first = {"ada_20110315_5_hw.ipynb": office.work("first")}
    office.take(first, CANVAS)
    office.take({"ada.ipynb": office.work("by mail")})
    assert (
        office.take(first)
        == office.take({"ada_20110315_4_hw.ipynb": office.work("older")})
        == {"ada": "by mail"}
    )
    (office.course / "ledger.json").unlink()
    assert office.take(first) == {"ada": "by mail"}
    assert office.take({"ada_20110315_6_hw.ipynb": office.work("again")}) == {"ada": "again"}
    assert len(list(office.course.glob("replaced/ada/hw/*/*.ipynb"))) == 2


def test_one_students_bad_zip_stops_nobody_else(office, tmp_path):
    submit(office.course, "cy", office.work("kept"))
    entries = {
        "ada.ipynb": office.work("a"),
        "cy.zip": "not a zip",
        "eve.zip": zipped({"../out.ipynb": "{}"}),
    }
    assert office.take(entries) == {"ada": "a", "cy": "kept"}
    assert "points outside" in (office.course / "submitted/eve/hw/upload_problem.txt").read_text(
        encoding="utf-8"
    )
    assert not list(tmp_path.rglob("out.ipynb"))


@pytest.mark.parametrize("name", ["../out.ipynb", "/out.ipynb", "a\\..\\..\\out.ipynb", "C:/out.ipynb"])
def test_a_zip_with_a_path_that_leaves_it_is_refused_whole(course, tmp_path, grade, name):
    with pytest.raises(GradingError, match="points outside its folder"):
        grade(course, submissions=download(course, {"ada.ipynb": attempt(course), name: "{}"}))
    assert not (course / "submitted").exists()


def test_zips_past_the_limits_and_files_that_are_no_zip_are_refused(course, tmp_path, grade, monkeypatch):
    with pytest.raises(GradingError, match="not a zip file"):
        grade(course, submissions=write(tmp_path / "notes.txt", "text"))
    monkeypatch.setattr(archives, "MAX_TOTAL_BYTES", 1_000_000)
    with pytest.raises(GradingError, match="2 MB; the limits are"):
        grade(course, submissions=download(course, {"ada.ipynb": bytes(2_000_000)}))
