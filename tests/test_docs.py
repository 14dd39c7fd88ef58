"""The manual's samples run, its commands exist, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys

import click
import pytest

from contextgrader.cli import main
from contextgrader.content import ROOT

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if fenced(page, "python")], ids=lambda page: page.name
)
def test_python_samples_run(page, tmp_path):
    (tmp_path / "samples.py").write_text("\n".join(fenced(page, "python")), encoding="utf-8")
    command = [sys.executable, "-X", "utf8", "samples.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


@each_page
def test_commands_and_their_options_exist(page):
    text = page.read_text(encoding="utf-8")
    for line in re.findall(r"(?:^|`|bin/)contextlab ([a-z][^`\n&|]*)", text, re.M):
        name, *arguments = shlex.split(line, comments=True)
        command = main.get_command(click.Context(main), name)
        if command is None:
            assert f"`contextlab {name}" not in text  # otherwise a sentence that starts with our name
            continue
        known = {
            option for parameter in command.params for option in parameter.opts + parameter.secondary_opts
        }
        used = {
            argument.strip("[]").split("=")[0]
            for argument in arguments
            if argument.strip("[").startswith("--")
        }
        assert name == "start" or used <= known | {"--help"}, line
    for path in re.findall(r"\btests/[\w/]+\.py", text):
        assert (ROOT / path).is_file()


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = target.partition("#")
        path = page.parent / file if file else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), target


def test_the_architecture_page_sends_each_change_to_a_file_that_exists():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    tables = re.findall(r"^### .*: `(.*)`\n[^|]*((?:\|.*\n)+)", page, re.M)
    assert len(tables) == 5
    for folder, table in tables:
        for name in re.findall(r"`([^`]+)`", " ".join(row.split("|")[-2] for row in table.splitlines())):
            assert (ROOT / folder / name).exists() or (ROOT / folder / f"{name}.py").exists(), name


def test_ci_runs_the_readmes_test_command():
    (command,) = (
        line for block in fenced(ROOT / "README.md", "sh") for line in block.splitlines() if "pytest" in line
    )
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
