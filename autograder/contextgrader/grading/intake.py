"""Copy submissions, however they came, into the course's own layout. The originals are only read."""

import contextlib
import dataclasses
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from contextgrader.folders import list_files, replace_folder
from contextgrader.grading.archives import UNREADABLE, Member, members_of_zip, open_members, require_within
from contextgrader.grading.classroom import Classroom
from contextgrader.grading.errors import GradingError, NotGradable
from contextgrader.grading.labs import Lab
from contextgrader.grading.mending import likeness
from contextgrader.grading.notebooks import read_cells
from contextgrader.grading.roster import Directory, Person, enrol, enrolled, plain
from contextgrader.grading.running.jobs import Files
from contextgrader.grading.senders import MOODLE, Origin, identify, origin_of
from contextgrader.grading.submissions import (
    LATE_FILE,
    MAX_BYTES,
    MAX_FILES,
    MIN_LIKENESS,
    PROBLEM_FILE,
    RECEIPTS,
    is_notebook,
)

REPLACED_FOLDER = "replaced"
Delivery = list[tuple[Origin, Member]]


def take_in(classroom: Classroom, source: Path, labs: list[Lab], chosen: list[Lab]) -> list[str]:
    """File everything in `source` under its student and lab, and return warnings."""
    if source.resolve() == (classroom.root / classroom.layout.submitted_directory).resolve():
        return []
    if classroom.root.is_relative_to(source.resolve()):
        raise GradingError(f"{source} holds the course itself. Give the folder or zip of submissions alone.")
    with open_members(source) as members:
        found = [(origin_of(member.parts, labs), member) for member in _unwrap(members, labs)]
        strays = ["/".join(member.parts) for origin, member in found if origin is None]
        warnings = [f"left out {name}: its name does not say whose it is." for name in strays]
        known: Delivery = [(origin, member) for origin, member in found if origin]
        if not known:
            raise GradingError(
                f"No student's work was found in {source} (it holds {', '.join(strays[:3]) or 'no files'}). "
                "Name each notebook, or its folder, after its student."
            )
        folders = [Person(name) for lab in labs for name in classroom.submitters(lab.name)]
        directory = Directory([*folders, *enrolled(classroom).values()])
        people, doubts = identify({origin.sender for origin, _ in known}, directory)
        deliveries: dict[tuple[str, str | None], Delivery] = defaultdict(list)
        for origin, member in known:
            deliveries[people[origin.sender].id, origin.lab].append((origin, member))
        enrol(classroom, labs, list({person.id: person for person in people.values()}.values()))
        return warnings + doubts + _file_all(classroom, deliveries, labs, chosen)


def _unwrap(members: list[Member], labs: list[Lab]) -> list[Member]:
    """Drop the folder that zipping a folder puts around everything, unless it is one student's own."""
    lab_names = {lab.name for lab in labs}
    while len({member.parts[0] for member in members}) == 1 and all(len(m.parts) > 1 for m in members):
        inside = [dataclasses.replace(member, parts=member.parts[1:]) for member in members]
        origins = [origin for member in inside if (origin := origin_of(member.parts, labs))]
        names_people = len({origin.sender for origin in origins}) > 1 or any(
            o.sender.site or o.lab for o in origins
        )
        if MOODLE.fullmatch(members[0].parts[0]) or not (names_people or members[0].parts[0] in lab_names):
            break
        members = inside
    return members


