"""`load_sessions`, on files that are sound, missing or damaged."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import words
from contextgrader.labs.lab04_stitching.files import FILE_NAME, NO_ENCODING, file_holding, windows_encoding
from contextkeeper.errors import SessionError
from contextkeeper.sessions import Session, load_sessions

HIDES_DAMAGE = Misconception(
    "accepted a damaged file, and did not raise SessionError",
    "Then the next save writes over what could be rescued. Only a missing file means a new start.",
)


def saved_file(entries: Any, version: Any = 1) -> str:
    return json.dumps({"version": version, "sessions": entries}, ensure_ascii=False)


def good_files(rng: Random) -> Iterator[Case]:
    for size in (1, 0, 3):
        days = rng.sample(range(10, 29), size)
        sessions = [Session(f"2027-03-{day}", f"{words(rng, 1)} café") for day in days]
        yield {"file_holds": saved_file([vars(session) for session in sessions]), "_sessions": sessions}
    yield {"file_holds": None, "_sessions": []}


def loads(load: Answer, file_holds: str | None, _sessions: list[Session]) -> None:
    with file_holding(file_holds) as path:
        try:
            with windows_encoding(load.function) as defaulted:
                sessions = load(path if len(_sessions) == 1 else str(path))
        except Raised as raised:
            if file_holds is not None:
                raise
            concept = "On the first day nothing has been saved, and that is not an error."
            raise Mistake(
                "raised for a file that does not exist yet", raised.detail, concept=concept
            ) from None
        if sessions != _sessions:
            detail = versus(_sessions, sessions)
            if defaulted and "café".encode().decode("cp1252") in repr(sessions):
                raise NO_ENCODING.seen(detail)
            raise Mistake("did not return the saved sessions in the file's order", detail)
        untouched(path, file_holds)


def untouched(path: Path, content: str | bytes | None) -> None:
    before = content.encode() if isinstance(content, str) else content
    if (path.read_bytes() if path.exists() else None) != before:
        concept = "A damaged file may be the only copy of weeks of work. Reading must not change it."
        raise Mistake("changed the file", concept=concept)


def damaged_files(rng: Random) -> Iterator[Case]:
    entry = {"when": "2027-03-01", "summary": words(rng, 1)}
    whole = saved_file([entry])
    shapes = [
        "[]",
        '{"version": 1}',
        saved_file({}),
    ]
    entries = [saved_file([entry, bad]) for bad in ({"when": "today"}, entry | {"summary": None}, "text")]
    for content in ("", whole[: rng.randint(20, len(whole) - 2)], b"\x89PNG\xff\xfe", *shapes, *entries):
        yield {"file_holds": content}
    for content in (saved_file([entry], rng.randint(2, 9)), '{"sessions": []}'):
        yield {"file_holds": content, "_other_version": True}


def refuses(load: Answer, file_holds: str | bytes, _other_version: bool = False) -> None:
    with file_holding(file_holds) as path:
        try:
            sessions = load(path)
        except Raised as raised:
            if not isinstance(raised.error, SessionError):
                concept = "The caller should need to catch one error, however the file is damaged."
                fault = f"let a {type(raised.error).__name__} escape, and did not turn it into SessionError"
                raise Mistake(fault, raised.detail, concept=concept) from None
            if FILE_NAME not in str(raised.error):
                concept = "Whoever reads the error has to find the file before they can rescue it."
                raise Mistake("did not name the file in its error", raised.detail, concept=concept) from None
        else:
            detail = f"Expected SessionError, got {brief(sessions)}."
            if _other_version:
                raise Mistake("accepted a file whose version is not 1", detail)
            raise HIDES_DAMAGE.seen(detail)
        untouched(path, file_holds)


LOAD_SESSIONS = Exercise(
    "load_sessions",
    returns=list[Session],
    may_edit=False,
    parts=(
        Part("loads", "reads saved sessions, and none on the first day", good_files, loads),
        Part("refuses", "reports a damaged file and leaves it alone", damaged_files, refuses),
    ),
    misconceptions=(HIDES_DAMAGE, NO_ENCODING),
    hints=(
        '"There is no file" and "I cannot read the file" need opposite answers. What would the next save '
        "do if you returned [] for both?",
        "Four things can be wrong: the bytes, the JSON, the outer dict, or one session. Try each by hand "
        "and see which error Python raises, or whether it raises none.",
        'Return [] on FileNotFoundError. Check that the data is a dict whose "version" is 1 and whose '
        '"sessions" is a list. Turn ValueError (bad bytes, JSON), KeyError and TypeError into SessionError.',
    ),
    why="Only a missing file means a first day. Any other failure becomes one error that names the file, so "
    "the program stops before its next save can replace weeks of sessions with one.",
    library=(load_sessions,),
)
