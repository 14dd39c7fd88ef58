"""Students, and how to find one by an id, an address or a name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Person:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_id: str = ""  # Canvas's number for them
    login: str = ""  # as a roster gave it
    aliases: list[str] = field(default_factory=list)  # such as a student number or a GitHub name
    listed: bool = False  # on a roster, rather than known only from the name of an upload

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


def words(name: str) -> str:
    """Return a name without case, accents or punctuation, first name first. "Li Nan" is not "Lin An"."""
    last, _, first = name.partition(",")
    bare = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", f"{first} {last}").casefold())
    return " ".join(re.findall(r"[^\s_.,()-]+", bare))


def plain(text: str) -> str:
    """Return only the letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def as_id(text: str) -> str:
    """Return `text` as a folder name that nbgrader can use on any system."""
    text = unicodedata.normalize("NFC", text)
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in "@.+-_" else " " for c in text)
    return "_".join("".join(kept).split()).strip("._")[:100]


def canvas_spellings(name: str) -> set[str]:
    """Canvas runs a name's words together, and some of its versions drop accented letters."""
    return {plain(name), plain(name.encode("ascii", errors="ignore").decode())} - {""}


class Directory:
    """Each search returns everyone who fits, so that no caller picks one of two by chance."""

    def __init__(self, people: Iterable[Person]) -> None:
        self.people: dict[str, Person] = {}
        self.has_roster = False
        self._index: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for person in people:
            self.add(person)

    def add(self, person: Person) -> None:
        self.people[person.id] = person
        self.has_roster |= person.listed
        name, backwards = person.name or person.id, f"{person.last_name} {person.first_name}"
        keys = {
            "id": [_id_key(person.id)],
            "alias": map(_id_key, [person.login, person.email, *person.aliases]),
            "mailbox": [_id_key(person.email.partition("@")[0])],
            "canvas number": [person.lms_id],
            "canvas name": canvas_spellings(backwards),
            "name": [words(name), words(name).replace(" ", "")],
            "backwards": [words(backwards), words(backwards).replace(" ", "")],
        }
        for kind, values in keys.items():
            for value in filter(None, values):
                self._index[kind, value].add(person.id)

    def with_id(self, text: str) -> set[str]:
        found = (self._find(kind, _id_key(text)) for kind in ("id", "alias", "mailbox"))
        return {text} if text in self.people else next(filter(None, found), set())

    def with_canvas_number(self, number: str) -> set[str]:
        return self._find("canvas number", number)

    def with_canvas_name(self, name: str) -> set[str]:
        return self._find("canvas name", plain(name))

    def named(self, name: str, *, backwards: bool = False) -> set[str]:
        return self._find("backwards" if backwards else "name", words(name))

    def _find(self, kind: str, value: str) -> set[str]:
        return set(self._index.get((kind, value), ()))


def _id_key(text: str) -> str:
    return text.lstrip("0") if text.isdigit() else as_id(text).casefold()  # spreadsheets drop leading zeros
