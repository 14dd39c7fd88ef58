"""`contextlab course`: make an nbgrader course."""

from pathlib import Path

import click

from contextgrader.course import SEED_FILE, add_units, choose_units, make_course
from contextgrader.teaching.pages import write_notes


@click.command("course")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--units", multiple=True, metavar="LIST", help="Such as 1-5,8 or pruning. Default: all.")
@click.option("--add", is_flag=True, help="Add the units to the course in DIR, which keeps every mark.")
def command(folder: Path, units: tuple[str, ...], add: bool) -> None:
    """Make a standard nbgrader course in DIR."""
    chosen = choose_units(units)
    if add:
        added = add_units(folder, chosen)
        click.echo(f"Added to {folder}: {', '.join(unit.name for unit in added) or 'nothing new'}.")
        click.echo(f"Teaching notes, one page for each unit: {write_notes(folder)}")
        return
    make_course(folder, chosen)
    click.echo(f"Made a course in {folder}, with {', '.join(unit.name for unit in chosen)}.")
    click.echo(f"Teaching notes, one page for each unit: {write_notes(folder)}")
    click.echo(
        f"Give students the folders in {folder / 'release'}. The rest, {SEED_FILE} above all, is yours."
    )
    click.echo(f'To grade: contextlab grade SUBMISSIONS --course "{folder}"')
