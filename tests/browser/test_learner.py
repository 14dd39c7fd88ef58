"""The self-paced learner's path, from `contextlab start` to taking the work home and back."""

import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from contextgrader.content import Unit
from support import jupyterlab
from support.notebooks import cells, read

LAB = "labs/03_pruning/03_pruning.ipynb"
ANSWER = cells(read(Unit("03_pruning").source), "answer")[0].source


def open_start_page(page, address):
    page.goto(f"{address}/?token=test-token")
    start = jupyterlab.notebook(page, "start here")
    panel = jupyterlab.run(jupyterlab.cell(start, "dashboard()"))
    expect(panel).to_contain_text("Next: read lesson 01")
    return start


def test_fail_take_a_hint_pass_and_carry_the_work_to_a_new_session(serve, page, tmp_path):
    address = serve("contextgrader", "start", "my cöurse", cwd=tmp_path)
    start = open_start_page(page, address)

    start.get_by_role("link", name="lab 03").click()
    lab = jupyterlab.notebook(page, "Lab 03")
    for text in ("import check, hint", "class ContextManager", "def prune(self) -> None"):
        jupyterlab.run(jupyterlab.cell(lab, text))
    first_check = jupyterlab.cell(lab, '"replaces"')
    expect(jupyterlab.run(first_check)).to_contain_text("prune is not written yet")
    todo = jupyterlab.cell(lab, "def prune(self) -> None")
    expect(jupyterlab.run(todo, 'hint("prune")')).to_contain_text("Hint 1 of 3")
    jupyterlab.run(jupyterlab.cell(lab, 'hint("prune")'), ANSWER)
    expect(jupyterlab.run(first_check)).to_contain_text("✓ prune replaces")
    with page.expect_response(lambda response: LAB in response.url and response.request.method == "PUT"):
        page.keyboard.press("Control+s")

    page.get_by_role("tab", name="00_start_here.ipynb").click()
    start.get_by_role("button", name="Refresh progress").press("Enter")
    expect(start).to_contain_text("1 of 9 pass")
    with page.expect_download() as download:
        start.get_by_role("link", name="Download my work").click()
    download.value.save_as(tmp_path / "work.zip")
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(f"{address}/api/contents"))
    with urllib.request.urlopen(f"{address}/contextlab/work.zip") as without_token:
        assert "/login" in without_token.url

    start = open_start_page(page, serve("contextgrader", "start", "elsewhere", cwd=tmp_path))
    with page.expect_file_chooser() as chooser:
        start.get_by_role("button", name="Upload my work").click()
    chooser.value.set_files(tmp_path / "work.zip")
    expect(start).to_contain_text("1 of 9 pass")
    assert cells(read(tmp_path / "elsewhere" / LAB), "answer")[0].source == ANSWER
