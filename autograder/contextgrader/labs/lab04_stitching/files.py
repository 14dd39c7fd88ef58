"""A file for one case, in a temporary folder of its own."""

import builtins
import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from contextgrader.exercise import Misconception
from contextgrader.labs.patching import replaced

FILE_NAME = "sessions.json"

NO_ENCODING = Misconception(
    "opens the file with no encoding",
    'The default depends on the computer, and on Windows it is often not UTF-8. Pass encoding="utf-8".',
)


@contextmanager
def file_holding(content: str | bytes | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, FILE_NAME)
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        yield path


@contextmanager
def windows_encoding(answer: Callable[..., Any]) -> Iterator[list[Any]]:
    """Text files default to cp1252, as they often do on Windows. Yields the files that took the default."""
    real_open, defaulted = io.open, []

    def spy(
        file: Any, mode: str = "r", buffering: int = -1, encoding: Any = None, *rest: Any, **more: Any
    ) -> Any:
        if "b" not in mode and encoding is None:
            defaulted.append(file)
            encoding = "cp1252"
        return real_open(file, mode, buffering, encoding, *rest, **more)

    with (
        replaced(builtins, "open", spy, answer),
        replaced(io, "open", spy),
        replaced(io, "text_encoding", lambda encoding, *_: encoding),  # pathlib asks this for the default
    ):
        yield defaulted
