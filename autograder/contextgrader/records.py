"""What each check found, for progress, feedback and the class report to read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Record:
    exercise: str
    part: str
    hidden: bool
    passed: bool
    misconception: str = ""  # the same words for everyone who made this mistake
    message: str = ""  # what the learner was shown


RECORDS: list[Record] = []  # every check made in this process, oldest first
