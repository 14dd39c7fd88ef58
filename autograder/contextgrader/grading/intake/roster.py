"""Read a roster. Columns are found by what they hold; the headings that sites fix in English settle ties."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from contextgrader.grading.formats.tables import HEADER_WITHIN_ROWS, Rows, readings
from contextgrader.grading.formats.times import read_time
from contextgrader.grading.problems import GradingError
from contextgrader.grading.store.people import Person, as_id, plain

HEADINGS = {  # best first, as `plain` spells them
    "login": "sisloginid username login loginid netid studentid id userid idnumber studentnumber",
    "first_name": "firstname givenname first",
    "last_name": "lastname surname familyname last",
    "name": "fullname name studentname student",
    "email": "email emailaddress mail",
    "lms_id": "lmsuserid canvasid canvasuserid",
}
KINDS = {  # the first that fits
    "email": re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+"),
    "time": re.compile(r"(?=.*\d:\d\d)(?=.*(?:\d{4}|\d[/.]\d+[/.]\d)).*"),
    # Moodle's word for "Participant", in any language, and then its number.
    "participant": re.compile(r"(?:[A-Z][a-z][^\d.]{6,}|[^\d\0-\x7f]\D+)(\d+)"),
    "number": re.compile(r"#?[A-Za-z]{0,2}\d[\dA-Z.,+-]*"),
    "login": re.compile(r"#?(?:[a-z][\w.+-]*|[\w.+-]*\d[\w.+-]*)", re.ASCII),
    "name": re.compile(r"[^\d@:]+"),
}
ROUNDED_BY_EXCEL = re.compile(r"(?i)\d[.,_]\d+E\+\d+")
Columns = dict[str, int]  # by role
Cells = tuple[str, ...]  # of one column


@dataclass
class Roster:
    people: list[Person] = field(default_factory=list)
    participants: dict[str, str] = field(default_factory=dict)  # Moodle's worksheet: id by number
    times: dict[str, str] = field(default_factory=dict)  # when each number handed in


def read_roster(path: Path) -> Roster:
    header, numbered = _table(path)
    rows = [row for _, row in numbered]
    if not rows:
        raise GradingError(f"The roster {path} has a header but no students.")
    values = list(zip(*rows, strict=True))  # by column
    kinds = [_column_kind(cells) for cells in values]
    columns = _columns(header, values, kinds)
    is_header = _known_columns(header) or any(
        kind and _kind(heading) != kind for heading, kind in zip(header, kinds, strict=True)
    )
    if not (is_header and columns.keys() & {"login", "email", "name", "last_name", "number"}):
        raise GradingError(
            f"{path} has no header that tells its students' ids, names or addresses apart. "
            "Save it as CSV, with a column called id, username, email or name."
        )
    others = [i for i, kind in enumerate(kinds) if kind and kind != "time" and i not in columns.values()]
    aliases = [index for index in others if _distinct(values[index]) == 1]
    records = [{role: row[index] for role, index in columns.items()} for row in rows]
    addresses = {record.get("email", "").lower() for record in records}
    mailboxes = Counter(address.partition("@")[0] for address in addresses)
    names = Counter(record.get("name") for record in records)

    roster, people = Roster(), dict[str, Person]()
    for (number, row), cells in zip(numbered, records, strict=True):
        participant = KINDS["participant"].fullmatch(cells.get("participant", ""))
        suffix = participant[1] if participant and names[cells.get("name")] > 1 else ""
        own_aliases = [row[index] for index in aliases if len(row[index]) > 2] + [cells.get("number", "")]
        person = _person(cells, mailboxes, suffix, list(filter(None, own_aliases)))
        if not plain(person.id) or any(map(ROUNDED_BY_EXCEL.fullmatch, (person.id, person.lms_id))):
            raise GradingError(f"Row {number} of {path} has no usable student id: {', '.join(row)[:80]!r}.")
        first = people.setdefault(person.id.casefold(), person)
        if (first.name, first.email) != (person.name, person.email):
            raise GradingError(f"Row {number} of {path} gives the id {person.id!r} to a second student.")
        if participant:
            roster.participants[participant[1]] = first.id
            try:
                if cells.get("time", "").strip("-"):
                    roster.times[participant[1]] = read_time(cells["time"])
            except ValueError as error:
                raise GradingError(
                    f"Row {number} of {path} has {cells['time']!r}, and {error}. "
                    "Give the worksheet as Moodle wrote it, or write times as 2027-03-01 23:59."
                ) from error
    roster.people = list(people.values())
    return roster


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """Return the header, and the numbered rows of students under it, each as wide as the header."""

    def evenness(rows: Rows) -> tuple[int, int, int]:
        widths = Counter(map(len, filter(any, rows)))
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        known = max((len(_known_columns(row)) for row in rows[:HEADER_WITHIN_ROWS]), default=0)
        return known, count * (width > 1), width

    rows = [[_tidy(cell) for cell in row] for row in max(readings(path), key=evenness, default=[])]
    top = rows[:HEADER_WITHIN_ROWS] or [[]]
    fullest = max(sum(map(bool, row)) for row in top)
    header = max(top, key=lambda row: (len(_known_columns(row)), sum(map(bool, row)) >= 0.7 * fullest))
    start, width = top.index(header) + 1, len(header)
    if any(_kind(cell) == "email" for cell in header):  # a bare list
        header, start = [""] * width, start - 1
    body = [(number, (row + [""] * width)[:width]) for number, row in enumerate(rows[start:], start + 1)]
    canvas_id = _known_columns(header).get("lms_id") if "section" in map(plain, header) else None
    if canvas_id is not None:  # Canvas adds rows for points possible, which have no id, and a test student
        body = [(number, row) for number, row in body if row[canvas_id] and not _is_test_student(row)]
    return header, [(number, row) for number, row in body if any(row) and row != header]


def _is_test_student(row: list[str]) -> bool:
    return "studenttest" in map(plain, [*row, "".join(row[:2])])


def _known_columns(header: list[str]) -> Columns:
    headings = [plain(cell) for cell in header]
    columns = {}
    for role, names in HEADINGS.items():
        if found := [headings.index(name) for name in names.split() if name in headings]:
            columns[role] = found[0]
    is_canvas = {"sisloginid", "sisuserid"} & {*headings} or headings[:3] == ["student", "id", "section"]
    if is_canvas and "id" in headings:
        columns["lms_id"] = headings.index("id")
    return columns


def _columns(header: list[str], values: list[Cells], kinds: list[str]) -> Columns:
    def free(kind: str) -> list[int]:
        return [i for i, own in enumerate(kinds) if own == kind and i not in columns.values()]

    columns = _known_columns(header)
    if "participant" in kinds:
        index = kinds.index("participant")
        columns = {role: i for role, i in columns.items() if i != index} | {"participant": index}
        # Due dates may come first. The two times of last change, submission then grade, end in brackets.
        bracketed = [i for i, heading in enumerate(header) if heading.endswith((")", "）"))]
        changes = [i for i in bracketed if kinds[i] in ("time", "number", "")]
        if (times := changes or free("time")) and (changes or len(times) == 1):
            columns["time"] = min(times, key=lambda i: "submission" not in header[i].lower())
    for kind in "email", "login", "number":
        unique = [i for i in free(kind) if kind == "email" or (_distinct(values[i]) == 1 and all(values[i]))]
        if unique:
            columns.setdefault(kind, unique[0])
    if "last_name" in columns:
        return columns
    # A group or a status is also made of words, but has few values, or a single letter.
    varied = [i for i in free("name") if _distinct(values[i]) > 0.3]
    names = [i for i in varied if not re.fullmatch("[A-Z]?", max(values[i], key=len))]
    if "name" in columns:
        named = columns.pop("name")
        # GitHub Classroom's "name" is a profile's, and its first column is the instructor's.
        from_github = "githubusername" in map(plain, header)
        names = sorted([named, *(i for i in names if i > named or from_github)])
    columns |= _name_columns(names, columns, header, values) if names else {}
    return columns


def _name_columns(names: list[int], columns: Columns, header: list[str], values: list[Cells]) -> Columns:
    """Decide whether the first column of names holds whole names, or halves with the next."""
    first, second = names[0], names[0] + 1
    if "first_name" in columns:
        return {"last_name": first}
    if second not in names or "participant" in columns:
        return {"name": first}
    has_two_words = sum(" " in cell for cell in values[first]) > len(values[first]) / 2
    if has_two_words and (_known_columns([header[first]]) or _distinct(values[second]) < 0.6):
        return {"name": first}

    def addresses_spell(*order: int) -> int:
        """Count the addresses like ada@, ada.lovelace@ or alovelace@, with the names in this order."""
        boxes = [address.partition("@")[0] for address in values[columns["email"]]]
        rows = (map(plain, row) for row in zip(boxes, *(values[index] for index in order), strict=True))
        return sum(box in (a, a + b, a[:1] + b) for box, a, b in rows)

    if "email" in columns and addresses_spell(second, first) > addresses_spell(first, second):
        first, second = second, first
    return {"first_name": first, "last_name": second}


def _tidy(cell: str) -> str:
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(cell.split()))  # an id that was taken for a decimal number


def _kind(cell: str) -> str:
    return next((kind for kind, pattern in KINDS.items() if pattern.fullmatch(cell[:300])), "other")


def _column_kind(cells: Cells) -> str:
    counts = Counter(_kind(cell) for cell in cells if cell.strip("-"))
    return counts.most_common(1)[0][0] if counts else ""


def _distinct(cells: Cells) -> float:
    """Return the share of the filled cells that are different."""
    filled = list(filter(None, cells))
    return len(set(filled)) / max(len(filled), 1)


def _person(cells: dict[str, str], mailboxes: Counter[str], suffix: str, aliases: list[str]) -> Person:
    first, last, name = (cells.get(role, "") for role in ("first_name", "last_name", "name"))
    if not (first or last) and "," in name:
        last, _, first = (part.strip() for part in name.partition(","))
    elif not (first or last):
        first, _, last = name.rpartition(" ")
    email, lms_id = cells.get("email", ""), cells.get("lms_id", "")
    login = cells.get("login", "").removeprefix("#")  # Brightspace's mark for "this is text"
    mailbox = email.partition("@")[0]
    student = login or lms_id or (email if email and mailboxes[mailbox.lower()] > 1 else mailbox)
    if "login" not in cells:
        student = student or cells.get("number") or f"{first} {last} {suffix}"
    return Person(as_id(student), first, last, email, lms_id, login * (login != lms_id), aliases, listed=True)
