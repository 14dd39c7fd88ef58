"""One sheet for each question that is marked by hand: written for the marker, and read back.

Each row ends in a key that records whose answer it showed, and the gradebook's mark and comment at the time.
So a sheet changes the gradebook only where someone changed the sheet, and a mark that was also changed in
Formgrader is reported instead of overwritten. That holds for an old copy of a sheet too.
"""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from contextgrader.grading.formats.tables import Sheet, points, read_records
from contextgrader.grading.problems import Notice
from contextgrader.grading.publishing.standing import Standing
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import Question, save_comment, save_manual_mark
from contextgrader.grading.store.labs import Lab, Master, Slot

MARKING_FOLDER = "marking"
COLUMNS = ("student", "name", "answer", "mark", "comment", "note", "key")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
RUBRIC_ROW = "(rubric)"
KEY = re.compile(r"k(?P<row>\w{12})(?P<answer>\w{6})(?P<mark>\w{6})(?P<comment>\w{6})")


@dataclass
class _Line:
    """One student's answer to one question."""

    standing: Standing
    question: Question
    slot: Slot
    refused: dict[str, str] | None = None  # what the marker typed, kept in the sheet until it can be taken
    why: str = ""

    @property
    def answer(self) -> str:
        items = self.standing.result.items if self.standing.result else []
        return next((item.text for item in items if (item.notebook, item.grade_id) == self.question), "")

    @property
    def manual(self) -> str:
        return points(self.standing.entry.marks[self.question].manual) if self.standing.entry else ""

    @property
    def mark(self) -> str:
        """A mark for earlier work is not shown, so that entering it again confirms it."""
        return "" if self.question in self.standing.outdated else self.manual

    @property
    def comment(self) -> str:
        return self.standing.entry.comments.get(self.question, "") if self.standing.entry else ""

    @property
    def row_key(self) -> str:
        return _hash(repr((self.standing.student, self.standing.lab.name, *self.question)), 12)


def exchange_sheets(classroom: Classroom, lab: Lab, standings: list[Standing]) -> list[Notice]:
    """Take in what markers entered, then write the sheets afresh."""
    folder, notices = classroom.root / MARKING_FOLDER / lab.name, []
    sheets: dict[Path, list[_Line]] = {}
    for master in lab.masters:
        for slot in master.slots.values():
            question = master.name, slot.grade_id
            lines = [_Line(s, question, slot) for s in standings if s.entry and question in s.entry.marks]
            sheets[folder / _file_name(lab, master, slot)] = lines
    by_key = {line.row_key: line for lines in sheets.values() for line in lines}

    for path in sorted(folder.glob("[!.~]*")):
        if path.suffix.lower() not in SUFFIXES:
            continue
        name = f"{MARKING_FOLDER}/{lab.name}/{path.name}"
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        if path not in sheets:  # a marker's own copy is not rewritten, so it is read once for each change
            if classroom.ledger.sheets_read.get(name) == digest:
                continue
            classroom.ledger.sheets_read[name] = digest
        notices += _read(classroom, lab, path, name, by_key)

    for path, lines in sheets.items():
        shown = [line for line in lines if _is_for_a_person(line)]
        if shown or path.exists():
            _sheet(classroom, shown).save(path)
    return notices


def _read(classroom: Classroom, lab: Lab, path: Path, name: str, lines: dict[str, _Line]) -> list[Notice]:
    notices = []
    students = {line.standing.student for line in lines.values()}
    for row in read_records(path, ("mark", "comment", "key")):
        key, student = KEY.fullmatch(row["key"].lower()), row.get("student", "")
        line = lines.get(key["row"]) if key else None
        if not (key and line):
            if (row["mark"] or row["comment"]) and student != RUBRIC_ROW and student not in classroom.dropped:
                why = f"a row's key fits no answer (mark {row['mark']!r}, comment {row['comment']!r})"
                notices.append(Notice(student, lab.name, f"{name}: {why}"))
            continue
        if student in students and student != line.standing.student and not student.isdigit():
            why = "the key is another student's; were some columns sorted alone?"
        else:
            why = _merge(classroom, line, row, key)
        if why:
            line.refused, line.why = row, why
            line.standing.disputed.append(line.slot.grade_id)
            notices.append(Notice(line.standing.student, lab.name, f"{name}: {why}"))
    return notices


