"""List what is in a folder or a zip of submissions, within limits, and without unpacking anything."""

import contextlib
import functools
import io
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from contextgrader.folders import list_files
from contextgrader.grading.problems import GradingError, NotGradable

MAX_ENTRIES = 100_000
MAX_TOTAL_BYTES = 5_000_000_000
CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".ipynb_checkpoints", "__pycache__"}
CLUTTER |= {".venv", "venv", ".conda", ".pixi", "conda-meta", "site-packages", "node_modules"}
CLUTTER |= {".virtual_documents"}
UNREADABLE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError)
SAFE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # only these can be read a bounded piece at a time
NAME_IS_UTF8 = 0x800


@dataclass(frozen=True)
class Member:
    parts: tuple[str, ...]
    size_bytes: int
    read: Callable[[], bytes]

    @property
    def name(self) -> str:
        return "/".join(self.parts)


@contextlib.contextmanager
def open_members(source: Path) -> Iterator[list[Member]]:
    """Yield the files in a folder or a zip. A single notebook is a folder of one."""
    with contextlib.ExitStack() as stack:
        try:
            if source.is_dir():
                members = members_of_folder(source)
            elif source.suffix.lower() == ".ipynb":
                members = [Member((source.name,), source.stat().st_size, source.read_bytes)]
            else:
                members = _zip_members(stack.enter_context(zipfile.ZipFile(source)))
            require_within(members, MAX_ENTRIES, MAX_TOTAL_BYTES)
        except (NotGradable, *UNREADABLE) as error:
            raise GradingError(f"{source} cannot be taken in: {error}. Nothing was copied.") from error
        yield [member for member in members if not member.parts[-1].startswith("._")]


def members_of_folder(folder: Path, ignore: Sequence[str] = ()) -> list[Member]:
    paths = list_files(folder, [*ignore, "._*", *CLUTTER])
    return [
        Member(tuple(name.split("/")), path.stat().st_size, path.read_bytes) for name, path in paths.items()
    ]


def members_of_zip(content: bytes) -> list[Member]:
    """Return the files in a zip that a student handed in."""
    return _zip_members(zipfile.ZipFile(io.BytesIO(content)))


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return data.getvalue()


def require_within(members: list[Member], max_entries: int, max_bytes: int) -> None:
    size = sum(member.size_bytes for member in members)
    if len(members) > max_entries or size > max_bytes:
        raise NotGradable(
            f"it holds {len(members):,} files and {size / 1e6:,.0f} MB; "
            f"the limits are {max_entries:,} and {max_bytes / 1e6:,.0f} MB"
        )


def _zip_members(archive: zipfile.ZipFile) -> list[Member]:
    members = []
    for info in archive.infolist():
        name = _name(info)
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if name.startswith("/") or ".." in parts or re.match(r"[A-Za-z]:/", name):
            raise NotGradable(f"the entry {name!r} points outside its folder")
        is_link = stat.S_ISLNK(info.external_attr >> 16)
        if parts and not name.endswith("/") and not is_link and CLUTTER.isdisjoint(parts):
            # Windows would take these characters for a drive or a stream, or refuse them.
            parts = tuple(re.sub(r'[<>:"|?*\x00-\x1f]', "_", part).rstrip(" .") or "_" for part in parts)
            members.append(Member(parts, info.file_size, functools.partial(_read, archive, info)))
    return members


def _name(info: zipfile.ZipInfo) -> str:
    name = info.filename.replace("\\", "/")
    if not info.flag_bits & NAME_IS_UTF8:  # macOS writes UTF-8 names without saying so
        with contextlib.suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.compress_type not in SAFE_METHODS:
        raise zipfile.BadZipFile(f"{info.filename} is not compressed in the ordinary way (deflate)")
    with archive.open(info) as file:
        return file.read(info.file_size + 1)  # so an entry that lies about its size takes no more memory
