"""Read and write folders of files, so that a link leads nowhere and a kill leaves nothing half written."""

import fnmatch
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

Files = dict[str, bytes]  # by path within a folder, with forward slashes


def list_files(folder: Path, ignore: Sequence[str] = (), *, links: bool = False) -> dict[str, Path]:
    """Return the regular files under `folder` by relative path. Links to files count only if asked for."""
    found: dict[str, Path] = {}
    pending = [] if folder.is_symlink() else [folder]
    while pending:
        try:
            entries = list(os.scandir(pending.pop()))
        except OSError:
            continue
        for entry in entries:
            if any(fnmatch.fnmatch(entry.name, pattern) for pattern in ignore):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(Path(entry))
            elif entry.is_file(follow_symlinks=links):
                found[Path(entry).relative_to(folder).as_posix()] = Path(entry)
    return dict(sorted(found.items()))


def without_clashes(files: Files) -> Files:
    """Where one name is both a file and a folder, keep the file."""
    return {
        name: content
        for name, content in files.items()
        if files.keys().isdisjoint(map(str, PurePosixPath(name).parents))
    }


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def replace_file(path: Path, content: bytes) -> None:
    """Write `path` whole or not at all, and leave it alone if it already holds `content`."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(content)
    draft.replace(path)


def replace_folder(
    folder: Path, files: Mapping[str, bytes], *, staging: Path, keep_old_as: Path | None = None
) -> None:
    """Make `folder` hold exactly `files`. It is built in `staging`, so it is never seen half full."""
    with tempfile.TemporaryDirectory(dir=staging) as name:
        new, old = Path(name, "new"), keep_old_as or Path(name, "old")
        new.mkdir()
        write_files(new, files)
        if folder.exists():
            old.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, old)
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(new, folder)