def _merge(classroom: Classroom, line: _Line, row: dict[str, str], key: re.Match[str]) -> str:
    """Save what the marker changed, or return why not."""
    mark, comment = row["mark"].replace(",", "."), row["comment"]
    is_number = re.fullmatch(r"[+-]?\d*\.?\d+", mark)
    mark = points(float(mark)) if is_number else mark
    new_mark = _hash(mark) != key["mark"] and mark != line.mark
    if new_mark and mark and not (is_number and 0 <= float(mark) <= (line.slot.points or 0)):
        return f"{row['mark']!r} is not a mark from 0 to {points(line.slot.points)}"
    if _hash(comment) == _hash(line.comment.encode("cp1252", errors="replace").decode("cp1252")):
        comment = line.comment  # Excel's plain CSV turns other scripts into question marks
    new_comment = _hash(comment) not in (key["comment"], _hash(line.comment))
    if new_comment and not line.slot.comment_cell_id:
        return "nbgrader keeps no comment on a test; clear it"
    if new_mark and mark != line.manual and key["mark"] not in (_hash(line.mark), _hash(line.manual)):
        return f"it says {mark or 'no mark'}, the gradebook now {line.manual or 'no mark'}; make them agree"
    if new_comment and key["comment"] != _hash(line.comment):
        return f"its comment is new, but so is the gradebook's ({line.comment!r}); make them agree"
    assert line.standing.entry
    place = classroom, line.standing.entry, line.question[0], line.slot
    if new_mark:
        save_manual_mark(*place, float(mark) if mark else None, flagged=key["answer"] != _hash(line.answer))
    if new_comment:
        save_comment(*place, comment)
    return ""


def _is_for_a_person(line: _Line) -> bool:
    assert line.standing.entry
    is_open = line.standing.entry.marks[line.question].waiting or line.question in line.standing.outdated
    return bool(line.refused) or (not line.standing.problem and (is_open or not line.slot.is_test))


def _sheet(classroom: Classroom, lines: list[_Line]) -> Sheet:
    sheet = Sheet(COLUMNS)
    for line in lines[:1]:
        rubric = "\n\n".join(filter(None, [line.slot.question, line.slot.model]))
        sheet.add(RUBRIC_ROW, "", rubric, "", "", f"marks run from 0 to {points(line.slot.points)}", "")
    for line in lines:
        student = line.standing.student
        start = student, classroom.ledger.people[student].name, line.answer
        if line.refused:
            typed = dict(zip(COLUMNS, start, strict=False)) | line.refused | {"note": line.why}
            sheet.add(*(typed[column] for column in COLUMNS))
        else:
            key = "k" + line.row_key + "".join(map(_hash, (line.answer, line.mark, line.comment)))
            sheet.add(*start, line.mark, line.comment, _note(line), key)
    return sheet


def _note(line: _Line) -> str:
    assert line.standing.entry
    if line.mark != line.manual:
        return f"earlier work got {line.manual}; enter a mark for this"
    if line.standing.entry.marks[line.question].auto == 0 and not line.mark:
        return "no answer, so 0 unless you enter a mark"
    return next((i.explanation for i in line.standing.items if (i.notebook, i.grade_id) == line.question), "")


def _file_name(lab: Lab, master: Master, slot: Slot) -> str:
    return re.sub(r"[^\w-]+", "-", master.label(slot, lab)) + ".csv"


def _hash(text: str, length: int = 6) -> str:
    """Spreadsheets change white space and how accents are encoded, so neither counts."""
    return hashlib.sha256(
        " ".join(unicodedata.normalize("NFC", text).split()).encode(errors="replace")
    ).hexdigest()[:length]
