"""A file for one case, in a temporary folder of its own."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FILE_NAME = "sessions.json"


@contextmanager
def file_holding(content: str | bytes | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, FILE_NAME)
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        yield path
