"""The sandboxes, tried on files, a process and listeners that these tests set up themselves."""

import contextlib
import os
import socket
import subprocess
import sys
import textwrap

import psutil
import pytest

from contextgrader.content import units
from contextgrader.grading.problems import GradingError
from contextgrader.grading.running.engine import Engine
from contextgrader.grading.running.jobs import Job, Rules, Step
from contextgrader.grading.running.runner import run_job
from contextgrader.grading.running.sandbox import Isolation, best_isolation

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandboxes are Linux's")
if sys.platform == "linux":
    from contextgrader.grading.running.sandbox import bubblewrap, landlock


@pytest.fixture(scope="module", params=[Isolation.LANDLOCK, Isolation.BUBBLEWRAP])
def engine(request):
    if not (landlock if request.param is Isolation.LANDLOCK else bubblewrap).available():
        pytest.skip(f"{request.param} is not available")
    with contextlib.closing(Engine(request.param)) as engine:
        yield engine


def run(engine, *cells, timeout_seconds=60, **rules):
    job = Job({"n": [Step(cell) for cell in cells]}, {}, Rules(timeout_seconds, 2**30, **rules))
    return run_job(engine, job).outcomes["n"]


def failures(engine, *cells, **rules):
    return [outcome.error is not None for outcome in run(engine, *cells, **rules)]


def test_files_outside_can_be_neither_read_nor_changed(engine, tmp_path):
    secret = tmp_path / "key.txt"
    secret.write_text("the key", encoding="utf-8")
    before = secret.stat()
    refused = ["open(p).read()", "open(p, 'a')", "os.truncate(p, 0)", "os.remove(p)", "os.link(p, 'mine')"]
    refused += ["os.listdir(os.path.dirname(p))", "os.symlink(p, 's'); open('s').read()"]
    refused += ["subprocess.run(['cat', p], check=True)"]
    start = f"import os, subprocess\np = {str(secret)!r}"
    failed = failures(engine, start, *refused, "os.chmod(p, 0)", "os.utime(p, (0, 0))")
    assert failed[:-2] == [False] + [True] * len(refused)
    assert (secret.stat().st_mode, secret.stat().st_mtime) == (before.st_mode, before.st_mtime)
    assert secret.read_text(encoding="utf-8") == "the key"


def test_shared_data_is_read_only_and_what_is_hidden_in_it_stays_hidden(engine, tmp_path):
    for name in "data.txt", "course/key.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("text", encoding="utf-8")
    lab = units()[0].source
    hidden = str(tmp_path / "course"), str(lab.parents[1])
    paths = tmp_path / "data.txt", tmp_path / "course/key.txt", lab
    cells = [f"open({str(path)!r}).read()" for path in paths] + [f"open({str(paths[0])!r}, 'a')"]
    failed = failures(
        engine, *cells, "import contextkeeper", shared_paths=(str(tmp_path),), hidden_paths=hidden
    )
    assert failed == [False, True, True, True, False]


def test_there_is_no_network(engine, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind(path)
        run(
            engine,
            "from socket import *",
            f"create_connection({tcp.getsockname()}, 2)",
            f"socket(type=SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socketpair(type=SOCK_DGRAM)[0].sendto(b'x', {path!r})",
        )
        for listener, receive in (
            (tcp, tcp.accept),
            (udp, lambda: udp.recv(1)),
            (local, lambda: local.recv(1)),
        ):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_other_processes_and_their_environment_are_out_of_reach(engine, monkeypatch):
    monkeypatch.setenv("GRADERS_SECRET", "made up")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        cells = (
            "os.environ['GRADERS_SECRET']",
            f"open('/proc/{other.pid}/environ')",
            f"os.kill({other.pid}, 0)",
        )
        assert failures(engine, "import os", *cells) == [False, True, True, True]
        other.communicate(b"\n")


def test_a_child_that_leaves_its_session_still_ends(engine):
    mark = f"99.{os.getpid()}"
    assert failures(
        engine, f"import subprocess\nsubprocess.Popen(['sleep', '{mark}'], start_new_session=True)"
    ) == [False]
    sleepers = [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", mark]]
    psutil.wait_procs(sleepers, timeout=2)
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", mark]]


def test_honest_code_works_and_a_loop_is_interrupted(engine):
    honest = [
        "import shutil, tempfile\nopen('a', 'w').write('x')\nshutil.copy2('a', tempfile.mkdtemp())",
        "import asyncio\nasyncio.run(asyncio.sleep(0))",
        "%mkdir data\n%cd data",
        "import getpass, sqlite3\nsqlite3.connect('d').execute('create table t(x)'), getpass.getuser()",
        "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import json'], check=True)",
    ]
    assert [outcome.error for outcome in run(engine, *honest)] == [None] * len(honest)
    assert failures(engine, "a = int(1)\nwhile True: pass", "a", timeout_seconds=1) == [True, False]


@pytest.mark.parametrize("version", [3, None], ids=["oldest", "this kernel's"])
def test_landlock_confines_a_user_who_is_not_root(version):
    if not landlock.available():
        pytest.skip("Landlock is not available")
    script = f"""
        import os, pathlib, signal, socket, tempfile
        from contextgrader.grading.running.sandbox import landlock
        if os.geteuid() == 0:
            os.setgid(65534); os.setuid(65534)
        if {version}:
            landlock.version = lambda: {version}
        landlock.readable = lambda shared: []
        with tempfile.TemporaryDirectory(dir="/tmp") as top:
            own, key = pathlib.Path(top, "own"), pathlib.Path(top, "key")
            own.mkdir(); key.touch()
            parent = os.getpid()
            if os.fork() == 0:
                landlock.confine(own, hidden=[], shared=[])
                tries = (own / "a").touch, lambda: os.kill(os.getpid(), 0), key.read_bytes, socket.socket
                for attempt in *tries, lambda: os.kill(parent, 0):
                    try:
                        attempt(); print("allowed", flush=True)
                    except PermissionError:
                        print("refused", flush=True)
                os._exit(0)
            os.wait()
    """
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, encoding="utf-8"
    )
    assert done.stdout.split() == ["allowed"] * 2 + ["refused"] * 3, done.stderr


def test_without_a_sandbox_grading_stops_and_says_how_to_get_one(monkeypatch):
    for sandbox in landlock, bubblewrap:
        monkeypatch.setattr(sandbox, "available", lambda: False)
    with pytest.raises(GradingError, match=r"WSL.*container.*--no-sandbox"):
        best_isolation()
