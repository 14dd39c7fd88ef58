"""Gather what a person should look at in one lab."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator

from contextgrader.catalog import checks_version
from contextgrader.course import recorded_checks
from contextgrader.folders import replace_file
from contextgrader.grading.formats.tables import points
from contextgrader.grading.problems import Notice
from contextgrader.grading.publishing.standing import Standing
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.gradebook import Entry
from contextgrader.grading.store.labs import Lab


def review_lab(classroom: Classroom, lab: Lab, standings: list[Standing]) -> Iterator[Notice]:
    has_roster = any(person.listed for person in classroom.ledger.people.values())
    copies = _copies(classroom, lab, standings)
    before = classroom.ledger.marks.setdefault(lab.name, {})
    for reason in _mixed_checks(classroom, lab, standings):
        yield Notice("", lab.name, reason)
    for standing in standings:
        student = standing.student
        reasons = [f"not graded: {standing.problem}"] if standing.problem else []
        if standing.handed_in and has_roster and not classroom.ledger.people[student].listed:
            reasons.append("not on the roster; add them to it, or move the work to its owner")
        if entry := standing.marked:
            reasons += standing.result.concerns if standing.result else []
            reasons += copies.get(student, [])
            reasons += [
                f"the manual mark for {name} was given to earlier work" for _, name in standing.outdated
            ]
            reasons += _change(before.get(student), entry)
            before[student] = entry.totals
        yield from (Notice(student, lab.name, reason) for reason in reasons)


def _change(before: list[float] | None, entry: Entry) -> list[str]:
    """An answer's first manual mark is no news."""
    if before is None:
        return []
    (old, old_automatic, was_waiting), (new, automatic, waiting) = before, entry.totals
    if old == new or (automatic == old_automatic and waiting < was_waiting and new > old):
        return []
    return [f"the mark changed from {points(old)} to {points(new)} in this run"]


def _mixed_checks(classroom: Classroom, lab: Lab, standings: list[Standing]) -> list[str]:
    recorded = recorded_checks(classroom.root).get(lab.name)
    used = [each.result.checks or recorded for each in standings if each.result and not each.problem]
    if len(set(used)) < 2:
        return []
    older = len(used) - used.count(checks_version(lab.name))
    return [
        f"{older} of {len(used)} marks are by another contextlab's checks; --accept-new-checks regrades all"
    ]


def _copies(classroom: Classroom, lab: Lab, standings: list[Standing]) -> dict[str, list[str]]:
    """The answer is kept until someone's work changes, so that past labs cost a run nothing."""
    work = {
        each.student: each.result.work
        or {i.grade_id: i.text for i in each.items if i.grade_id and not i.exercise}
        for each in standings
        if each.result and not each.problem
    }
    groups = defaultdict(set)
    for upload in (upload for upload in classroom.ledger.uploads if lab.name in upload.labs):
        is_joint = upload.sender.site == "gradescope" and upload.name
        groups[upload.name if is_joint else upload.key].update(upload.students)
    partners = {student: group for group in groups.values() if len(group) > 1 for student in group}
    models = [slot.model for slot in lab.slots.values()]
    digest = hashlib.sha256(json.dumps(models).encode())
    for student, texts in work.items():
        digest.update(json.dumps([student, texts, sorted(partners.get(student, ()))]).encode())
    path = classroom.state / "copies" / lab.name / f"{digest.hexdigest()}.json"
    if not path.exists():
        from contextgrader.grading.marking.copies import find_copies  # it loads NumPy

        found = defaultdict(list)
        for student, evidence in find_copies(lab, work, partners):
            found[student].append(f"possible copy: it {evidence}")
        for old in path.parent.glob("*.json"):
            old.unlink()
        replace_file(path, json.dumps(found).encode())
    return dict(json.loads(path.read_bytes()))
