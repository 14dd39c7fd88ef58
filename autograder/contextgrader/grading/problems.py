"""What can go wrong: for the whole run, for one submission, or so that a person should look."""

from typing import NamedTuple

from contextlab.errors import ContextLabError


class GradingError(ContextLabError):
    """The run cannot go on. Marks already saved stay as they are."""


class NotGradable(ContextLabError):
    """One submission cannot be given a fair mark. The message is the reason shown beside it."""


class Notice(NamedTuple):
    """A row of review.csv."""

    student: str  # or the name of an upload that has no student; empty if it is about a whole lab
    lab: str
    reason: str


def some(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
