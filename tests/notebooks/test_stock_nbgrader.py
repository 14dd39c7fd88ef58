"""Stock `nbgrader autograde`, in a course from `contextlab course`, gives the marks that it should."""

import nbformat
from nbgrader.api import Gradebook

from support.classes import succeed
from support.notebooks import cells, each_unit, read, with_bodies


@each_unit
def test_the_solution_earns_everything_and_idle_answers_nothing(unit, tmp_path):
    course = tmp_path / "course"
    succeed("contextgrader", "course", course, "--units", unit.name[:2], cwd=tmp_path)
    released = course / "release" / unit.name / unit.source.name
    solved = read(released)
    for cell, answer in zip(cells(solved, "answer"), cells(read(unit.source), "answer"), strict=True):
        cell.source = answer.source
    submissions = {
        "solved": solved,
        "untouched": read(released),
        "returns_none": with_bodies(released, "return None"),
        "returns_input": with_bodies(released, "return {first}"),
    }
    for student, notebook in submissions.items():
        if student.startswith("returns"):  # the pictures earn no points, and take most of the time
            for cell in cells(notebook, "demo"):
                cell.source = ""
        folder = course / "submitted" / student / unit.name
        folder.mkdir(parents=True)
        nbformat.write(notebook, folder / unit.source.name)

    succeed("nbgrader", "autograde", unit.name, cwd=course)

    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        marks = {each.student_id: each.code_score for each in book.assignment_submissions(unit.name)}
    points = sum(cell.metadata.nbgrader.points for cell in cells(solved, "check"))
    assert marks == {"solved": points, "untouched": 0, "returns_none": 0, "returns_input": 0}
    for student in ("solved", "untouched"):
        graded = read(course / "autograded" / student / unit.name / unit.source.name)
        outputs = [output for cell in cells(graded, "code", "answer", "demo") for output in cell.outputs]
        assert [output for output in outputs if output.output_type == "error"] == []
