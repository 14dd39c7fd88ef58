"""Sessions in a real Jupyter kernel, for systems without a safe fork. They have no sandbox."""

import ast
import contextlib
import queue
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import NoSuchKernel
from jupyter_client.manager import KernelManager

from contextgrader.grading.problems import GradingError
from contextgrader.grading.running.jobs import WITNESS, Outcome, Rules, Step
from contextgrader.grading.running.outputs import Outputs, error_output
from contextgrader.grading.running.session import ProcessGone, Session

START_SECONDS = 120
START_ATTEMPTS = 3  # kernels that start together now and then pick the same free port
THE_WITNESS = f"__import__('importlib').import_module('{WITNESS}')"


class KernelSession(Session):
    def __init__(
        self, folder: Path, rules: Rules, stopping: threading.Event, variables: dict[str, str]
    ) -> None:
        super().__init__(rules, stopping)
        for attempts_left in reversed(range(START_ATTEMPTS)):
            try:
                self._start(folder, variables | rules.variables)
                break
            except NoSuchKernel:
                raise GradingError(f"The course's kernel {rules.kernel_name!r} is not installed.") from None
            except RuntimeError as error:
                self.close()
                if not attempts_left:
                    raise GradingError(f"A kernel could not start: {error}.") from error
        if WITNESS in rules.preload:
            self._client.execute(THE_WITNESS, silent=True, reply=True, timeout=START_SECONDS)

    def _start(self, folder: Path, variables: dict[str, str]) -> None:
        self._manager = KernelManager(kernel_name=self.rules.kernel_name)
        self._manager.connection_file = str(folder / "kernel.json")
        self._manager.start_kernel(
            cwd=str(folder / "work"),
            env=variables,
            extra_arguments=["--HistoryManager.hist_file=:memory:"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.pid = self._manager.provisioner.pid  # type: ignore[union-attr]
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(START_SECONDS)

    def _send(self, step: Step) -> None:
        self._outputs, self._idle, self._witnessed = Outputs(), False, step.witnessed
        if step.witnessed:
            self._client.execute(f"{THE_WITNESS}.arm(globals())", silent=True, stop_on_error=False)
        self._request = self._client.execute(step.source, allow_stdin=False, stop_on_error=False)

    def _receive(self, seconds: float) -> Outcome | None:
        deadline = time.monotonic() + seconds
        try:
            while not self._idle:
                message = self._next(self._client.get_iopub_msg, self._request, deadline)
                self._outputs.add(message["msg_type"], message["content"])
                self._idle = message["content"].get("execution_state") == "idle"
            reply = self._next(self._client.get_shell_msg, self._request, deadline)["content"]
        except queue.Empty:
            if not self._manager.is_alive():
                raise ProcessGone from None
            return None
        error = None
        if reply["status"] != "ok":
            error = error_output(reply.get("ename", "Error"), reply.get("evalue", ""), reply.get("traceback"))
        return Outcome(self._outputs.finish(error), self._testimony() if self._witnessed else [])

    def _testimony(self) -> list[dict[str, Any]]:
        """Ask apart from the cell, because a kernel evaluates no expressions after a cell that failed."""
        wanted = {"records": f"repr({THE_WITNESS}.testimony())"}
        request = self._client.execute("", silent=True, user_expressions=wanted)
        try:
            reply = self._next(self._client.get_shell_msg, request, time.monotonic() + START_SECONDS)
            text = reply["content"]["user_expressions"]["records"]["data"]["text/plain"]
            return [dict(record) for record in ast.literal_eval(ast.literal_eval(text))]
        except (queue.Empty, KeyError, ValueError, TypeError, SyntaxError) as error:
            raise ProcessGone from error

    def _next(self, get_message: Any, request: str, deadline: float) -> Any:
        while (seconds := deadline - time.monotonic()) > 0:
            message = get_message(timeout=seconds)
            if message["parent_header"].get("msg_id") == request:
                return message
        raise queue.Empty

    def _interrupt(self) -> None:
        self._manager.interrupt_kernel()

    def close(self) -> None:
        for child in self._family()[1:]:
            with contextlib.suppress(psutil.Error):
                child.kill()
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)
