"""What a course remembers that nbgrader's gradebook has no place for. Unlike results, it cannot be redone."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from contextgrader.folders import replace_file
from contextgrader.grading.problems import GradingError
from contextgrader.grading.store.people import Person

LEDGER_FILE = "ledger.json"
VERSION = 1


@dataclass(frozen=True)
class Sender:
    """Who an upload says that it is from."""

    name: str
    site: str = ""  # empty for a file or folder that a person named
    number: str = ""  # the site's own
    login: str = ""  # a user name or an address; for a plain file, its whole name

    @property
    def label(self) -> str:
        return f"{self.site or 'file'}: {self.name or self.login} {self.number}".strip()


@dataclass
class Upload:
    """What one sender handed in at one time. Its files are kept, so that it can be assigned later."""

    sender: Sender
    digest: str
    name: str  # the site's own, for the file or the folder
    stamp: str = ""  # sorts one sender's uploads, oldest first
    time: str = ""
    late: bool = False  # as Canvas says, which gives no time
    holds: list[str] = field(default_factory=list)  # the labs that it has a notebook of
    worked: list[str] = field(default_factory=list)  # those of them that are not blank
    lone: bool = False  # its name says nothing about a later upload of the same name
    stray: bool = False  # it has no notebook at all, so its name may not be a student's
    namesake: bool = False  # someone else has this name too
    labs: list[str] = field(default_factory=list)  # what it was handed in for; empty until that is known
    student: str = ""  # whom its name is certain to mean
    could_be: list[str] = field(default_factory=list)  # if it is not certain
    assigned: list[str] | None = None  # whom the instructor gave it to, which may be nobody
    doubt: str = ""
    was_filed: bool = False
    passed_over: list[str] = field(default_factory=list)  # its notebooks of other labs

    @property
    def students(self) -> list[str]:
        return list(filter(None, [self.student])) if self.assigned is None else self.assigned

    @property
    def key(self) -> str:
        return f"{self.sender.label} {self.stamp} {self.digest}"


@dataclass
class Ledger:
    version: int = VERSION
    timezone: str = ""
    people: dict[str, Person] = field(default_factory=dict)  # also those who were dropped since
    worksheets: list[dict[str, str]] = field(default_factory=list)  # Moodle's: student by participant number
    times: dict[str, str] = field(default_factory=dict)  # by participant number, until the upload comes
    uploads: list[Upload] = field(default_factory=list)  # in the order that they came
    # The next three are by lab, then by student.
    filed: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # an upload's key, and its time
    extensions: dict[str, dict[str, float]] = field(default_factory=dict)  # days, until there is work
    marks: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # as the last run left them
    sheets_read: dict[str, str] = field(default_factory=dict)  # digests of marking sheets that are not ours

    @classmethod
    def load(cls, course: Path) -> "Ledger":
        path = course / LEDGER_FILE
        try:
            fields = json.loads(path.read_bytes())
            if fields["version"] > VERSION:
                raise GradingError(f"{path} was written by a newer contextlab. Upgrade this one.")
            people = {student: Person(**person) for student, person in fields["people"].items()}
            uploads = [Upload(**each | {"sender": Sender(**each["sender"])}) for each in fields["uploads"]]
            return cls(**fields | {"people": people, "uploads": uploads})
        except FileNotFoundError:
            return cls()
        except (ValueError, KeyError, TypeError) as error:
            raise GradingError(f"{path} is damaged ({error!r}). Restore it from a backup.") from error

    def save(self, course: Path) -> None:
        replace_file(course / LEDGER_FILE, json.dumps(self, default=vars).encode())
