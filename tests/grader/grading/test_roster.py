"""Rosters, as sites and spreadsheets write them."""

from datetime import datetime

import pytest

from contextgrader.grading.formats.times import duration, read_time
from contextgrader.grading.intake.roster import read_roster
from contextgrader.grading.problems import GradingError
from support.classes import write
from support.workbooks import xlsx


def people(tmp_path, content):
    (tmp_path / "r.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_roster(tmp_path / "r.csv").people


@pytest.mark.parametrize(
    "content",
    [
        "id,first_name,last_name,email\n007,José,Núñez,j@x.test\n",
        "\ufeffID;First Name;Last Name;E-mail\r\n\r\n 007 ;José;Núñez;j@x.test\r\n;;;\r\n",
        "Spring, section 1\n\nEmail,Surname,Student ID,First name\nj@x.test,Núñez,007,José".encode("cp1252"),
        'Name\tUsername\tEmail\n"Núñez, José"\t007\tj@x.test\n'.encode("utf-16"),
        "sep=;\nid;name;email\n007;José Núñez;j@x.test\n007;José Núñez;j@x.test\n",
        "OrgDefinedId,Username,Last Name,First Name,Email,End\n#1,#007,Núñez,José,j@x.test,#",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, content):
    (person,) = people(tmp_path, content)
    assert (person.id, person.first_name, person.last_name, person.email) == (
        "007",
        "José",
        "Núñez",
        "j@x.test",
    )


@pytest.mark.parametrize(
    "content",
    [
        "Vorname,Nachname,ID-Nummer,E-Mail-Adresse,Gruppen\nLena,Krämer,,lena@x.test,A\nBo,Ng,123,bo@x.test,A",
        "Cours 2027\nNom;Prénom;Adresse de courriel\nKrämer;Lena;lena@x.test\nNg;Bo;bo@x.test",
        "Name;Vorname;Mail\nKrämer;Lena;lena@x.test\nNg;Bo;bo@x.test",
        "Nome completo,Curso,Usuário\nLena Krämer,Física,lena\nBo Ng,Física,bo",
        "名,姓,メールアドレス\nLena,Krämer,lena@x.test\nBo,Ng,bo@x.test",
        "Gruppe,Mail,Nummer,Nachname,Vorname\nA,lena@x.test,1001.0,Krämer,Lena\nB,bo@x.test,1002.0,Ng,Bo",
        'Étudiant,ID,SIS Login ID,Section\nPoints possibles,,,\n"Krämer, Lena",1,lena,A\n"Ng, Bo",2,bo,A',
        "Lena Krämer,lena@x.test\nBo Ng,bo@x.test",
        "LastName,FirstName,ID,SIS Login ID,Section,hw\n,,,,,Manual Posting\nPoints Possible,,,,,5\n"
        "Krämer,Lena,1,lena,A,\nNg,Bo,2,bo,A,\nStudent,Test,3,9f8e,A,",
        'identifier,github_username,github_id,name\n"Krämer, Lena",lena,501,LK\n"Ng, Bo",bo,502,',
    ],
)
def test_columns_are_found_by_what_they_hold(tmp_path, content):
    assert [(p.id, p.name) for p in people(tmp_path, content)] == [("lena", "Lena Krämer"), ("bo", "Bo Ng")]


def test_a_gradebook_saved_as_a_workbook_keeps_its_long_numbers(tmp_path):
    rows = [
        ["Spring term"],
        [],
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "hw (7)"],
        ["Points Possible", None, None, None, None, 5],
        ["Núñez, José", 102, 202_700_000_001, "007", "One", 4.5],
        ["Ng, Bo", 20_110_300, 202_700_000_002, "bo", "One"],
    ]
    jose, bo = people(tmp_path, xlsx([["Notes"], ["Ask about the room."]], rows))
    assert (jose.id, jose.name, jose.lms_id) == ("007", "José Núñez", "102")
    assert (bo.id, bo.name, bo.lms_id) == ("bo", "Bo Ng", "20110300") and "202700000002" in bo.aliases


def test_a_worksheet_saved_as_a_workbook_keeps_its_times(tmp_path):
    rows = [
        ["Identifier", "Full name", "Email address", "Last modified (submission)"],
        ["Participant 11", "Ada Lovelace", "ada@x.test", datetime(2027, 3, 1, 23, 59)],
        ["Participant 12", "Bo Ng", "bo@x.test", "-"],
    ]
    (tmp_path / "r.xlsx").write_bytes(xlsx(rows))
    found = read_roster(tmp_path / "r.xlsx")
    assert (found.participants, found.times) == ({"11": "ada", "12": "bo"}, {"11": "2027-03-01T23:59:00"})


def test_a_hidden_sheet_is_not_taken_for_the_roster(tmp_path):
    last_year = [["id", "name"], ["old1", "Al Old"], ["old2", "Bea Old"]]
    content = xlsx(last_year, [["id", "name"], ["ada", "Ada Lovelace"]], hidden=[1])
    assert [person.id for person in people(tmp_path, content)] == ["ada"]


def test_a_workbook_that_is_cut_off_is_refused(tmp_path):
    with pytest.raises(GradingError, match="cannot be read as a workbook"):
        people(tmp_path, xlsx([["id"], ["ada"]])[:200])


def test_one_mailbox_name_at_two_domains_is_two_students(tmp_path):
    found = people(tmp_path, "email\nli@a.test\nli@b.test\nbo@a.test")
    assert [person.id for person in found] == ["li@a.test", "li@b.test", "bo"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ada,Ada\nbob,Bob\n", "header"),
        ("id,name\n", "no students"),
        ("id,name\nada,Ada L\nADA,Ada M\n", "Row 3 .* second student"),
        ("id,name\n,Ada L\n", "Row 2 .* no usable student id"),
        ("id,name\n2.02E+11,Ada L\n", "Row 2 .* no usable student id"),
        (
            "Identifier,Full name,Changed (work)\nParticipant 1,Ada L,01/03/2027 10:00",
            "Row 2 .* either way round",
        ),
    ],
)
def test_an_unclear_roster_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(GradingError, match=cause):
        read_roster(write(tmp_path / "r.csv", text))


@pytest.mark.parametrize(
    "text",
    ["Monday, 15 March 2027, 11:59 PM", "lundi 15 mars 2027, 23:59", "15/03/2027 23:59", "3/15/27 23:59"],
)
def test_times(text):
    assert read_time(text) == "2027-03-15T23:59:00"


def test_lateness_is_said_in_a_unit_that_fits():
    assert [duration(s) for s in (0.4, 180, 5_400, 86_400, 300_000)] == [
        "1 second",
        "3 minutes",
        "90 minutes",
        "24 hours",
        "3 days",
    ]
