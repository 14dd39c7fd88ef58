"""`contextlab start`."""

from pathlib import Path

import click
import nbformat
from nbformat.sign import NotebookNotary

from contextgrader.selfpaced.server import write_config
from contextgrader.selfpaced.workspace import Workspace


@click.command("start", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="[DIR] [JUPYTERLAB OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@click.option(
    "--binder", is_flag=True, help="Only prepare DIR, for a temporary server in the current folder."
)
def command(arguments: tuple[str, ...], binder: bool) -> None:
    """Copy the course to DIR (default: my-course) and open it in JupyterLab. Your edits are always kept."""
    named = bool(arguments) and not arguments[0].startswith("-")
    workspace = Workspace(Path(arguments[0] if named else "my-course").expanduser().resolve())
    written, outdated = workspace.install(temporary=binder)
    notary = NotebookNotary()
    for name in written:  # JupyterLab strips the saved pictures of a notebook that it does not trust
        notary.sign(nbformat.read(workspace.root / name, as_version=4))
    notary.store.close()
    click.echo(f"Your course is in {workspace.root} ({len(written)} notebooks added or updated).")
    for name in outdated:
        click.echo(f"Kept your {name}. This release has a newer one: rename yours to get it.")
    config = write_config(workspace, served=Path.cwd().resolve() if binder else workspace.root)
    if not binder:
        from jupyterlab.labapp import LabApp

        LabApp.launch_instance([f"--config={config}", *arguments[named:]])
