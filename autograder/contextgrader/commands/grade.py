"""`contextlab grade`: grade a class."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from contextgrader.grading.batch import Summary

EXISTING = click.Path(exists=True, path_type=Path)
MAX_LISTED = 20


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
@click.option("--roster", type=EXISTING, help="A CSV file of students, so that the missing are listed.")
@click.option("--force", is_flag=True, help="Also run submissions that have not changed.")
@click.option("--accept-new-checks", is_flag=True, help="After an upgrade, regrade with the new checks.")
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

    SUBMISSIONS is a Canvas or Moodle zip, a folder of notebooks named after students, or a folder in
    nbgrader's layout. It is copied into the course's submitted folder, which is what is graded.
    """
    from contextgrader.grading.running.pools import cluster_pool, local_pool

    how = {"sandbox": not no_sandbox, "kernels": kernels}
    with cluster_pool(scheduler, **how) if scheduler else local_pool(jobs, **how) as pool:
        # nbgrader is imported only now, while the fork server warms up. jsonschema would spend over a
        # second of that on an optional grammar for web addresses, which grading never uses.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        from contextgrader.grading.batch import grade_course
        from contextgrader.grading.conditions import Options

        summary = grade_course(course, Options(**options), pool)
    _tell(summary, pool.description)


def _tell(summary: "Summary", how: str) -> None:
    def say(text: str) -> None:  # file names are students' text, and must not drive the terminal
        click.echo("".join(character if character.isprintable() else " " for character in text))

    for warning in summary.warnings:
        say(f"Warning: {warning}")
    if not summary.rows:
        say(f"There are no submissions in {summary.root} yet.")
        return
    say(f"Ran {summary.marked_now} submissions ({how}); {summary.unchanged} had not changed.")
    for lab in dict.fromkeys(row.lab for row in summary.rows):
        rows = [row for row in summary.rows if row.lab == lab]
        counts = [
            f"{count} {status}" for status, count in sorted(Counter(row.status for row in rows).items())
        ]
        waiting = sum(row.waiting for row in rows)
        say(
            f"{lab}: {', '.join(counts)}."
            + (f" Answers waiting for a manual mark: {waiting}." if waiting else "")
        )
        for row in [row for row in rows if row.status == "not graded"][:MAX_LISTED]:
            say(f"  not graded: {row.student}: {row.note}")
        if missing := [row.student for row in rows if row.status == "missing"]:
            say(f"  missing: {', '.join(missing[:MAX_LISTED])}{', ...' * (len(missing) > MAX_LISTED)}")
    say(f"In {summary.root}: grades.csv, report.html, feedback and exports.")
