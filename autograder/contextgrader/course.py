"""Make a standard nbgrader course from the units, and read what such a course records about itself."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from string import Template

from contextgrader.catalog import checks_version
from contextgrader.checking import SEED_VARIABLE
from contextgrader.content import Unit, companions, migrate_cells, notebook_bytes, units
from contextgrader.folders import replace_file
from contextlab.errors import ContextLabError

SEED_FILE = "seed.txt"
RECORD_FILE = "contextlab.json"
PARTS = ("nbgrader_config.py", "source", "release", "submitted", "gradebook.db", SEED_FILE, RECORD_FILE)
LESSON_FOLDER = "lesson"  # nbgrader runs only the notebooks at the top of an assignment
CONFIG = Path(__file__).parent / "grading" / "templates" / "nbgrader_config.py.txt"
LINK = re.compile(r"\[([^\]]*)\]\((?!\w+:)([^)#\s]*?)(\w+)\.ipynb(#[^)\s]*)?\)")
COMPANION = re.compile(r"""(?<=[("])(?:\.\./)*(?:lessons/)?((?:diagrams|docs)/[\w-]+\.(?:svg|md))""")
GUARDS = """
# Formgrader's Autograde and Generate Feedback buttons refuse and name `contextlab grade`; nbgrader's own
# feedback quotes no hidden test; and a failed `generate_assignment` leaves the release as it was.
c.Autograde.exporter_class = "contextgrader.grading.guards.Autograding"
c.GenerateFeedback.exporter_class = "contextgrader.grading.guards.Feedback"
c.GenerateAssignment.exporter_class = "contextgrader.grading.guards.Releasing"
"""


def choose_units(wanted: Sequence[str]) -> list[Unit]:
    """Return the units named as "3", "03", "pruning", "03_pruning" or "1-5"; all of them if none is."""
    known, chosen = units(), set()
    for word in re.findall(r"[^,;\s]+", " ".join(wanted).lower()):
        if span := re.fullmatch(r"(\d+)(?:-(\d+))?", word):
            first, last = int(span[1]), int(span[2] or span[1])
            matches = [unit for unit in known if first <= int(unit.name.partition("_")[0]) <= last]
        else:
            matches = [unit for unit in known if word in (unit.name, unit.name.partition("_")[2])]
        if not matches:
            raise ContextLabError(
                f"There is no unit {word!r}. The units: {', '.join(u.name for u in known)}."
            )
        chosen.update(matches)
    return [unit for unit in known if unit in chosen or not chosen]


def make_course(folder: Path, chosen: Sequence[Unit]) -> None:
    """Make the course in `folder`, which may exist but must hold no part of a course."""
    if in_the_way := [name for name in PARTS if os.path.lexists(folder / name)]:
        raise ContextLabError(
            f"{folder} already holds {', '.join(in_the_way)}, and a course is never overwritten. "
            "Choose a new folder, or pass --add to give it more units."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as name:  # a failure leaves no half course
        draft = Path(name)
        course_id = re.sub(r"[^\w-]+", "-", folder.resolve().name).strip("-") or "contextlab"
        config = Template(CONFIG.read_text(encoding="utf-8")).substitute(
            course_id=course_id, seed_variable=SEED_VARIABLE, seed_file=SEED_FILE, lesson_folder=LESSON_FOLDER
        )
        (draft / "nbgrader_config.py").write_text(config + GUARDS, encoding="utf-8")
        (draft / SEED_FILE).touch(mode=0o600)
        (draft / SEED_FILE).write_text(secrets.token_hex(16) + "\n", encoding="utf-8")
        (draft / "submitted").mkdir()
        record_checks(draft, [unit.name for unit in chosen])
        for unit in chosen:
            _copy_unit(unit, draft / "source" / unit.name, {each.name for each in chosen})
        _generate_assignments(draft, "[0-9]*")
        for part in PARTS:
            (draft / part).rename(folder / part)


def add_units(folder: Path, chosen: Sequence[Unit]) -> list[Unit]:
    """Add those that the course lacks, and return them. Its other labs change only in their import lines."""
    if not (folder / RECORD_FILE).exists():
        raise ContextLabError(f"{folder} is not a course made by `contextlab course`, so leave out --add.")
    guard_buttons(folder)
    recorded = recorded_checks(folder)
    # Students will install this contextlab for the new units, so the old ones must run in it too.
    for lab in recorded:
        if [path for path in (folder / "source" / lab).rglob("[!.]*.ipynb") if _migrate(path)]:
            _generate_assignments(folder, lab, "--force")
    new = [unit for unit in chosen if unit.name not in recorded]
    for unit in new:
        if not (folder / "source" / unit.name).exists():  # as a run that was interrupted leaves it
            with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as draft:
                _copy_unit(unit, Path(draft, unit.name), {*recorded, *(each.name for each in new)})
                Path(draft, unit.name).rename(folder / "source" / unit.name)
        _generate_assignments(folder, unit.name, "--force")
        record_checks(folder, [unit.name])
    return new


def guard_buttons(folder: Path) -> bool:
    """Give a course of ours the guards that its settings lack, and say whether it did."""
    path = folder / "nbgrader_config.py"
    if not ((folder / RECORD_FILE).exists() and path.exists()) or b"grading.guards" in path.read_bytes():
        return False
    with path.open("a", encoding="utf-8") as settings:
        settings.write("\n" + GUARDS)
    return True


def read_seed(folder: Path) -> str | None:
    """Return the private seed of a course made by `make_course`, and None for any other course."""
    if not (folder / RECORD_FILE).exists():
        return None
    if not (folder / SEED_FILE).exists():
        raise ContextLabError(f"{folder / SEED_FILE} is missing. The hidden cases come from it: restore it.")
    return (folder / SEED_FILE).read_text(encoding="utf-8").strip()


def recorded_checks(folder: Path) -> dict[str, str]:
    """Return, by lab, the version of the checks that this course marks with."""
    path = folder / RECORD_FILE
    try:
        return dict(json.loads(path.read_bytes())["checks"]) if path.exists() else {}
    except (ValueError, KeyError, TypeError) as error:
        raise ContextLabError(f"{path} is damaged ({error!r}). Restore it from a backup.") from error


def record_checks(folder: Path, labs: Sequence[str]) -> None:
    """Record that these labs are marked with the checks that are installed now."""
    checks = recorded_checks(folder) | {lab: checks_version(lab) for lab in labs}
    record = {"contextlab": version("contextlab"), "checks": checks}
    replace_file(folder / RECORD_FILE, (json.dumps(record, indent=2) + "\n").encode())


def _copy_unit(unit: Unit, assignment: Path, in_course: set[str]) -> None:
    shutil.copytree(
        unit.source.parent,
        assignment,
        ignore=shutil.ignore_patterns(".*", "__pycache__"),
        copy_function=shutil.copyfile,  # an installed package's files may be read-only
    )
    _copy_notebook(unit.source.read_bytes(), assignment / unit.source.name, in_course)
    _copy_notebook(unit.lesson_to_run(), assignment / LESSON_FOLDER / unit.lesson.name, in_course)


def _copy_notebook(original: bytes, copy: Path, in_course: set[str]) -> None:
    """Copy a lab or a lesson, pointing its links at where a student's fetched assignments will be."""
    is_lesson = copy.parent.name == LESSON_FOLDER
    assignment = copy.parents[1] if is_lesson else copy.parent

    def bring_along(link: re.Match[str]) -> str:
        path = next((path for name, path in companions().items() if name.endswith(link[1])), None)
        if path is None:
            return link[0]
        replace_file(assignment / LESSON_FOLDER / link[1], path.read_bytes())
        return link[1] if is_lesson else f"{LESSON_FOLDER}/{link[1]}"

    def relink(link: re.Match[str]) -> str:
        words, way, name, anchor = link.groups(default="")
        if name not in in_course:
            return words
        to_lesson = "lessons/" in way or (is_lesson and name not in way)
        target = assignment.parent / name / (LESSON_FOLDER if to_lesson else "") / f"{name}.ipynb"
        return f"[{words}]({Path(os.path.relpath(target, copy.parent)).as_posix()}{anchor})"

    notebook = json.loads(original)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            text = COMPANION.sub(bring_along, LINK.sub(relink, "".join(cell["source"])))
            cell["source"] = text.splitlines(keepends=True)
    if not is_lesson:
        notebook["metadata"].setdefault("contextlab", {})["course"] = True
    replace_file(copy, notebook_bytes(notebook))


def _migrate(path: Path) -> bool:
    if changed := migrate_cells(notebook := json.loads(path.read_bytes())):
        replace_file(path, notebook_bytes(notebook))
    return changed


def _generate_assignments(folder: Path, *arguments: str) -> None:
    # nbgrader makes a gradebook by running the `alembic` program, which need not be on the PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    done = subprocess.run(
        [sys.executable, "-m", "contextgrader.grading.quick_start", "generate_assignment", *arguments],
        cwd=folder,
        env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise ContextLabError(f"nbgrader could not generate the assignments:\n{done.stderr[-2000:]}")
