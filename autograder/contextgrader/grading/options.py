"""What the instructor asked of one run. `commands/grade.py` says what each option means."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    submissions: Path | None = None
    roster: Path | None = None
    labs: tuple[str, ...] = ()
    memory_gb: float = 2
    shared: tuple[Path, ...] = ()
    timezone: str = ""
    extensions: tuple[tuple[str, float], ...] = ()  # a student, and days
    force: bool = False
    accept_new_checks: bool = False
