"""Tell which student an upload is from. A site's own number beats a name, and nothing is guessed."""

import dataclasses
from collections import defaultdict

from contextgrader.grading.intake.enrolment import enrol
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.ledger import Ledger, Sender, Upload
from contextgrader.grading.store.people import Directory, Person, as_id, canvas_spellings, plain, words

MAY_BE_A_GROUP = "the site's number is this student's but the name is not, so it may be a group's work"
MAY_BE_A_NAMESAKE = "more than one student has this name, so it is filed under an id of its own"


def identify(classroom: Classroom, uploads: list[Upload]) -> None:
    """Give each upload its student, or its doubt. Only a course with no roster gains students this way."""
    finder = _Finder(classroom.ledger, uploads)
    changed = []
    for upload in uploads:
        found, sure = finder.candidates(upload)
        if sure:
            person = finder.directory.people[min(found)]
            upload.doubt = MAY_BE_A_GROUP if _is_another_name(upload.sender, person) else ""
        elif not finder.directory.has_roster and _names_a_person(upload):
            person = finder.newcomer(upload, found)
        else:
            upload.could_be = could_be = sorted(found or finder.near_misses(upload.sender))
            names = " or ".join(could_be)
            upload.doubt = f"it could be from {names}" if names else "it matches no student"
            upload.namesake |= bool(found) or len(could_be) > 1
            continue
        if upload.sender.site == "canvas":
            person = dataclasses.replace(person, lms_id=upload.sender.number)
        upload.student, upload.could_be = person.id, []
        finder.remember(upload, person)
        changed.append(person)
    enrol(classroom, changed)


class _Finder:
    def __init__(self, ledger: Ledger, pending: list[Upload]) -> None:
        self.directory = directory = Directory(ledger.people.values())
        self._owners: dict[tuple[str, str], str] = {}  # by site and number
        self._numbers: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by scope and student
        for upload in ledger.uploads:
            if upload.student in upload.students:
                self.remember(upload, directory.people[upload.student])
        scopes = {u.sender.number: _scope(u) for u in ledger.uploads if u.sender.site == "moodle"}
        for worksheet in ledger.worksheets:
            scope = next((scopes[number] for number in worksheet if number in scopes), "")
            for number, student in worksheet.items():
                self._owners["moodle", number] = student
                self._numbers[scope, student].add(number)
        # Some sites and rosters put the family name first. One name cannot show that; most of a class can.
        fits = [
            (bool(directory.named(name)), bool(directory.named(name, backwards=True)))
            for name in {upload.sender.name for upload in pending if upload.sender.site != "canvas"}
        ]
        self._backwards = fits.count((False, True)) > max(2 * fits.count((True, False)), 2)

    def remember(self, upload: Upload, person: Person) -> None:
        self.directory.add(person)
        if upload.sender.number:
            self._owners[upload.sender.site, upload.sender.number] = person.id
            self._numbers[_scope(upload), person.id].add(upload.sender.number)

    def candidates(self, upload: Upload) -> tuple[set[str], bool]:
        """Return who the sender could be, and whether that is certain."""
        sender, directory = upload.sender, self.directory
        if sender.site == "canvas" and (found := directory.with_canvas_number(sender.number)):
            return found, len(found) == 1
        if owner := self._owners.get((sender.site, sender.number)):
            return {owner}, True
        ids = {
            "": [sender.login, sender.name],
            "blackboard": [sender.login],
            "gradescope": [sender.login, sender.number],
        }
        for text in ids.get(sender.site, []):
            if found := directory.with_id(text):
                return found, len(found) == 1

        if sender.site == "canvas":
            found = directory.with_canvas_name(sender.name) or directory.with_id(sender.name)
        else:
            found = directory.named(sender.name, backwards=self._backwards)
            found = found or (set() if sender.site else directory.named(sender.login))
        found = {student for student in found if directory.people[student].listed} or found
        is_someone_else = any(self._has_another_account(upload, directory.people[s]) for s in found)
        return found, len(found) == 1 and not upload.namesake and not is_someone_else

    def near_misses(self, sender: Sender) -> set[str]:
        """Return those whom the instructor may want to think of."""
        own = words(sender.name).split()
        found = self.directory.named(sender.name, backwards=not self._backwards)
        return found.union(*(self.directory.named(" ".join(own[start:])) for start in range(1, len(own))))

    def newcomer(self, upload: Upload, namesakes: set[str]) -> Person:
        sender = upload.sender
        own = sender.login.partition("@")[0] if sender.site else ""
        student = as_id(own or sender.name) or "unnamed"
        if namesakes or upload.namesake or self.directory.with_id(student):
            student = f"{student}_{sender.number or upload.digest[:6]}"
        has_no_lasting_id = sender.site in ("", "moodle")
        upload.doubt = MAY_BE_A_NAMESAKE if has_no_lasting_id and (namesakes or upload.namesake) else ""
        first, _, last = (sender.name if sender.site not in ("", "canvas") else "").rpartition(" ")
        return Person(student, first, last, email=sender.login * (sender.site == "gradescope"))

    def _has_another_account(self, upload: Upload, person: Person) -> bool:
        site, login = upload.sender.site, upload.sender.login
        theirs = {"canvas": person.lms_id, "blackboard": person.login, "gradescope": login and person.email}
        return bool(theirs.get(site) or self._numbers[_scope(upload), person.id])


def _scope(upload: Upload) -> str:
    """Return where a person has one number only: on a site, or in one of Moodle's assignments."""
    return f"moodle {upload.labs}" if upload.sender.site == "moodle" else upload.sender.site


def _names_a_person(upload: Upload) -> bool:
    return bool(upload.sender.site or (upload.sender.name and not upload.stray))


def _is_another_name(sender: Sender, person: Person) -> bool:
    is_named = sender.site in ("canvas", "moodle") and plain(sender.name) not in ("", "participant")
    if not (is_named and person.name):
        return False
    own = [spelling for word in (*person.name.split(), person.id) for spelling in canvas_spellings(word)]
    return not any(spelling in plain(sender.name) for spelling in own)
