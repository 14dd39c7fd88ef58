"""One sheet for each question that is marked by hand: written for the marker, and read back.

Each row ends in a key that records whose answer it showed, and the gradebook's mark and comment at the time.
So a sheet changes the gradebook only where someone changed the sheet, and a mark that was also changed in
Formgrader is reported instead of overwritten. That holds for an old copy of a sheet too.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from contextgrader.grading.formats.tables import Line, points, read_records, write_table
from contextgrader.grading.problems import Notice
from contextgrader.grading.publishing.standing import Standing
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import Entry, Mark, save_comment, save_manual_mark
from contextgrader.grading.store.labs import Lab, Slot

MARKING_FOLDER = "marking"
COLUMNS = ("student", "name", "answer", "mark", "comment", "note", "key")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
RUBRIC_ROW = "(rubric)"
KEY = re.compile(r"k(?P<row>\w{12})(?P<answer>\w{6})(?P<mark>\w{6})(?P<comment>\w{6})")


@dataclass
class _Answer:
    """One student's answer to one question."""

    standing: Standing
    entry: Entry
    slot: Slot
    refused: dict[str, str] | None = None  # what the marker typed, kept in the sheet until it can be taken
    why: str = ""

    @property
    def text(self) -> str:
        items = self.standing.result.items if self.standing.result else []
        return next((item.text for item in items if item.question == self.slot.question), "")

    @property
    def saved(self) -> Mark:
        return self.entry.marks[self.slot.question]

    @property
    def manual(self) -> str:
        return points(self.saved.manual)

    @property
    def mark(self) -> str:
        """A mark for earlier work is not shown, so that entering it again confirms it."""
        return "" if self.slot.question in self.standing.outdated else self.manual

    @property
    def comment(self) -> str:
        return self.entry.comments.get(self.slot.question, "")

    @property
    def row_key(self) -> str:
        return _hash(repr((self.standing.student, self.standing.lab.name, *self.slot.question)), 12)


def exchange_sheets(classroom: Classroom, lab: Lab, standings: list[Standing]) -> list[Notice]:
    """Take in what markers entered, then write the sheets afresh."""
    folder, notices = classroom.root / MARKING_FOLDER / lab.name, []
    sheets: dict[Path, list[_Answer]] = {}
    for question, slot in lab.slots.items():
        path = folder / (re.sub(r"[^\w-]+", "-", lab.label(*question)) + ".csv")
        sheets[path] = [_Answer(s, s.entry, slot) for s in standings if s.entry and question in s.entry.marks]
    by_key = {answer.row_key: answer for answers in sheets.values() for answer in answers}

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

    for path, answers in sheets.items():
        shown = [answer for answer in answers if _is_for_a_person(answer)]
        if shown or path.exists():
            write_table(path, _sheet(classroom, shown))
    return notices


def _read(classroom: Classroom, lab: Lab, path: Path, name: str, answers: dict[str, _Answer]) -> list[Notice]:
    notices = []
    # A spreadsheet drops the leading zeros of an id.
    students = {answer.standing.student.lstrip("0") for answer in answers.values()}
    for row in read_records(path, ("mark", "comment", "key")):
        key, student = KEY.fullmatch(row["key"].lower()), row.get("student", "")
        answer = answers.get(key["row"]) if key else None
        if not (key and answer):
            if (row["mark"] or row["comment"]) and student != RUBRIC_ROW and student not in classroom.dropped:
                why = f"a row's key fits no answer (mark {row['mark']!r}, comment {row['comment']!r})"
                notices.append(Notice(student, lab.name, f"{name}: {why}"))
            continue
        if (shown := student.lstrip("0")) in students and shown != answer.standing.student.lstrip("0"):
            why = "the key is another student's; were some columns sorted alone?"
        else:
            why = _merge(classroom, answer, row, key)
        if why:
            answer.refused, answer.why = row, why
            answer.standing.disputed.append(answer.slot.grade_id)
            notices.append(Notice(answer.standing.student, lab.name, f"{name}: {why}"))
    return notices


def _merge(classroom: Classroom, answer: _Answer, row: dict[str, str], key: re.Match[str]) -> str:
    """Save what the marker changed, or return why not."""
    mark, comment = row["mark"].replace(",", "."), row["comment"]
    is_number = re.fullmatch(r"[+-]?\d*\.?\d+", mark)
    mark = points(float(mark)) if is_number else mark
    new_mark = _hash(mark) != key["mark"] and mark != answer.mark
    if new_mark and mark and not (is_number and 0 <= float(mark) <= (answer.slot.points or 0)):
        return f"{row['mark']!r} is not a mark from 0 to {points(answer.slot.points)}"
    if _hash(comment) == _hash(answer.comment.encode("cp1252", errors="replace").decode("cp1252")):
        comment = answer.comment  # Excel's plain CSV turns other scripts into question marks
    new_comment = _hash(comment) not in (key["comment"], _hash(answer.comment))
    if new_comment and not answer.slot.comment_cell_id:
        return "nbgrader keeps no comment on a test; clear it"
    if new_mark and mark != answer.manual and key["mark"] not in (_hash(answer.mark), _hash(answer.manual)):
        return f"it says {mark or 'no mark'}, the gradebook now {answer.manual or 'no mark'}; make them agree"
    if new_comment and key["comment"] != _hash(answer.comment):
        return f"its comment is new, but so is the gradebook's ({answer.comment!r}); make them agree"
    place = classroom, answer.entry, answer.slot
    if new_mark:
        save_manual_mark(*place, float(mark) if mark else None, flagged=key["answer"] != _hash(answer.text))
    if new_comment:
        save_comment(*place, comment)
    return ""


def _is_for_a_person(answer: _Answer) -> bool:
    is_open = answer.saved.waiting or answer.slot.question in answer.standing.outdated
    return bool(answer.refused) or (not answer.standing.problem and (is_open or not answer.slot.is_test))


def _sheet(classroom: Classroom, answers: list[_Answer]) -> Iterator[Line]:
    yield COLUMNS
    for slot in (answer.slot for answer in answers[:1]):
        rubric = "\n\n".join(filter(None, [slot.prompt, slot.model]))
        yield RUBRIC_ROW, "", rubric, "", "", f"marks run from 0 to {points(slot.points)}", ""
    for answer in answers:
        student = answer.standing.student
        start = student, classroom.ledger.people[student].name, answer.text
        if answer.refused:
            typed = dict(zip(COLUMNS, start, strict=False)) | answer.refused | {"note": answer.why}
            yield [typed[column] for column in COLUMNS]
        else:
            key = "k" + answer.row_key + "".join(map(_hash, (answer.text, answer.mark, answer.comment)))
            yield *start, answer.mark, answer.comment, _note(answer), key


def _note(answer: _Answer) -> str:
    if answer.mark != answer.manual:
        return f"earlier work got {answer.manual}; enter a mark for this"
    if answer.saved.auto == 0 and not answer.mark:
        return "no answer, so 0 unless you enter a mark"
    return next((i.explanation for i in answer.standing.items if i.question == answer.slot.question), "")


def _hash(text: str, length: int = 6) -> str:
    """Spreadsheets change white space and how accents are encoded, so neither counts."""
    bare = " ".join(unicodedata.normalize("NFC", text).split())
    return hashlib.sha256(bare.encode(errors="replace")).hexdigest()[:length]
