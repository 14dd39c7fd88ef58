"""Who is in the class: a roster as spreadsheets and course sites save it, kept in the gradebook."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
from sqlalchemy import insert, select, update

from contextgrader.grading.book import students
from contextgrader.grading.classroom import Classroom
from contextgrader.grading.errors import GradingError
from contextgrader.grading.labs import Lab

MAX_ROSTER_BYTES = 20_000_000
SEPARATORS = ",;\t|"
# A column's possible headings, best first, as `plain` spells them.
HEADINGS = {
    "id": (
        "sisloginid",
        "username",
        "login",
        "loginid",
        "netid",
        "studentid",
        "id",
        "userid",
        "idnumber",
        "studentnumber",
    ),
    "first_name": ("firstname", "givenname", "first"),
    "last_name": ("lastname", "surname", "familyname", "last"),
    "name": ("fullname", "name", "studentname", "student"),
    "email": ("email", "emailaddress", "mail"),
    "lms_id": ("lmsuserid", "canvasid", "canvasuserid"),
}


@dataclass(frozen=True)
class Person:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_id: str = ""  # Canvas's number for them


def plain(text: str) -> str:
    """Return only the letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def as_id(text: str) -> str:
    """Return `text` as a folder name that nbgrader can use on any system."""
    return re.sub(r"[^\w@.+-]+", "_", unicodedata.normalize("NFC", text)).strip("._")[:100]


def read_roster(path: Path) -> list[Person]:
    if not path.is_file() or path.stat().st_size > MAX_ROSTER_BYTES:
        raise GradingError(f"The roster {path} must be a CSV file of at most {MAX_ROSTER_BYTES / 1e6:g} MB.")
    text = str(charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    columns, rows = _find_header(path, text.lstrip("\ufeff"))
    people: dict[str, Person] = {}
    for number, row in rows:
        cells = {
            key: " ".join(row[index].split()) if index < len(row) else "" for key, index in columns.items()
        }
        is_header = _columns(row) == columns
        if (
            is_header
            or not any(cells.values())
            or plain(cells.get("name", "")) in ("pointspossible", "studenttest")
        ):
            continue  # Canvas adds those two rows
        person = _person(cells)
        if not person.id or re.fullmatch(r"\d[.,]\d+E\+\d+", cells.get("id", ""), re.IGNORECASE):
            raise GradingError(f"Row {number} of {path} has no usable student id: {', '.join(row)[:80]!r}.")
        if people.setdefault(person.id.casefold(), person) != person:
            raise GradingError(f"Row {number} of {path} gives the id {person.id!r} to a second student.")
    if not people:
        raise GradingError(f"The roster {path} has a header but no students.")
    return list(people.values())


def enrolled(classroom: Classroom) -> dict[str, Person]:
    columns = students.c["id", "first_name", "last_name", "email", "lms_user_id"]
    with classroom.book.engine.connect() as db:
        return {row.id: Person(*(value or "" for value in row)) for row in db.execute(select(*columns))}


def enrol(classroom: Classroom, labs: list[Lab], people: list[Person]) -> None:
    """Add people to the gradebook, or fill in their details. One whom it already knows keeps their id."""
    known = enrolled(classroom)
    folders = [Person(name) for lab in labs for name in classroom.submitters(lab.name) if name not in known]
    directory = Directory([*known.values(), *folders])
    on_roster = {person.id for person in people}
    name_counts = Counter(plain(person.first_name + person.last_name) for person in people)
    with classroom.book.engine.begin() as db:
        for person in people:
            name = f"{person.first_name} {person.last_name}"
            student = directory.with_id(person.id) or directory.with_lms_id(person.lms_id)
            # Work taken in before there was a roster is filed under the student's name.
            if not student and name_counts[plain(name)] == 1 and (filed := directory.filed_under(name)):
                student = filed if filed not in on_roster else None
            details = {"first_name": person.first_name, "last_name": person.last_name, "email": person.email}
            values = {
                key: value for key, value in (details | {"lms_user_id": person.lms_id}).items() if value
            }
            if student not in known:
                db.execute(insert(students).values(id=student or person.id, **values))
            elif values:
                db.execute(update(students).where(students.c.id == student).values(values))


class Directory:
    """Finds the one student that an id or a name stands for. It never guesses between two."""

    def __init__(self, people: Iterable[Person]) -> None:
        self.people = {person.id: person for person in people}
        self._index: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for person in self.people.values():
            first, last = person.first_name, person.last_name
            keys = [("id", as_id(person.id).casefold()), ("lms", person.lms_id), ("filed", plain(person.id))]
            keys += [
                ("name", plain(x))
                for x in (first + last, last + first, person.email, person.email.partition("@")[0])
            ]
            for key in keys:
                self._index[key].add(person.id)

    def with_id(self, text: str) -> str | None:
        return text if text in self.people else self._only("id", as_id(text).casefold())

    def with_lms_id(self, number: str) -> str | None:
        return self._only("lms", number)

    def filed_under(self, name: str) -> str | None:
        return self._only("filed", plain(name))

    def named(self, text: str) -> set[str]:
        """Return everyone whose name or email address this could be."""
        return self._index.get(("name", plain(text)), set()) if plain(text) else set()

    def _only(self, kind: str, value: str) -> str | None:
        found = self._index.get((kind, value), set())
        return next(iter(found)) if value and len(found) == 1 else None


def _find_header(path: Path, text: str) -> tuple[dict[str, int], list[tuple[int, list[str]]]]:
    """Return the columns and the numbered rows under them, by the separator that shows the most headings."""
    best: tuple[dict[str, int], list[tuple[int, list[str]]]] = {}, []
    for separator in SEPARATORS:
        try:
            rows = list(
                enumerate(
                    csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), 1
                )
            )
        except csv.Error:
            continue
        for number, row in rows[:20]:
            if len(columns := _columns(row)) > len(best[0]):
                best = columns, rows[number:]
    if not best[0].keys() & {"id", "email", "name", "last_name"}:
        raise GradingError(
            f"{path} is not a CSV file with a header that names its students. "
            "Save it as CSV, with a column called id, username, email or name."
        )
    return best


def _columns(row: list[str]) -> dict[str, int]:
    headings = [plain(cell) for cell in row]
    columns = {}
    for key, names in HEADINGS.items():
        if found := [headings.index(name) for name in names if name in headings]:
            columns[key] = found[0]
    if headings[:2] == ["student", "id"] and "section" in headings:  # Canvas's gradebook export
        columns["lms_id"] = 1
    return columns


def _person(cells: dict[str, str]) -> Person:
    first, last, name = (cells.get(key, "") for key in ("first_name", "last_name", "name"))
    if not (first or last) and "," in name:
        last, _, first = (part.strip() for part in name.partition(","))
    elif not (first or last):
        first, _, last = name.rpartition(" ")
    email, lms_id = cells.get("email", ""), cells.get("lms_id", "")
    if "id" in cells:
        student = cells["id"] or lms_id or email.partition("@")[0]
    else:
        student = email.partition("@")[0] or f"{first} {last}"
    return Person(as_id(student), first, last, email, lms_id)
