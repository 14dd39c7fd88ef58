"""A process that imports IPython and the usual libraries once, then forks a worker for each notebook.

It is only ever sent module names and sockets. Cells, files and the seed go straight to the worker, so a
fork inherits nothing of the course or of another submission.
"""

import contextlib
import gc
import json
import os
import selectors
import shutil
import signal
import socket
import sys
from typing import NoReturn

from contextgrader.grading.running import worker
from contextgrader.grading.running.sandbox.libc import call
from contextgrader.grading.running.shell import GradingShell, make_shell

PR_SET_PDEATHSIG = 1
MAX_REQUEST_BYTES = 65_536


def main(control: socket.socket, scratch: str) -> None:
    """Serve until the grader goes away, however it goes; then end every worker and remove their files."""
    shell = make_shell()
    _warm_up(shell)
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    loaded: set[str] = set()
    try:
        while True:
            for key, _ in selector.select():
                if key.fileobj is not control:  # the grader has let go of this worker's leash
                    selector.unregister(key.fd)
                    _end(key.data)
                    os.close(key.fd)
                    continue
                request, descriptors, _, _ = socket.recv_fds(control, MAX_REQUEST_BYTES, 2)
                if not request:
                    return
                worker.preload(name for name in json.loads(request) if name not in loaded)
                loaded.update(json.loads(request))
                channel, leash = descriptors
                gc.freeze()  # a collection in the worker would otherwise copy every inherited page
                if (pid := os.fork()) == 0:
                    others = [each.fd for each in selector.get_map().values()]
                    _become_worker(shell, channel, [leash, *others])
                os.close(channel)
                selector.register(leash, selectors.EVENT_READ, pid)
    finally:
        for key in selector.get_map().values():
            if key.data:
                _end(key.data)
        shutil.rmtree(scratch, ignore_errors=True)


def _warm_up(shell: GradingShell) -> None:
    """Take IPython once through what it loads lazily, such as the colouring of tracebacks."""
    for source in "def f(x):\n    assert x, 'warm'\nf(0)", "[1, {'a': 2}]":
        shell.run(source)
    shell.reset(new_session=True)  # type: ignore[no-untyped-call]


def _become_worker(shell: GradingShell, channel: int, others: list[int]) -> NoReturn:
    try:
        os.setsid()
        call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL)
        for descriptor in others:
            os.close(descriptor)
        worker.serve(shell, socket.socket(fileno=channel))
    finally:
        os._exit(1)


def _end(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)  # first, in case it does not lead its own group yet
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
    os._exit(0)
