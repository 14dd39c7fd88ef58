"""What is sent away to be run, and what comes back. All of it is plain data, so it can cross a network."""

from dataclasses import dataclass, field
from typing import Any

from contextgrader.folders import Files

Output = dict[str, Any]  # one of a cell's outputs, in notebook format
WITNESS = "contextgrader.grading.running.witness"  # preloaded for a lab that uses `check`


@dataclass(frozen=True)
class Step:
    """One code cell."""

    source: str
    is_test: bool = False
    witnessed: bool = False  # it calls the course's `check`, whose records are wanted
    demo: bool = False  # it only draws, and is left out unless later code turns out to need it


@dataclass(frozen=True)
class Rules:
    """The conditions under which every submission of a lab runs."""

    timeout_seconds: float | None
    memory_bytes: int
    notebook_seconds: float = float("inf")  # for all of a notebook's cells, however many a student adds
    hidden_paths: tuple[str, ...] = ()  # unreadable even if they lie among the libraries
    shared_paths: tuple[str, ...] = ()  # readable, besides the libraries
    variables: dict[str, str] = field(default_factory=dict)
    preload: tuple[str, ...] = ()
    kernel_name: str = "python3"


@dataclass(frozen=True)
class Job:
    """One submission: its notebooks run in order, each in a new process, sharing their files."""

    notebooks: dict[str, list[Step]]
    files: Files
    rules: Rules


@dataclass(frozen=True)
class Outcome:
    """What one cell did. It failed if any of its outputs is an error."""

    outputs: list[Output]
    records: list[dict[str, Any]] = field(default_factory=list)
    fatal: bool = False  # the process cannot be used any more

    @property
    def error(self) -> Output | None:
        """The error that ended the cell."""
        return next((output for output in reversed(self.outputs) if output["output_type"] == "error"), None)


@dataclass(frozen=True)
class Run:
    """What a job did: an outcome a step (None for a demo left out), and the files that it wrote."""

    outcomes: dict[str, list[Outcome | None]]
    files: Files

    def all_outcomes(self) -> list[Outcome]:
        return [outcome for outcomes in self.outcomes.values() for outcome in outcomes if outcome]
