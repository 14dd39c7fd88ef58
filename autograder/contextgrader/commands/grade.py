"""`contextlab grade`: grade a class."""

import zoneinfo
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from contextgrader.grading.publishing.publish import Summary

EXISTING = click.Path(exists=True, path_type=Path)
MAX_LISTED = 20


def _known_zone(_context: click.Context, _option: click.Parameter, name: str) -> str:
    if name and name not in zoneinfo.available_timezones():
        raise click.BadParameter(f"{name!r} is not a time zone's name, such as Europe/Berlin or UTC.")
    return name


@click.command("grade")
@click.argument("submissions", required=False, type=EXISTING)
@click.option(
    "--course",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="The nbgrader course. Default: this folder.",
)
@click.option("--lab", "labs", multiple=True, metavar="NAME", help="Only this lab. May be repeated.")
@click.option("--roster", type=EXISTING, help="The class, as a site or a spreadsheet lists it.")
@click.option(
    "--timezone",
    default="",
    callback=_known_zone,
    metavar="ZONE",
    help="Of the site's times, such as Europe/Berlin.",
)
@click.option(
    "--extend",
    "extensions",
    multiple=True,
    type=(str, click.FloatRange(0, 3650)),
    metavar="ID DAYS",
    help="Give a student more time for --lab.",
)
@click.option("--force", is_flag=True, help="Also run submissions that have not changed.")
@click.option("--accept-new-checks", is_flag=True, help="After an upgrade, regrade all with the new checks.")
@click.option(
    "--memory",
    "memory_gb",
    type=click.FloatRange(0.25, 1024),
    default=2,
    metavar="GB",
    help="For each submission. Default: 2.",
)
@click.option("--share", "shared", multiple=True, type=EXISTING, help="Data that submissions may read.")
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="How many run at once. Default: one a core."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run submissions on this Dask cluster.")
@click.option("--no-sandbox", is_flag=True, help="Run students' code with all of your own access.")
@click.option("--kernels", is_flag=True, help="Use real Jupyter kernels. Slower, and needs --no-sandbox.")
def command(
    course: Path, jobs: int | None, scheduler: str | None, no_sandbox: bool, kernels: bool, **options: Any
) -> None:
    """Grade a class, and write its marks, feedback and report.

    SUBMISSIONS is a course site's download, a folder of notebooks named after students, or a folder in
    nbgrader's layout. It is copied into the course's submitted folder, which is what is graded.
    """
    from contextgrader.grading.running.pools import cluster_pool, local_pool

    how = {"sandbox": not no_sandbox, "kernels": kernels}
    with cluster_pool(scheduler, **how) if scheduler else local_pool(jobs, **how) as pool:
        # nbgrader is imported only now, while the fork server warms up.
        import contextgrader.grading.quick_start  # noqa: F401
        from contextgrader.grading.batch import grade_course
        from contextgrader.grading.options import Options

        summary = grade_course(course, Options(**options), pool)
    _tell(summary, pool.description)


def _tell(summary: "Summary", how: str) -> None:
    def say(text: str) -> None:  # file names are students' text, and must not drive the terminal
        click.echo("".join(character if character.isprintable() else " " for character in text))

    for remark in summary.remarks:
        say(remark)
    if not summary.rows and not summary.notices:
        say(f"There are no submissions in {summary.root} yet.")
        return
    say(f"Ran {summary.marked_now} submissions ({how}); {summary.unchanged} had not changed.")
    for lab in dict.fromkeys(row.lab for row in summary.rows):
        rows = [row for row in summary.rows if row.lab == lab]
        statuses = sorted(Counter(row.status for row in rows).items())
        counts = ", ".join(f"{count} {status}" for status, count in statuses)
        waiting = sum(row.waiting for row in rows)
        say(f"{lab}: {counts}." + (f" Answers waiting in marking/{lab}: {waiting}." if waiting else ""))
        if missing := [row.student for row in rows if row.status == "missing"]:
            say(f"  missing: {', '.join(missing[:MAX_LISTED])}{', ...' * (len(missing) > MAX_LISTED)}")
    if summary.notices:
        say(f"To look at, in review.csv: {len(summary.notices)}.")
    for notice in summary.notices[:MAX_LISTED]:
        say(f"  {': '.join(filter(None, notice))}")
    say(f"In {summary.root}: report.html, grades.csv, feedback and exports.")
