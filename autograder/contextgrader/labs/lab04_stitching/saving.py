"""`save_json`, on a disk that is watched and made to fail."""

import errno
import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import words
from contextgrader.labs.lab04_stitching.files import NO_ENCODING, file_holding, windows_encoding
from contextgrader.labs.patching import replaced
from contextkeeper.storage import save_json

OLD = '{"saved": "yesterday"}'

NOT_SWAPPED = Misconception(
    "did not move a finished file over path with os.replace",
    'open(path, "w") empties the file at once. Until the move, path must stay as it was.',
)
OTHER_FOLDER = Misconception(
    "wrote its temporary file in another folder",
    "A move is one safe step only within one disk, and another folder may be on another disk.",
)
NOT_FLUSHED = Misconception(
    "moved the file before it was flushed to the disk",
    "It takes two steps: file.flush() gives the text to the system, then os.fsync waits for the disk.",
)


def content_of(path: Path) -> str | None:
    return path.read_bytes().decode("utf-8", "replace") if path.exists() else None


class Unsaveable:
    def __repr__(self) -> str:
        return "<an object that JSON cannot hold>"


@dataclass
class Disk:
    """Watches the calls that make a save safe, and fails the one it is told to."""

    path: Path
    failing: str = ""
    synced_bytes: int | None = None
    moved: tuple[Path, int | None] | None = None  # from where, and how much had been synced by then
    before_move: str | None = None
    renamed: bool = False

    @contextmanager
    def watching(self, function: Callable[..., Any]) -> Iterator[None]:
        """Stand in for them in `os`, and in the notebook too, should it have imported them by name."""
        real_replace = os.replace

        def fsync(file: Any) -> None:
            if self.failing == "os.fsync":
                raise OSError(errno.ENOSPC, "No space left on device")
            self.synced_bytes = os.fstat(file if isinstance(file, int) else file.fileno()).st_size

        def replace(src: Any, dst: Any) -> None:
            if self.failing == "os.replace":
                raise OSError(errno.EACCES, "The file is in use by another program")
            self.moved, self.before_move = (Path(src), self.synced_bytes), content_of(self.path)
            real_replace(src, dst)

        def rename(src: Any, dst: Any) -> None:
            self.renamed = True
            real_replace(src, dst)

        spies: dict[str, Any] = {"fsync": fsync, "fdatasync": fsync, "replace": replace, "rename": rename}
        with ExitStack() as stack:
            for name in spies.keys() & vars(os):
                stack.enter_context(replaced(os, name, spies[name], function))
            yield


def saves(rng: Random) -> Iterator[Case]:
    yield {"file_before": None, "data": {"summary": words(rng, 2)}, "_as": Path}
    yield {"file_before": OLD, "data": [rng.randint(1, 9)], "_as": str}
    yield {"file_before": OLD, "data": {"summary": f"ação, Łódź, 书 {words(rng, 1)}"}, "_as": Path}


def replaces_whole(save: Answer, file_before: str | None, data: Any, _as: type) -> None:
    with file_holding(file_before) as path:
        disk = Disk(path)
        try:
            with disk.watching(save.function), windows_encoding(save.function) as defaulted:
                save(_as(path), data)
        except Raised as raised:
            if defaulted and isinstance(raised.error, UnicodeEncodeError):
                raise NO_ENCODING.seen(raised.detail) from None
            raise
        content = content_of(path)
        try:
            saved = json.loads(content or "") == data
        except ValueError:
            saved = False
        if not saved:
            detail = "There is no file at path." if content is None else f"The file holds {brief(content)}."
            raise Mistake("did not leave the data in the file as UTF-8 JSON", detail)
        if disk.moved is None and disk.renamed:
            concept = "On Windows, os.rename refuses to overwrite a file. os.replace swaps it in everywhere."
            raise Mistake("moved the file with os.rename, not os.replace", concept=concept)
        if disk.moved and file_before and disk.before_move is None:
            concept = "A crash just then would leave no file. os.replace overwrites the old file by itself."
            raise Mistake("removed the old file before the new one was in place", concept=concept)
        if disk.moved is None or disk.before_move != file_before:
            raise NOT_SWAPPED.seen()
        source, synced_bytes = disk.moved
        if source.parent.resolve() != path.parent.resolve():
            raise OTHER_FOLDER.seen()
        if synced_bytes != path.stat().st_size:
            called = (
                "It did not call os.fsync." if synced_bytes is None else "It called os.fsync before flush."
            )
            raise NOT_FLUSHED.seen(called)
        no_litter(path)


def no_litter(path: Path) -> None:
    if any(other != path for other in path.parent.iterdir()):
        raise Mistake("left a temporary file behind", concept="It must be removed however the save ends.")


def accidents(rng: Random) -> Iterator[Case]:
    yield {"file_before": OLD, "data": {"summary": words(rng, 1), "reply": Unsaveable()}, "failing": "json"}
    for failing in ("os.fsync", "os.replace"):
        yield {"file_before": OLD, "data": {"summary": words(rng, 1)}, "failing": failing}
    yield {"file_before": OLD, "data": {"summary": words(rng, 1)}, "failing": ""}


def survives(save: Answer, file_before: str, data: Any, failing: str) -> None:
    if not failing:
        return replaces_whole(save, file_before, data, Path)
    with file_holding(file_before) as path:
        error = None
        try:
            with Disk(path, failing).watching(save.function):
                save(path, data)
        except Raised as raised:
            if not isinstance(error := raised.error, TypeError if failing == "json" else OSError):
                raise
        if error is None:
            concept = "A caller that hears no error believes that the day's work is saved."
            raise Mistake("hid a failed save", "Expected the error to reach the caller.", concept=concept)
        if content_of(path) != file_before:
            concept = "If a save fails, the old file must stay whole."
            raise Mistake("damaged the old file", f"It now holds {brief(content_of(path))}.", concept=concept)
        return no_litter(path)


SAVE_JSON = Exercise(
    "save_json",
    returns=None,
    may_edit=False,
    parts=(
        Part("swaps", "writes a new file and swaps it in", saves, replaces_whole),
        Part("survives", "leaves the old file whole when a save fails", accidents, survives),
    ),
    misconceptions=(NOT_SWAPPED, OTHER_FOLDER, NOT_FLUSHED, NO_ENCODING),
    hints=(
        "Imagine the power failing after each line of your function. What is at path at that moment?",
        "Write to another file in the same folder, because writing can fail. Only the last step touches "
        "path, and a `finally` cleans up if that step is never reached.",
        "Call json.dumps first. tempfile.mkstemp(dir=Path(path).parent) gives a handle and a name. Open the "
        "handle as UTF-8, write, flush and os.fsync(file.fileno()). Close it, which Windows requires, then "
        "os.replace(name, path). Finally, Path(name).unlink(missing_ok=True).",
    ),
    why="Until os.replace, path is untouched, and os.replace swaps the files in one step. The fsync comes "
    "first so that a power cut cannot leave the new name on a file whose text never reached the disk.",
    library=(save_json,),
)
