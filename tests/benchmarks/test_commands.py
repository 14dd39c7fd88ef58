"""Wall time of each command but `grade`, small and large, beside the stock way to do the same."""

import socket
import subprocess
import sys
import time
from contextlib import suppress

from contextgrader.content import Unit, units


def seconds(*command, cwd):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], cwd=cwd, check=True, capture_output=True)
    return time.perf_counter() - start


def seconds_until_listening(*command, cwd):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    start, options = time.perf_counter(), ["--no-browser", "--allow-root", f"--port={port}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", *command, *options], cwd=cwd, **quiet) as server:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                server.kill()
                return time.perf_counter() - start
            time.sleep(0.02)
    raise AssertionError(f"{command} did not start")


def report(what, ours, peer_name, peer):
    print(f"\n| {what} | {ours:.1f} s | {peer:.1f} s, {peer_name} | {ours / peer:.2f} |")
    return ours / peer


def test_start(tmp_path):
    peer = seconds_until_listening("jupyterlab", cwd=tmp_path)
    for what in ("`start`, new folder", "`start`, again"):
        ours = seconds_until_listening("contextgrader", "start", cwd=tmp_path)
        assert report(what, ours, "`jupyter lab`", peer) < 2


def test_check(tmp_path):
    for what, chosen in (("`check`, lab 03", [Unit("03_pruning")]), ("`check`, all labs", units())):
        sources = [unit.source for unit in chosen]
        peer = seconds("nbgrader", "validate", *sources, cwd=tmp_path)
        ours = seconds("contextgrader", "check", *sources, cwd=tmp_path)
        assert report(what, ours, "`nbgrader validate`", peer) < 1


def test_course(tmp_path):
    for what, chosen in (("`course`, one unit", "3"), ("`course`, all units", "1-12")):
        ours = seconds("contextgrader", "course", chosen, "--units", chosen, cwd=tmp_path)
        peer = seconds("nbgrader", "generate_assignment", "[0-9]*", "--force", cwd=tmp_path / chosen)
        assert report(what, ours, "`nbgrader generate_assignment`", peer) < 2
