"""Keeping a submission away from the network, the course and everything else on the machine."""

import enum
import sys

from contextgrader.grading.problems import GradingError


class Isolation(enum.StrEnum):
    LANDLOCK = "landlock"
    BUBBLEWRAP = "bubblewrap"
    NONE = "none"


def best_isolation() -> Isolation:
    """Return the fastest sandbox that works on this machine, or say how to get one."""
    if sys.platform == "linux":
        from contextgrader.grading.running.sandbox import bubblewrap, landlock

        if landlock.available():
            return Isolation.LANDLOCK
        if bubblewrap.available():
            return Isolation.BUBBLEWRAP
    raise GradingError(
        "There is no sandbox here to run students' code in. Grade on Linux 6.2 or newer (WSL 2 on Windows, "
        "a container on macOS), or install bubblewrap on an older Linux. To run their code with all of "
        "your own access instead, pass --no-sandbox."
    )
