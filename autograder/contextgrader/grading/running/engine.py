"""Open sessions in whichever way this machine and the instructor's options allow."""

import contextlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from contextgrader.grading.problems import GradingError
from contextgrader.grading.running.jobs import Rules
from contextgrader.grading.running.sandbox import Isolation, best_isolation
from contextgrader.grading.running.sandbox.visible import environment
from contextgrader.grading.running.session import Session


class Engine:
    """Shared by every thread. Making one starts the fork server, which warms up in the background."""

    def __init__(
        self, isolation: Isolation, *, kernels: bool = False, keep_environment: bool = False
    ) -> None:
        self.isolation, self._keep_environment = isolation, keep_environment
        self._kernels = kernels or sys.platform != "linux"  # macOS has a fork, but its libraries crash in one
        if self._kernels and isolation is not Isolation.NONE:
            raise GradingError("Real kernels run without a sandbox, so --kernels needs --no-sandbox too.")
        self._stopping = threading.Event()
        self._scratch = Path(tempfile.mkdtemp(prefix="contextlab-")).resolve()
        self._server = None
        if not self._kernels and isolation is not Isolation.BUBBLEWRAP:
            from contextgrader.grading.running.forked import ForkServer

            self._server = ForkServer(self._scratch)

    @classmethod
    def choose(cls, *, sandbox: bool, kernels: bool) -> "Engine":
        return cls(best_isolation() if sandbox else Isolation.NONE, kernels=kernels)

    @contextlib.contextmanager
    def folder(self) -> Iterator[Path]:
        """Yield a new place for one session: `work` is beside the notebook, `home` is for the rest."""
        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as name:
            for part in "work", "home":
                Path(name, part).mkdir()
            yield Path(name)

    def open(self, folder: Path, rules: Rules) -> Session:
        if self._stopping.is_set():
            raise GradingError("Grading was stopped.")
        if self._kernels:
            from contextgrader.grading.running.kernels import KernelSession

            variables = environment(folder / "home") | (dict(os.environ) if self._keep_environment else {})
            return KernelSession(folder, rules, self._stopping, variables)

        from contextgrader.grading.running.forked import BubblewrapSession, ForkedSession

        if self._server is None:
            return BubblewrapSession(folder, rules, self._stopping)
        confine = self.isolation is Isolation.LANDLOCK
        return ForkedSession(self._server, folder, rules, self._stopping, confine=confine)

    def stop(self) -> None:
        """Make every running session give up soon."""
        self._stopping.set()

    def close(self) -> None:
        self.stop()
        if self._server:
            self._server.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
