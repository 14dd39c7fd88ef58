"""A learner's folder: installing, updating, progress, reset, and taking work home."""

import io
import json
import os
import zipfile

import nbformat
import pytest

from contextgrader import CheckFailed, check, hint, solution
from contextgrader.catalog import find
from contextgrader.content import Unit
from contextgrader.hints import HINTS_TAKEN
from contextgrader.selfpaced import bundle
from contextgrader.selfpaced import workspace as installer
from contextgrader.selfpaced.dashboard import dashboard
from contextgrader.selfpaced.progress import progress_of
from contextgrader.selfpaced.workspace import Workspace, lab_file
from contextlab.errors import ContextLabError
from support.notebooks import namespace_of, read

LAB, LESSON = lab_file("03_pruning"), "lessons/03_pruning.ipynb"


@pytest.fixture
def home(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path / "café course")
    workspace.install()
    monkeypatch.chdir((workspace.root / LAB).parent)
    return workspace


@pytest.fixture
def fresh(tmp_path):
    workspace = Workspace(tmp_path / "fresh")
    workspace.install(temporary=True)
    return workspace


def edit(workspace, text, at=None):
    path = workspace.root / LAB
    notebook = read(path)
    notebook.cells[-1].source = text
    nbformat.write(notebook, path)
    if at:
        os.utime(path, (at, at))


def last_cell(workspace, name=LAB):
    return read(workspace.root / name).cells[-1].source


def pass_check(name):
    check(name, namespace_of(Unit("03_pruning").source)[name])


def test_starting_again_keeps_edits_and_damage_and_replaces_what_is_missing(home):
    edit(home, "mine")
    (home.root / LESSON).write_text("{ cut off")
    (home.root / installer.START_PAGE).unlink()
    assert home.install() == ([installer.START_PAGE], [])
    assert last_cell(home) == "mine"
    assert (home.root / LESSON).read_text() == "{ cut off"


def test_a_newer_release_updates_only_what_was_not_edited(home, monkeypatch):
    edit(home, "mine")
    ran = read(home.root / LESSON)
    ran.cells[1].execution_count = 99
    nbformat.write(ran, home.root / LESSON)
    newer = {name: data.replace(b"Pruning", b"Trimming") for name, data in installer._release(False).items()}
    monkeypatch.setattr(installer, "_release", lambda _: newer)
    written, outdated = home.install()
    assert LESSON in written
    assert (home.root / LESSON).read_bytes() == newer[LESSON]
    assert (outdated, last_cell(home)) == ([LAB], "mine")


def test_only_a_temporary_session_reminds_to_save(home, fresh):
    assert "Download my work" in read(fresh.root / LAB).cells[1].source
    assert "Download my work" not in (home.root / LAB).read_text(encoding="utf-8")


def test_progress_follows_the_latest_check(home):
    pass_check("prune")
    assert (progress_of(home, "03_pruning").passed_checks, progress_of(home, "03_pruning").next_exercise) == (
        3,
        "context",
    )
    assert "3 of 9 pass" in dashboard().progress.value
    with pytest.raises(CheckFailed):
        check("prune", lambda self: None, "safe")
    assert progress_of(home, "03_pruning").next_exercise == "prune"


def test_reset_keeps_every_version(home):
    panel = dashboard()
    for text in ("first", "second"):
        edit(home, text)
        pass_check("prune")
        panel.lab.value = "03_pruning"
        panel.reset.click()
    assert [last_cell(home, f"backups/03_pruning-{n}.ipynb") for n in (1, 2)] == ["first", "second"]
    assert home.untouched(LAB)
    assert not progress_of(home, "03_pruning").started


def test_the_solution_comes_after_the_hints_and_only_when_self_paced(home, tmp_path, monkeypatch, capsys):
    def revealed():
        capsys.readouterr()
        solution("prune")
        return "self.summary = self.summarize" in capsys.readouterr().out

    HINTS_TAKEN.clear()
    for _ in find("prune")[1].hints:
        assert not revealed()
        hint("prune")
    assert revealed()
    monkeypatch.chdir(tmp_path)
    assert not revealed()


def test_work_and_progress_reach_a_fresh_session(home, fresh):
    edit(home, "mine", at=1_000_000)  # older than the fresh session's starter, which must still give way
    pass_check("prune")
    (home.root / "notes.txt").write_text("to do")
    packed = bundle.pack(home)
    assert bundle.restore(fresh, packed) == [f"Restored {LAB}.", "Restored notes.txt."]
    assert last_cell(fresh) == "mine"
    assert progress_of(fresh, "03_pruning").passed_checks == 3
    assert bundle.restore(fresh, packed) == []


@pytest.mark.parametrize(("at", "kept", "backed_up"), [(3e9, "here", "uploaded"), (1e9, "uploaded", "here")])
def test_of_two_edits_the_newer_stays_and_the_older_is_backed_up(home, fresh, at, kept, backed_up):
    edit(home, "uploaded", at=2e9)
    edit(fresh, "here", at=at)
    bundle.restore(fresh, bundle.pack(home))
    assert (last_cell(fresh), last_cell(fresh, "backups/03_pruning-1.ipynb")) == (kept, backed_up)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def test_a_zip_that_was_unpacked_and_zipped_again_restores(home, fresh):
    edit(home, "mine")
    with zipfile.ZipFile(io.BytesIO(bundle.pack(home))) as archive:
        bundle.restore(fresh, zipped({f"work/{name}": archive.read(name) for name in archive.namelist()}))
    assert last_cell(fresh) == "mine"


def naming(name):
    index = {"version": 1, "changed": {"good.txt": 1, name: 1}, "progress": {}}
    return zipped({bundle.INDEX: json.dumps(index), "good.txt": "", name: ""})


@pytest.mark.parametrize(
    ("upload", "says"),
    [
        (lambda: b"not a zip", "not a whole zip"),
        (lambda: zipped({"holiday.jpg": ""}), "not a whole zip"),
        (lambda: naming("../outside.txt"), "outside your work"),
        (lambda: naming(".contextlab/installed.json"), "outside your work"),
        (lambda: zipped({"big": bytes(bundle.MAX_BYTES + 1)}), "the limits are"),
    ],
)
def test_a_bad_upload_changes_nothing(fresh, upload, says):
    before = sorted(fresh.root.parent.rglob("*"))
    with pytest.raises(ContextLabError, match=says):
        bundle.restore(fresh, upload())
    assert sorted(fresh.root.parent.rglob("*")) == before
