"""Tables that people edit: read however a spreadsheet saved them, and written so that text stays text."""

import contextlib
import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import charset_normalizer

from contextgrader.folders import replace_file
from contextgrader.grading.problems import GradingError

MAX_BYTES = 50_000_000
SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 20
WORKBOOK_STARTS = (b"PK", b"\xd0\xcf")  # not told by name: Blackboard calls its text files .xls
Rows = list[list[str]]
Line = Sequence[str | float | None]  # a row to write


def write_table(path: Path, lines: Iterable[Line]) -> None:
    """Write a CSV file in which no text can be taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, line) for line in lines)
    try:  # Excel reads accents right only after a byte order mark
        replace_file(path, text.getvalue().encode("utf-8-sig", errors="replace"))
    except PermissionError as error:
        raise GradingError(f"{path} cannot be replaced. If it is open, close it and run again.") from error


def points(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def readings(path: Path) -> list[Rows]:
    """Return each way to read the file: a workbook's visible sheets, or text split at each separator."""
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise GradingError(f"{path} must be a CSV file or a workbook of at most {MAX_BYTES / 1e6:g} MB.")
    content = path.read_bytes()
    found = _workbook(path) if content.startswith(WORKBOOK_STARTS) else _delimited(content)
    return [[[_tidy(cell) for cell in row] for row in rows] for rows in found]


def read_records(path: Path, needed: Sequence[str]) -> list[dict[str, str]]:
    """Return the rows of every sheet whose header has the `needed` columns, with headings in lower case."""
    found = [records for rows in readings(path) if (records := _records(rows, needed)) is not None]
    if not found:
        raise GradingError(f"{path} needs a header row with one column each for: {', '.join(needed)}.")
    return [record for records in found for record in records]


def _records(rows: Rows, needed: Sequence[str]) -> list[dict[str, str]] | None:
    for index, row in enumerate(rows[:HEADER_WITHIN_ROWS]):
        header = [cell.lower() for cell in row]
        if all(header.count(name) == 1 for name in needed):
            body = [each for each in rows[index + 1 :] if any(each) and each != row]
            return [dict.fromkeys(header, "") | dict(zip(header, each, strict=False)) for each in body]
    return None


def _delimited(content: bytes) -> list[Rows]:
    text = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    found = []
    for separator in SEPARATORS:
        lines = io.StringIO(str(text or "").lstrip("\ufeff"), newline="")
        with contextlib.suppress(csv.Error):
            found.append(list(csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    return found


def _workbook(path: Path) -> list[Rows]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    def text(value: object) -> str:
        return points(value) if isinstance(value, float) else str(value)

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in names]
    except CalamineError as error:
        raise GradingError(f"{path} cannot be read as a workbook ({error}). Save it as CSV.") from error
    return [[[text(value) for value in row] for row in rows] for rows in sheets]


def _tidy(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).replace("\r\n", "\n").replace("\r", "\n").strip()
    return cell[1:].strip() if cell.startswith("'") and _looks_like_formula(cell[1:]) else cell


def _as_text(value: str | float | None) -> str:
    return "'" * _looks_like_formula(value) + value if isinstance(value, str) else points(value)


def _looks_like_formula(text: str) -> bool:
    return text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r")
