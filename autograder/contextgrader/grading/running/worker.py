"""The process that a notebook runs in. It is told one cell at a time, so it never holds a later test."""

import contextlib
import importlib
import json
import os
import pkgutil
import resource
import signal
import socket
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from contextgrader.grading.running.jobs import WITNESS
from contextgrader.grading.running.sandbox import landlock
from contextgrader.grading.running.sandbox.visible import environment
from contextgrader.grading.running.shell import GradingShell, make_shell

MAX_FILE_BYTES = 500_000_000


def preload(modules: Iterable[str]) -> None:
    for name in modules:
        with contextlib.suppress(Exception):  # the cell that imports it will report the error
            pkgutil.resolve_name(name)  # a package may load a name's module only when it is asked for


def serve(shell: GradingShell, channel: socket.socket) -> NoReturn:
    """Set this process up as the first line asks, then answer each further line with a cell's outcome."""
    requests, pid, encode = channel.makefile("rb"), os.getpid(), json.JSONEncoder(default=repr).encode
    channel.set_inheritable(False)

    def reply(**message: Any) -> None:
        channel.sendall(encode(message).encode() + b"\n")

    try:
        try:
            _settle(shell, **json.loads(requests.readline()))
        except Exception as error:
            reply(problem=f"{type(error).__name__}: {error}")
            raise
        reply(pid=pid)
        witness = sys.modules.get(WITNESS)
        for line in requests:
            step = json.loads(line)
            if witness and step["witnessed"]:
                witness.arm(shell.user_ns)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            outputs = shell.run(step["source"])
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            if os.getpid() != pid:  # the cell forked, and this is its child
                break
            reply(outputs=outputs, records=witness.testimony() if witness and step["witnessed"] else [])
    finally:
        os._exit(0)


def _settle(shell: GradingShell, folder: str, rules: dict[str, Any], confine: bool) -> None:
    home = Path(folder, "home")
    os.environ.clear()
    os.environ.update(environment(home) | rules["variables"])
    tempfile.tempdir = None
    os.chdir(Path(folder, "work"))
    if WITNESS in rules["preload"]:
        importlib.import_module(WITNESS).memorise_checker()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()  # or every submission would draw the same numbers

    data_pages = int(Path("/proc/self/statm").read_text(encoding="utf-8").split()[5])
    for kind, limit in (
        (resource.RLIMIT_DATA, data_pages * resource.getpagesize() + rules["memory_bytes"]),
        (resource.RLIMIT_FSIZE, MAX_FILE_BYTES),
        (resource.RLIMIT_CORE, 0),
    ):
        with contextlib.suppress(ValueError):  # the machine's own limit is lower
            resource.setrlimit(kind, (limit, limit))
    if confine:
        landlock.confine(Path(folder), hidden=rules["hidden_paths"], shared=rules["shared_paths"])
    # Where a kernel has it: files beside the notebook come before installed packages, not before Python's.
    sys.path.insert(next((i for i, path in enumerate(sys.path) if path.endswith("-packages")), 0), "")
    shell.take_over_process()


if __name__ == "__main__":
    serve(make_shell(), socket.socket(fileno=int(sys.argv[1])))
