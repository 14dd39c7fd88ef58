"""One notebook's process, seen from outside: run a cell in it, within the time and memory allowed."""

import abc
import contextlib
import dataclasses
import sys
import threading
import time

import psutil

from contextgrader.grading.problems import GradingError
from contextgrader.grading.running.jobs import Outcome, Rules, Step
from contextgrader.grading.running.outputs import error_output

POLL_SECONDS = 0.25
GRACE_SECONDS = 2.0  # for an interrupted cell to stop, before its process is given up
MAX_PROCESSES = 64
TIMED_OUT, DIED, OUT_OF_MEMORY = "CellTimeoutError", "DeadKernelError", "MemoryError"


class ProcessGone(Exception):
    """The process died, or answered with something that is not an outcome."""


class Session(abc.ABC):
    pid: int

    def __init__(self, rules: Rules, stopping: threading.Event) -> None:
        self.rules, self._stopping = rules, stopping

    def run(self, step: Step) -> Outcome:
        """Run a cell. Whatever it does, the result is an outcome."""
        try:
            self._send(step)
            outcome = self._wait(self.rules.timeout_seconds)
            if outcome is None:
                self._interrupt()
                outcome = self._wait(GRACE_SECONDS) or Outcome([], fatal=True)
                message = f"The cell was stopped after {self.rules.timeout_seconds:g} seconds."
                return dataclasses.replace(
                    outcome, outputs=[*outcome.outputs, error_output(TIMED_OUT, message)]
                )
        except ProcessGone:
            return _fatal(DIED, "The Python process ended while this cell ran.")
        if outcome.error and OUT_OF_MEMORY in outcome.error["ename"] + outcome.error["evalue"]:
            # What the cell took may still be held, and would starve the cells after it.
            return dataclasses.replace(outcome, fatal=True)
        return outcome

    def _wait(self, seconds: float | None) -> Outcome | None:
        deadline = time.monotonic() + (seconds or float("inf"))
        while time.monotonic() < deadline:
            if self._stopping.is_set():
                raise GradingError("Grading was stopped.")
            if outcome := self._receive(POLL_SECONDS) or self._excess():
                return outcome
        return None

    def _excess(self) -> Outcome | None:
        family = self._family()
        if len(family) > MAX_PROCESSES:
            return _fatal(OUT_OF_MEMORY, f"The cell started more than {MAX_PROCESSES} processes.")
        cap_bytes = self.rules.memory_bytes
        with contextlib.suppress(psutil.Error):
            used_bytes = sum(process.memory_info().rss for process in family)
            if used_bytes > cap_bytes and sys.platform == "linux":  # slower, but leaves out shared pages
                used_bytes = sum(process.memory_full_info().uss for process in family)
            if used_bytes > cap_bytes:
                return _fatal(OUT_OF_MEMORY, f"The cell used more than {cap_bytes / 2**30:g} GB of memory.")
        return None

    def _family(self) -> list[psutil.Process]:
        try:
            process = psutil.Process(self.pid)
            return [process, *process.children(recursive=True)]
        except psutil.Error:
            return []

    @abc.abstractmethod
    def _send(self, step: Step) -> None: ...

    @abc.abstractmethod
    def _receive(self, seconds: float) -> Outcome | None:
        """Return the running cell's outcome, or None if it has none after about that long."""

    @abc.abstractmethod
    def _interrupt(self) -> None: ...

    @abc.abstractmethod
    def close(self) -> None:
        """End the process and all that it started."""


def _fatal(name: str, message: str) -> Outcome:
    return Outcome([error_output(name, message)], fatal=True)
