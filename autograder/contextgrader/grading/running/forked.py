"""Sessions in our own worker process, forked from the fork server or started under bubblewrap."""

import contextlib
import dataclasses
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import psutil

from contextgrader.grading.problems import GradingError
from contextgrader.grading.running.jobs import Outcome, Rules, Step
from contextgrader.grading.running.sandbox import bubblewrap
from contextgrader.grading.running.sandbox.visible import environment
from contextgrader.grading.running.session import ProcessGone, Session

MAX_REPLY_BYTES = 20_000_000
START_SECONDS = 300.0


class ForkServer:
    """Starts the fork server, and starts it again if it dies."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._lock = scratch, threading.Lock()
        self._start()

    def request(self, modules: tuple[str, ...], *sockets: socket.socket) -> None:
        """Have `modules` imported, then a worker forked for two sockets: its channel and its leash."""
        with self._lock:
            if self._process.poll() is not None:
                self._control.close()
                self._start()
            socket.send_fds(self._control, [json.dumps(modules).encode()], [end.fileno() for end in sockets])

    def close(self) -> None:
        self._control.close()
        self._process.wait()

    def _start(self) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        # Matplotlib takes seconds to list the fonts, unless it finds the list that it made before.
        cache = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")}
        with theirs:
            command = [*_python("fork_server", theirs), str(self._scratch)]
            self._process = _launch(command, theirs, environment(self._scratch) | cache, self._scratch)


class _WorkerSession(Session):
    """Speaks to `worker.serve`, a line of JSON each way. Its answers are a student's, so are not trusted."""

    _channel: socket.socket

    def _greet(self, folder: Path, *, confine: bool) -> int:
        self._buffer = bytearray()
        try:
            self._write(folder=str(folder), rules=dataclasses.asdict(self.rules), confine=confine)
            greeting = self._read(START_SECONDS) or {}
        except ProcessGone:
            greeting = {}
        if "pid" not in greeting:
            self.close()
            cause = greeting.get("problem", "it gave no answer")
            raise GradingError(f"The process that runs students' code could not start: {cause}.")
        return int(greeting["pid"])

    def _send(self, step: Step) -> None:
        self._write(source=step.source, witnessed=step.witnessed)

    def _receive(self, seconds: float) -> Outcome | None:
        match self._read(seconds):
            case None:
                if not self._is_alive():  # a child of it may still hold the channel open
                    raise ProcessGone
                return None
            case {"outputs": list(outputs), "records": list(records)} if all(map(_is_output, outputs)):
                return Outcome(outputs, [record for record in records if isinstance(record, dict)])
        raise ProcessGone

    def _is_alive(self) -> bool:
        try:
            return bool(psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE)
        except psutil.Error:
            return False

    def _write(self, **message: Any) -> None:
        try:
            self._channel.settimeout(START_SECONDS)
            self._channel.sendall(json.dumps(message).encode() + b"\n")
        except OSError as error:
            raise ProcessGone from error

    def _read(self, seconds: float) -> Any:
        self._channel.settimeout(seconds)
        try:
            while not self._buffer.endswith(b"\n"):
                chunk = self._channel.recv(1 << 20)
                self._buffer += chunk
                if not chunk or len(self._buffer) > MAX_REPLY_BYTES:
                    raise ProcessGone
                if len(chunk) < 1024 and not chunk.endswith(b"\n"):
                    return None  # a trickle must not keep the time limit from being looked at
            message = json.loads(self._buffer)
        except TimeoutError:
            return None
        except (OSError, ValueError, RecursionError) as error:
            raise ProcessGone from error
        self._buffer.clear()
        return message


class ForkedSession(_WorkerSession):
    def __init__(
        self, server: ForkServer, folder: Path, rules: Rules, stopping: threading.Event, *, confine: bool
    ) -> None:
        super().__init__(rules, stopping)
        self._channel, channel = socket.socketpair()
        self._leash, leash = socket.socketpair()
        with channel, leash:
            server.request(rules.preload, channel, leash)
        self.pid = self._greet(folder, confine=confine)

    def _interrupt(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGINT)

    def close(self) -> None:
        with self._channel, self._leash, contextlib.suppress(OSError):
            self._leash.shutdown(socket.SHUT_WR)
            self._leash.recv(1)  # the server closes its end once the worker is gone


class BubblewrapSession(_WorkerSession):
    def __init__(self, folder: Path, rules: Rules, stopping: threading.Event) -> None:
        super().__init__(rules, stopping)
        self._channel, channel = socket.socketpair()
        with channel:
            sandbox = bubblewrap.command(folder, hidden=rules.hidden_paths, shared=rules.shared_paths)
            command = [*sandbox, *_python("worker", channel)]
            self._process = _launch(command, channel, environment(folder / "home"), folder)
        self.pid = self._process.pid
        self._greet(folder, confine=False)

    def _interrupt(self) -> None:
        for process in self._family()[1:]:
            with contextlib.suppress(psutil.Error):
                process.send_signal(signal.SIGINT)

    def close(self) -> None:
        self._channel.close()
        self._process.kill()
        self._process.wait()


def _python(module: str, channel: socket.socket) -> list[str]:
    return [sys.executable, "-P", "-m", f"{__package__}.{module}", str(channel.fileno())]


def _launch(
    command: list[str], channel: socket.socket, variables: dict[str, str], folder: Path
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        pass_fds=[channel.fileno()],
        env=variables,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # it outlives a killed grader just long enough to clean up
    )


def _is_output(output: Any) -> bool:
    match output:
        case {"output_type": "stream", "name": str(), "text": str()}:
            return True
        case {"output_type": "error", "ename": str(), "evalue": str(), "traceback": list(lines)}:
            return all(isinstance(line, str) for line in lines)
        case {"output_type": "display_data" | "execute_result", "data": dict(), "metadata": dict()}:
            return True
    return False
