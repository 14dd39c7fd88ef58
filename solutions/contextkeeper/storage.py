"""Writing a file so that a crash leaves the old version or the new one, never half of each."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any


def save_json(path: str | Path, data: Any) -> None:
    """Write data to path as UTF-8 JSON, all at once or not at all.

    Whatever goes wrong (data that JSON cannot hold, a full disk, a crash), a file already at path
    stays whole. So never open path for writing: write a temporary file in the same folder, flush it
    to the disk, and move it over path with `os.replace`. Let errors reach the caller, and leave no
    temporary file behind when they do. Assume that the folder exists.
    Example: after save_json(path, {"a": 1}), save_json(path, {"a": object()}) raises TypeError
    and the file still holds {"a": 1}.
    """
    ### BEGIN SOLUTION
    text = json.dumps(data)
    handle, temporary = tempfile.mkstemp(dir=Path(path).parent, prefix=".saving-")
    try:
        with open(handle, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    ### END SOLUTION
