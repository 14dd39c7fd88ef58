"""An IPython shell that stands in for a kernel: the same cells and outputs, without ZeroMQ or threads."""

import base64
import builtins
import getpass
import io
import os
import subprocess
import sys
import tempfile
from typing import Any, NoReturn

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from contextgrader.grading.running.jobs import Output
from contextgrader.grading.running.outputs import MAX_TEXT_CHARACTERS, Outputs, error_output


class GradingShell(InteractiveShell):
    outputs = Outputs()

    def run(self, source: str) -> list[Output]:
        """Run one cell and return its outputs."""
        self.outputs = Outputs()
        result = self.run_cell(source, store_history=True)  # type: ignore[no-untyped-call]
        self._take_raw_output()
        error = result.error_before_exec or result.error_in_exec
        if error is None:
            return self.outputs.finish(None)
        return self.outputs.finish(error_output(type(error).__name__, _message(error)))

    def take_over_process(self) -> None:
        """Catch all that this process prints, and refuse to wait for typing."""
        sys.stdout, sys.stderr = _Stream(self, "stdout", 1), _Stream(self, "stderr", 2)
        builtins.input = getpass.getpass = _no_input
        self._raw = {}
        for name, descriptor in ("stdout", 1), ("stderr", 2):  # written to by C code and child programs
            with tempfile.TemporaryFile(dir=".") as file:  # conda's Pythons have no os.memfd_create
                os.dup2(file.fileno(), descriptor)
            self._raw[name] = descriptor

    def _take_raw_output(self) -> None:
        for name, descriptor in getattr(self, "_raw", {}).items():
            if written := os.pread(descriptor, MAX_TEXT_CHARACTERS + 1, 0):
                self.outputs.add("stream", {"name": name, "text": written.decode(errors="replace")})
                os.ftruncate(descriptor, 0)
                os.lseek(descriptor, 0, os.SEEK_SET)

    def system(self, cmd: str) -> None:
        """Run `!command`. A kernel gives it a terminal, which the sandbox does not have."""
        expanded = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        done = subprocess.run(expanded, shell=True, stderr=subprocess.STDOUT, check=False)
        self.user_ns["_exit_code"] = done.returncode
        self._take_raw_output()

    def _showtraceback(self, etype: Any, evalue: Any, stb: list[str]) -> None:
        self.outputs.add("error", {"ename": etype.__name__, "evalue": _message(evalue), "traceback": stb})

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no screen, and `%matplotlib inline` needs none."""

    def ask_exit(self) -> None:
        """`exit()` does not end the grading."""


def make_shell() -> GradingShell:
    config = Config()
    config.HistoryManager.enabled = False
    shell: GradingShell = GradingShell.instance(
        config=config, displayhook_class=_ResultHook, display_pub_class=_Publisher
    )
    shell.db = {}  # `%cd` and `%store` would otherwise write to a folder that every worker shares
    return shell


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: GradingShell, name: str, descriptor: int) -> None:
        self._shell, self.name, self._descriptor, self._pid = shell, name, descriptor, os.getpid()

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if os.getpid() == self._pid:
            self._shell.outputs.add("stream", {"name": self.name, "text": text})
        else:
            os.write(self._descriptor, text.encode(errors="replace"))
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Later cells still need to print."""


class _ResultHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        _show(self.shell, "execute_result", format_dict, md_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        kind = "update_display_data" if options.get("update") else "display_data"
        _show(self.shell, kind, data, metadata, options.get("transient"))

    def clear_output(self, wait: bool = False) -> None:
        assert isinstance(self.shell, GradingShell)
        self.shell.outputs.add("clear_output", {"wait": wait})


def _show(shell: Any, kind: str, data: dict[str, Any], metadata: Any, transient: Any = None) -> None:
    encoded = {
        mime: base64.b64encode(value).decode() if isinstance(value, bytes) else value
        for mime, value in data.items()
    }
    shell.outputs.add(kind, {"data": encoded, "metadata": metadata or {}, "transient": transient})


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:  # a student's own exception class
        return ""


def _no_input(*_: Any, **__: Any) -> NoReturn:
    raise StdinNotImplementedError("input() was called, but nobody is there to type during grading.")
