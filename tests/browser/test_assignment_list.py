"""A student in an instructor's course fetches, validates and submits through nbgrader's Assignment List."""

import nbformat
from playwright.sync_api import expect

from contextgrader.content import Unit
from support import jupyterlab
from support.classes import succeed
from support.notebooks import cells, read

UNIT = Unit("03_pruning")


def test_fetch_validate_and_submit(serve, page, tmp_path):
    course, home, exchange = (tmp_path / name for name in ("context101", "home", "exchange"))
    for folder in (home, exchange):
        folder.mkdir()
    succeed("contextgrader", "course", course, "--units", "03", cwd=tmp_path)
    succeed("nbgrader", "release_assignment", UNIT.name, f"--Exchange.root={exchange}", cwd=course)
    (home / "nbgrader_config.py").write_text(
        f"c = get_config()\nc.CourseDirectory.course_id = 'context101'\nc.Exchange.root = {str(exchange)!r}\n"
        f"c.Exchange.cache = {str(tmp_path / 'cache')!r}\n",
        encoding="utf-8",
    )

    page.goto(f"{serve('jupyterlab', cwd=home)}/lab?token=test-token")
    expect(page.locator(".jp-Launcher")).to_be_visible()
    jupyterlab.menu(page, "Nbgrader", "Assignment List")
    page.get_by_role("button", name="Fetch", exact=True).click()
    fetched = page.locator("#fetched_assignments_list")
    fetched.get_by_text(UNIT.name).first.click()

    def validate(verdict):
        fetched.get_by_role("button", name="Validate").click()
        expect(page.locator(".jp-Dialog")).to_contain_text(verdict)
        page.locator(".jp-Dialog").get_by_role("button", name="OK").click()

    validate("prune is not written yet")
    path = home / UNIT.name / UNIT.source.name
    notebook = read(path)
    for cell, answer in zip(
        *(cells(each, "answer", "written") for each in (notebook, read(UNIT.source))), strict=True
    ):
        cell.source = answer.source
    nbformat.write(notebook, path)
    validate("passes all the tests")

    fetched.get_by_role("button", name="Submit").click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text(UNIT.name)
    succeed("nbgrader", "collect", UNIT.name, f"--Exchange.root={exchange}", cwd=course)
    (collected,) = course.glob(f"submitted/*/{UNIT.name}/{UNIT.source.name}")
    assert collected.read_bytes() == path.read_bytes()
