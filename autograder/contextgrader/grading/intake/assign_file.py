"""assign.csv: the grader drafts a row for each upload in doubt, and the instructor completes it."""

import re
from collections import Counter
from typing import NamedTuple

from contextgrader.grading.formats.tables import read_records, write_table
from contextgrader.grading.intake.enrolment import enrol
from contextgrader.grading.intake.receiving import stored_path
from contextgrader.grading.intake.senders import MAY_BE_A_GROUP
from contextgrader.grading.problems import GradingError, Notice
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.labs import Lab, find_lab
from contextgrader.grading.store.ledger import Upload
from contextgrader.grading.store.people import Directory, Person, as_id, words

ASSIGN_FILE = "assign.csv"
COLUMNS = ("upload", "student", "lab", "why")
NOBODY = "nobody"


class _Rule(NamedTuple):
    row: int
    students: list[str] | None  # None if the row gives only a lab
    lab: str


class Assignments:
    def __init__(self, classroom: Classroom, labs: list[Lab]) -> None:
        self._classroom, self._path = classroom, classroom.root / ASSIGN_FILE
        self._rows = read_records(self._path, COLUMNS[:2]) if self._path.exists() else []
        self._filled = [row for row in self._rows if row["student"] or row.get("lab")]
        self._unused = set(range(len(self._filled)))
        self._notices: list[Notice] = []
        self._by_name: dict[str, list[_Rule]] = {}
        directory = Directory(classroom.ledger.people.values())
        for index, row in enumerate(self._filled):
            try:
                lab = find_lab(labs, row["lab"]).name if row.get("lab") else ""
                students = self._students(row["student"], directory) if row["student"] else None
            except GradingError as error:
                self._complain(index, f"is not used: {error}")
            else:
                self._by_name.setdefault(_key(row["upload"]), []).append(_Rule(index, students, lab))

    def apply(self, upload: Upload) -> None:
        """Follow the row that names the upload most exactly. One with a lab is for that lab alone."""
        if not self._by_name:
            return
        exact, *wider = (self._by_name.get(_key(name), []) for name in _names(upload))
        rules = sorted([*exact, *(rule for found in wider for rule in found)], key=lambda rule: not rule.lab)
        if rules and rules[0].lab and (rules[0] in exact or not upload.labs):
            upload.labs = [rules[0].lab]
        for rule in (rule for rule in rules if rule.lab in ("", *upload.labs)):
            self._unused.discard(rule.row)
            if rule.students is not None:
                upload.assigned, upload.doubt = rule.students, ""
                return

    def draft(self) -> list[Notice]:
        """Write a row for whatever is still in doubt, and return the notices."""
        for index in sorted(self._unused):
            self._complain(index, "fits no upload so far")
        notices, drafts = self._notices, {}
        for upload in self._classroom.ledger.uploads:
            if upload.assigned == [] or (upload.labs and upload.students and not upload.doubt):
                continue
            held = " and ".join(upload.holds) or "no notebook of a lab"
            which = f"it holds {held}, and its lab is not clear"
            why = "; ".join(filter(None, [upload.doubt, which * (not upload.labs)]))
            name, is_filed = _draft_name(upload), upload.students and upload.labs
            drafts[name] = f"{why} (see {stored_path(upload)})"
            reason = f"{'' if is_filed else 'set aside: '}{why}. Complete the row {name!r} in {ASSIGN_FILE}"
            notices.append(
                Notice("".join(upload.students[:1]) or upload.sender.label, " ".join(upload.labs), reason)
            )

        filled = {_key(row["upload"]) for row in self._filled}
        wanted = self._filled + [
            {"upload": n, "why": why} for n, why in drafts.items() if _key(n) not in filled
        ]
        if Counter(row["upload"] for row in wanted) != Counter(row["upload"] for row in self._rows):
            columns = list(dict.fromkeys([*COLUMNS, *(name for row in self._rows for name in row if name)]))
            write_table(self._path, [columns, *([row.get(name, "") for name in columns] for row in wanted)])
        return notices

    def _complain(self, index: int, why: str) -> None:
        self._unused.discard(index)
        self._notices.append(Notice(self._filled[index]["upload"], "", f"its row in {ASSIGN_FILE} {why}"))

    def _students(self, text: str, directory: Directory) -> list[str]:
        if text.lower() == NOBODY:
            return []
        whole = directory.with_id(text) or directory.named(text)
        students: list[str] = []
        for word in [text] if whole else re.findall(r"[^\s,;&|]+", text):
            found = whole or directory.with_id(word)
            if not found and not directory.has_roster and as_id(word):
                enrol(self._classroom, [Person(as_id(word))])
                found = {as_id(word)}
            if len(found) != 1:
                raise GradingError(
                    f"{word!r} is {'more than one' if found else 'not a'} student of this course."
                )
            students += found
        return list(dict.fromkeys(students))


def _key(name: str) -> str:
    return words(name.replace(",", " "))


def _names(upload: Upload) -> list[str]:
    """Return the names by which a row can mean this upload, the most exact first."""
    sender = upload.sender
    by_name = [f"{sender.site}: {sender.name}"] if sender.site and not upload.namesake else []
    return list(
        filter(None, [f"{sender.label} #{upload.digest[:6]}", sender.label, *by_name, upload.student])
    )


def _draft_name(upload: Upload) -> str:
    """Return the widest name that is safe, so that one row also serves the sender's later uploads."""
    exact, label, *wider = _names(upload)
    if upload.lone or not upload.labs:
        return exact
    # Moodle's numbers last for one assignment, and a group's number is that of whoever handed in.
    number_changes = upload.doubt == MAY_BE_A_GROUP or (upload.sender.site == "moodle" and not upload.student)
    return wider[0] if number_changes and not upload.namesake else label
