"""Join a unit's notes with what its checks and the course's own notebooks already say."""

import re
from itertools import accumulate, pairwise
from pathlib import Path

from contextgrader.catalog import exercises_of, misconceptions_of
from contextgrader.course import LESSON_FOLDER, recorded_checks
from contextgrader.folders import replace_file
from contextgrader.grading.formats.notebooks import cells_at
from contextgrader.grading.publishing.pages import render
from contextgrader.teaching.notes import notes_of

NOTES_FOLDER = "teaching"  # beside source/, since nbgrader releases whatever is inside an assignment


def write_notes(course: Path) -> Path:
    """Write a page for each of our units that the course has, and return their folder."""
    for unit in recorded_checks(course):
        lab = Path("source", unit, f"{unit}.ipynb")
        if (course / lab).is_file():
            replace_file(course / NOTES_FOLDER / f"{unit}.html", _page(course, lab))
    return course / NOTES_FOLDER


def _page(course: Path, lab: Path) -> bytes:
    unit, lesson = lab.stem, lab.parent / LESSON_FOLDER / lab.name
    notes, exercises, cells = notes_of(unit), exercises_of(unit), cells_at(course / lab)
    prose = "\n\n".join(cell.source for cell in cells_at(course / lesson) if cell.kind == "markdown")
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    promises = {
        f"check-{exercise.name}-{part.name}": f"`{exercise.name}` {part.promise}"
        for exercise in exercises
        for part in exercise.parts
    }
    return render(
        "teaching.html",
        title=headings[0] if headings else unit,
        lesson=lesson.as_posix(),
        lab=lab.as_posix(),
        notes=notes,
        missing_sections=sorted(notes.sections - set(headings)),
        times=list(pairwise(accumulate((step.minutes for step in notes.plan), initial=0))),
        mistakes={exercise.name: _mistakes_by_concept(exercise.name) for exercise in exercises},
        checks=[
            (promises.get(cell.grade_id or "", f"`{cell.grade_id}`"), cell.points)
            for cell in cells
            if cell.points and cell.kind == "code"
        ],
        written=[
            (re.sub(r"\A#.*", "", question.source), answer)  # without its heading
            for question, answer in pairwise(cells)
            if answer.points and answer.kind == "markdown"
        ],
    )


def _mistakes_by_concept(exercise: str) -> dict[str, list[str]]:
    """Mistakes that need the same explanation go together."""
    found: dict[str, list[str]] = {}
    for mistake in misconceptions_of(exercise):
        found.setdefault(mistake.concept, []).append(mistake.name)
    return found
