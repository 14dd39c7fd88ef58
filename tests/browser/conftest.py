"""A real JupyterLab on loopback, and Chromium to look at it. Skips without a browser, except in CI."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

TOKEN = "test-token"


def pytest_itemcollected(item):
    """On a busy machine, Run All now and then shows no widget. A second try is reported as RERUN."""
    item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(scope="module")  # Playwright runs an event loop, in which other tests cannot start theirs
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not found:
        (pytest.fail if os.environ.get("CONTEXTLAB_REQUIRE_BROWSER") else pytest.skip)(
            "Chromium is not on PATH"
        )
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 1000})
    context.set_default_timeout(90_000)
    yield context.new_page()
    context.close()


@pytest.fixture(scope="module")
def shared_course(serve, tmp_path_factory):
    """The address of one `contextlab start`, for tests that only read its lessons."""
    return serve("contextgrader", "start", cwd=tmp_path_factory.mktemp("learner"))


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """serve("jupyterlab", cwd=...) runs `python -m jupyterlab` there, and returns its address."""

    def start(*module_and_arguments, cwd):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        folder = tmp_path_factory.mktemp("jupyter")
        home = {
            name: str(folder / name)
            for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
        }
        settings = Path(
            home["JUPYTER_CONFIG_DIR"], "lab", "user-settings", "@jupyterlab", "notebook-extension"
        )
        settings.mkdir(parents=True)  # put every cell in the page, not only those in view
        (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
        options = ["--no-browser", "--allow-root", f"--port={port}", f"--IdentityProvider.token={TOKEN}"]
        offline = [
            "--LabApp.extension_manager=readonly",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        command = [sys.executable, "-m", *map(str, module_and_arguments), *options, *offline]
        server = cleanup.enter_context(subprocess.Popen(command, cwd=cwd, env=os.environ | home))
        cleanup.callback(server.terminate)
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return f"http://127.0.0.1:{port}"
            time.sleep(0.2)
        pytest.fail(f"{command} exited with {server.returncode}")

    with ExitStack() as cleanup:
        yield start
