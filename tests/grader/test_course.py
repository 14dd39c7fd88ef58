"""`contextlab course`."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from contextgrader.catalog import checks_version
from contextgrader.content import units
from contextgrader.course import choose_units, make_course
from contextlab.errors import ContextLabError
from support.classes import read, succeed

NAMES = ["02_budgets", "03_pruning"]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Made with nothing on the PATH, then moved."""
    first = tmp_path_factory.mktemp("course") / "Aula de Introdução"
    succeed("contextgrader", "course", first, "--units", "2,pruning", env={"PATH": os.defpath})
    return first.rename(first.with_name("moved"))


def test_it_releases_the_chosen_labs_without_answers_hidden_tests_or_the_seed(course):
    seed = (course / "seed.txt").read_text(encoding="utf-8").strip()
    assert len(seed) == 32
    assert sorted(path.name for path in (course / "release").iterdir()) == NAMES
    for name in NAMES:
        (lab,) = (course / "release" / name).glob("*.ipynb")
        text = lab.read_text(encoding="utf-8")
        assert not [
            secret for secret in ("BEGIN SOLUTION", "hidden=True", "Model answer", seed) if secret in text
        ]
        assert read(lab).metadata.contextlab == {"lab": name, "course": True}
    assert json.loads((course / "contextlab.json").read_bytes())["checks"] == {
        n: checks_version(n) for n in NAMES
    }


def test_links_between_labs_and_lessons_work_once_fetched(course, tmp_path):
    fetched = shutil.copytree(course / "release", tmp_path / "home")
    reached = {}
    for path in fetched.rglob("*.ipynb"):
        prose = "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")
        reached[path] = {(path.parent / link).resolve() for link in re.findall(r"\]\(([^):#]+)[)#]", prose)}
        assert all(target.is_file() for target in reached[path]), path
    for name in NAMES:
        lab, lesson = fetched / name / f"{name}.ipynb", fetched / name / "lesson" / f"{name}.ipynb"
        assert lesson in reached[lab] and lab in reached[lesson]


def test_its_settings_follow_the_folder_and_give_kernels_the_seed(course):
    script = (
        "import os; from traitlets.config import PyFileConfigLoader as L; "
        "c = L('nbgrader_config.py').load_config();"
        "print(c.CourseDirectory.root); print(os.environ['CONTEXTLAB_SEED'])"
    )
    lines = subprocess.check_output([sys.executable, "-c", script], cwd=course, encoding="utf-8").splitlines()
    assert lines == [str(course.resolve()), (course / "seed.txt").read_text(encoding="utf-8").strip()]


def test_it_never_overwrites_a_course(course):
    before = (course / "seed.txt").read_bytes()
    with pytest.raises(ContextLabError, match="never overwritten"):
        make_course(course, units()[:1])
    assert (course / "seed.txt").read_bytes() == before


def test_units_are_chosen_by_number_range_or_name():
    assert choose_units([]) == units()
    for words in ["2-3"], ["03", "Budgets"], ["3, 02_budgets"]:
        assert [unit.name for unit in choose_units(words)] == NAMES
    with pytest.raises(ContextLabError, match=r"no unit '99'.*03_pruning"):
        choose_units(["99"])
