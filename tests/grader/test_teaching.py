"""The teaching notes match their lessons, and their pages match the course."""

import html
import json
import re

import pytest
from click.testing import CliRunner

from contextgrader.catalog import exercises_of, misconceptions_of
from contextgrader.commands.course import command
from contextgrader.content import units
from contextgrader.course import record_checks
from contextgrader.folders import list_files, write_files
from contextgrader.selfpaced.installing import install
from contextgrader.selfpaced.workspace import Workspace
from contextgrader.teaching.notes import notes_of
from contextgrader.teaching.pages import write_notes
from support.notebooks import cells, each_unit, read

LAB, LESSON = "source/03_pruning/03_pruning.ipynb", "source/03_pruning/lesson/03_pruning.ipynb"


def sections_of(lesson):
    """For each heading, the text of the outputs under it."""
    found, heading = {}, ""
    for cell in read(lesson).cells:
        if cell.cell_type == "markdown":
            for heading in re.findall(r"^#+ (.+)", cell.source, re.M):
                found[heading] = []
        else:
            found[heading] += [output.get("data", {}).get("text/plain", "") for output in cell.outputs]
    return found


def lay_out(course, chosen):
    for unit in chosen:
        name = f"{unit.name}.ipynb"
        files = {name: unit.source.read_bytes(), f"lesson/{name}": unit.lesson_to_run()}
        write_files(course / "source" / unit.name, files)
    record_checks(course, [unit.name for unit in chosen])


def page_of(course, name):
    """Its words, without markup."""
    page = (course / "teaching" / f"{name}.html").read_text(encoding="utf-8")
    return html.unescape(re.sub(r"<[^>]*>", "", page))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    lay_out(folder, units())
    write_notes(folder)
    return folder


@pytest.fixture
def small_course(tmp_path):
    lay_out(tmp_path, units()[1:3])
    return tmp_path


@each_unit
def test_the_plan_fills_a_class_with_real_sections_in_order(unit):
    notes, headings = notes_of(unit.name), list(sections_of(unit.lesson))
    assert sum(step.minutes for step in notes.plan) == 50
    assert len(notes.discussion) == 2
    assert notes.sections <= set(headings)
    planned = [step.section for step in notes.plan if step.section]
    assert planned == sorted(planned, key=headings.index)
    started = {step.exercise for step in notes.plan if step.exercise}
    assert started and started <= {exercise.name for exercise in exercises_of(unit.name)}


@each_unit
def test_the_demonstration_names_a_real_widget_and_its_controls(unit):
    shown = notes_of(unit.name).demonstration
    outputs = sections_of(unit.lesson)[shown.section]
    widgets = {text.splitlines()[0]: text.splitlines()[-1] for text in outputs if "A still picture" in text}
    controls = widgets[shown.widget] if shown.widget else ""
    for label in re.findall(r"\*\*(.+?)\*\*", " ".join(shown.steps)):
        assert f"{label}: " in controls


@each_unit
def test_a_page_has_the_checks_misconceptions_and_the_labs_rubric(course, unit):
    page = page_of(course, unit.name)
    for exercise in exercises_of(unit.name):
        mistakes = misconceptions_of(exercise.name)
        assert mistakes
        said = [text for mistake in mistakes for text in (mistake.name, mistake.concept)]
        for text in said + [f"{exercise.name} {part.promise}" for part in exercise.parts]:
            assert text.replace("`", "").strip() in page
    points = sum(cell.metadata.nbgrader.points for cell in cells(read(unit.source), "check"))
    assert f"Code: {points:g} points" in page
    assert "Model answer." in page and "Rubric." in page
    assert "another version" not in page


def test_a_course_gets_a_page_for_each_unit_and_students_get_none(tmp_path):
    course, learner = tmp_path / "course", Workspace(tmp_path / "learner")
    assert "teaching" in CliRunner().invoke(command, [str(course), "--units", "2"]).output
    assert list(list_files(course / "teaching")) == ["02_budgets.html"]
    assert CliRunner().invoke(command, [str(course), "--units", "3", "--add"]).exit_code == 0
    assert list(list_files(course / "teaching")) == ["02_budgets.html", "03_pruning.html"]

    install(learner)
    for name in "02_budgets", "03_pruning":
        secret = notes_of(name).discussion[0].answer[:40]
        assert secret in page_of(course, name)
        for folder in course / "release", learner.root:
            files = list_files(folder)
            assert any(name in path for path in files)
            assert not [path for path in files.values() if secret.encode() in path.read_bytes()]


def test_the_rubric_is_the_instructors_own_and_stays_text(small_course):
    lab = small_course / LAB
    lab.write_bytes(lab.read_bytes().replace(b"**Rubric.**", b"**Rubric.** <script>Be kind."))
    folder = write_notes(small_course)
    assert "&lt;script&gt;Be kind." in (folder / "03_pruning.html").read_text(encoding="utf-8")


def test_a_page_says_when_the_courses_lesson_lacks_its_sections(small_course):
    old = {"cells": [{"cell_type": "markdown", "source": "# 03. Pruning\n\n## Compare the strategies"}]}
    (small_course / LESSON).write_text(json.dumps(old), encoding="utf-8")
    write_notes(small_course)
    (warning,) = re.findall("another version.*", page_of(small_course, "03_pruning"))
    assert "Trimming: drop the oldest turns" in warning and "Compare the strategies" not in warning


def test_a_lab_that_the_instructor_removed_gets_no_page(small_course):
    (small_course / LAB).unlink()
    assert [path.name for path in write_notes(small_course).iterdir()] == ["02_budgets.html"]
