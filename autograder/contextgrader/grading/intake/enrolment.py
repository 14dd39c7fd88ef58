"""Who is in the class. The gradebook decides; the ledger adds what a roster said beyond its columns."""

import dataclasses
from collections import Counter
from collections.abc import Iterable

from sqlalchemy import insert, select, update

from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import students
from contextgrader.grading.store.people import Directory, Person, as_id, words

COLUMNS = {"first_name": "first_name", "last_name": "last_name", "email": "email", "lms_id": "lms_user_id"}


def take_register(classroom: Classroom, labs: Iterable[str]) -> list[str]:
    """Bring the ledger up to date with the gradebook, and enrol whoever has a folder of work.

    Return those whom the instructor has removed from the gradebook. Their folders do not bring them back.
    """
    people = classroom.ledger.people
    with classroom.book.engine.connect() as db:
        rows = {row.id: row._mapping for row in db.execute(select(students))}
    removed = sorted(people.keys() - rows.keys())
    classroom.dropped.update(removed)
    for student, row in rows.items():
        details = {ours: row[theirs] for ours, theirs in COLUMNS.items() if row[theirs]}
        # No upload's name gives these details, so they came from a roster or from `nbgrader db student`.
        listed = "email" in details or details.keys() >= {"lms_id", "last_name"}
        known = people.get(student) or Person(student, login=student * listed, listed=listed)
        listed = known.listed or (listed and details.get("email", "") != known.email)
        people[student] = dataclasses.replace(known, **details, listed=listed)
    folders = {student for lab in labs for student in classroom.submitters(lab)}
    enrol(classroom, [Person(student) for student in sorted(folders - people.keys())])
    return removed


def enrol(classroom: Classroom, people: Iterable[Person]) -> None:
    """Add people, or update their details. Someone who was dropped stays dropped."""
    known = classroom.ledger.people
    with classroom.book.engine.begin() as db:
        for person in people:
            values = {theirs: getattr(person, ours) or None for ours, theirs in COLUMNS.items()}
            if person.id not in known:
                db.execute(insert(students).values(id=person.id, **values))
            elif person != known[person.id]:
                db.execute(update(students).where(students.c.id == person.id).values(values))
            known[person.id] = person


def enrol_roster(classroom: Classroom, roster: list[Person], filed_as: dict[str, str]) -> dict[str, str]:
    """Enrol a roster, and return the course's id for each of its ids. Whoever has an id keeps it.

    `filed_as` gives, by roster id, where work that is surely theirs was filed before there was a roster.
    """
    directory = Directory(classroom.ledger.people.values())
    name_counts = Counter(words(person.name) for person in roster)
    ids: dict[str, str] = {}
    merged: dict[str, Person] = {}
    for person in roster:
        searches = [
            directory.with_canvas_number(person.lms_id),
            directory.with_id(person.email),
            {s for s in directory.with_id(person.id) if not _differ(directory.people[s], person)},
            {filed_as[person.id]} if person.id in filed_as else set(),
            _namesakes(directory, person) if name_counts[words(person.name)] == 1 else set(),
        ]
        student = next(
            (min(found) for found in searches if len(found - merged.keys()) == len(found) == 1), ""
        )
        if not student:
            taken = person.id in directory.people or person.id in merged
            student = as_id(person.email or f"{person.id}_{person.lms_id or 2}") if taken else person.id
        old = directory.people.get(student, Person(student))
        details = {name: value for name, value in vars(person).items() if value}
        aliases = sorted({*old.aliases, *person.aliases, person.id} - {student})
        merged[student] = dataclasses.replace(Person(**vars(old) | details), id=student, aliases=aliases)
        ids[person.id] = student
    enrol(classroom, merged.values())
    return ids


def _namesakes(directory: Directory, person: Person) -> set[str]:
    """Return those of this name who cannot be told to be someone else."""
    found = directory.named(person.name) | {
        student
        for student in directory.with_id(words(f"{person.last_name} {person.first_name}").replace(" ", ""))
        if directory.people[student].lms_id  # Canvas's way of writing a name
    }
    return {
        student
        for student in found
        if not any(
            getattr(person, detail) and getattr(directory.people[student], detail)
            for detail in ("login", "email", "lms_id")
        )
    }


def _differ(known: Person, person: Person) -> bool:
    """Say whether two people only seem to share an id, such as one made from a mailbox."""
    if known.lms_id and person.lms_id:
        return known.lms_id != person.lms_id
    if known.login and person.login:
        return known.login.casefold() != person.login.casefold()
    return bool(known.email and person.email and not person.login and words(known.name) != words(person.name))