def _file_all(
    classroom: Classroom,
    deliveries: dict[tuple[str, str | None], Delivery],
    labs: list[Lab],
    chosen: list[Lab],
) -> list[str]:
    warnings, unplaced = [], []
    seen: set[str] = set()
    for (student, lab_name), delivery in deliveries.items():
        files = _read(delivery)
        by_lab = {lab_name: files} if lab_name else _sort_by_lab(files, labs)
        for name, own in by_lab.items():
            warnings += _file(classroom, name, student, own)
        seen.update(by_lab)
        if not by_lab:
            unplaced.append((student, delivery))
    # Work that cannot be read still belongs somewhere, to be listed as not graded: where the rest went.
    likely = [lab.name for lab in chosen] if len(chosen) == 1 else list(seen)
    for student, delivery in unplaced:
        if len(likely) == 1:
            warnings += _file(classroom, likely[0], student, _read(delivery))
        else:
            warnings.append(f"left out the work of {student}: it is no lab's notebook. Say which with --lab.")
    return warnings


def _read(delivery: Delivery) -> Files:
    """Return one student's files, their own zip unpacked. If that fails, return a file that says why."""
    files: Files = {}
    try:
        members = [dataclasses.replace(m, parts=tuple(origin.path.split("/"))) for origin, m in delivery]
        require_within(members, MAX_FILES, MAX_BYTES)
        if not any(is_notebook(member.parts[-1]) for member in members):
            for packed in [member for member in members if member.parts[-1].lower().endswith(".zip")]:
                members.remove(packed)
                members += members_of_zip(packed.read())
                require_within(members, MAX_FILES, MAX_BYTES)
        while len({m.parts[0] for m in members}) == 1 and all(len(m.parts) > 1 for m in members):
            members = [dataclasses.replace(member, parts=member.parts[1:]) for member in members]
        for member in members:
            name, content = "/".join(member.parts), member.read()
            if files.setdefault(name, content) != content:
                raise NotGradable(f"it holds two different files called {name}")
        if any(parent.as_posix() in files for name in files for parent in Path(name).parents):
            raise NotGradable("it holds a file and a folder of the same name")
    except (NotGradable, *UNREADABLE) as error:
        return {PROBLEM_FILE: f"the upload could not be taken in: {error}".encode(errors="replace")}
    if delivery[0][0].sender.site:  # a student could upload a timestamp of their own
        files = {name: content for name, content in files.items() if name not in RECEIPTS}
    return files | ({LATE_FILE: b""} if any(origin.late for origin, _ in delivery) else {})


def _sort_by_lab(files: Files, labs: list[Lab]) -> dict[str, Files]:
    """Give each notebook to the lab that it most resembles, and every other file to each of those labs."""
    homes: dict[str, str] = {}
    for name in filter(is_notebook, files):
        scores = {lab.name: MIN_LIKENESS * (plain(lab.name) in plain(name)) for lab in labs}
        with contextlib.suppress(NotGradable):
            cells = read_cells(name, files[name])
            for lab in labs:
                scores[lab.name] += max((likeness(cells, master) for master in lab.masters), default=0)
        best = max(scores, key=scores.__getitem__)
        if scores[best] >= MIN_LIKENESS and list(scores.values()).count(scores[best]) == 1:
            homes[name] = best
    return {
        lab: {n: content for n, content in files.items() if homes.get(n, lab) == lab}
        for lab in homes.values()
    }


def _file(classroom: Classroom, lab: str, student: str, files: Files) -> list[str]:
    """Make `files` the student's submission. One that was there before is moved aside, never deleted."""
    folder = classroom.folder("submitted", lab, student)
    before = list_files(folder)
    if before.keys() == files.keys() and all(
        path.read_bytes() == files[name] for name, path in before.items()
    ):
        return []
    aside = (
        classroom.root / REPLACED_FOLDER / student / lab / datetime.now(UTC).strftime("%Y-%m-%d_%H%M%S_%f")
    )
    try:
        replace_folder(folder, files, staging=classroom.staging, keep_old_as=aside)
    except OSError as error:  # such as a name too long for this system
        problem = f"the upload could not be taken in: {error.strerror}"
        replace_folder(folder, {PROBLEM_FILE: problem.encode()}, staging=classroom.staging, keep_old_as=aside)
    return [f"{student} has new work for {lab}; the earlier work is now in {aside}."] if before else []
