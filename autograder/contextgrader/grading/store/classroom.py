"""An nbgrader course folder: its settings, its gradebook and where everything lies."""

import contextlib
import logging
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from nbgrader.api import Gradebook
from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError
from traitlets.config import Config

from contextgrader.grading.problems import GradingError
from contextgrader.grading.store.ledger import Ledger

STATE_FOLDER = ".contextlab"
DATABASE_ADVICE = {  # by SQLite's words
    "is locked": "Another program is writing to it. Let that finish or close it, then run again.",
    "is full": "Free some space, then run again.",
    "readonly": "This account needs the right to write to it, and to its folder.",
    "no such": "An older nbgrader made it: back it up and run `nbgrader db upgrade`.",
    "not a database": "Restore it from a backup.",
    "malformed": "Restore it from a backup.",
}


@dataclass(frozen=True)
class Classroom:
    root: Path
    config: Config
    layout: CourseDirectory
    book: Gradebook
    ledger: Ledger
    dropped: set[str]  # students who are left out of everything

    @property
    def state(self) -> Path:
        """Where the grader keeps what it has done. Deleting it only causes a regrade."""
        return self.root / STATE_FOLDER

    @property
    def staging(self) -> Path:
        return self.state / "staging"

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """Return the folder of a step: "source", "release", "submitted", "autograded" or "feedback"."""
        return Path(self.layout.format_path(getattr(self.layout, f"{step}_directory"), student, lab))

    def has_folder(self, lab: str, student: str) -> bool:
        return self.folder("submitted", lab, student).exists()

    def replaced(self, lab: str, student: str) -> Path:
        """Return where earlier work is kept once new work has come."""
        return self.root / "replaced" / student / lab

    def submitters(self, lab: str) -> list[str]:
        """Return the students who have a folder for this lab among the submissions."""
        parts = self.folder("submitted", lab, "{student}").parts
        depth = parts.index("{student}")
        parent = Path(*parts[:depth])
        names = {path.name for path in parent.glob("[!.]*") if path.joinpath(*parts[depth + 1 :]).is_dir()}
        return sorted(names - self.dropped)


@contextlib.contextmanager
def open_classroom(folder: Path) -> Iterator[Classroom]:
    """Open a course as `nbgrader` run in that folder would see it, and keep other graders out meanwhile."""
    with contextlib.ExitStack() as stack:
        with contextlib.chdir(folder):
            config = _read_config(folder)
            layout = CourseDirectory(config=config)
            root, url = Path(layout.root).resolve(), make_url(layout.db_url)
            if url.drivername == "sqlite" and not Path(url.database or "").is_file():
                raise GradingError(
                    f"{folder} has no gradebook. Give --course a folder made by `contextlab course`, "
                    "or one where `nbgrader generate_assignment` has been run."
                )
            if layout.groupshared:  # other instructors must be able to replace what this run writes
                stack.callback(os.umask, os.umask(0o007))
            try:
                stack.enter_context(FileLock(root / STATE_FOLDER / "lock", timeout=0, mode=0o660))
            except Timeout:
                raise GradingError(f"Another `contextlab grade` is at work on {root}. Wait for it.") from None
            stack.enter_context(_database_errors())
            book = stack.enter_context(Gradebook(layout.db_url, ""))
            excluded = set(layout.student_id_exclude.split(","))
            classroom = Classroom(root, config, layout, book, Ledger.load(root), excluded)
        shutil.rmtree(classroom.staging, ignore_errors=True)  # what a killed run left
        classroom.staging.mkdir(exist_ok=True)
        yield classroom


def _read_config(folder: Path) -> Config:
    app = NbGrader(raise_config_file_errors=True, log_level=logging.ERROR)
    try:
        app.load_config_file(suppress_errors=False)
    except Exception as error:  # the file is the instructor's own Python
        raise GradingError(
            f"{folder / 'nbgrader_config.py'} failed: {type(error).__name__}: {error}"
        ) from error
    config: Config = app.config
    return config


@contextlib.contextmanager
def _database_errors() -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        cause = getattr(error, "orig", error)
        advice = next((advice for sign, advice in DATABASE_ADVICE.items() if sign in str(cause)), "")
        raise GradingError(f"The gradebook could not be used: {cause}. {advice}".strip()) from error
