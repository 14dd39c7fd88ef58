"""link_entities. Each text is put together from pieces whose owners are known."""

from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextkeeper import entities

FIRST_NAMES = ("Ann", "Rose", "Tom", "Ida", "Ben", "Eve", "Sam", "Ray")
SURNAMES = ("Lee", "Okoro", "Marsh", "Novak", "Quinn", "Patel")
FILLERS = (" rang ", " asked about ", ", then ", "'s visit with ")

IN_ORDER = "did not list each mention's ids, in order", "There is one set for every time that a name is said."
WHOLE_WORDS = "found a name inside another word", "Tom is not in 'tomorrow'. Compare words, not characters."
SPELLING = "missed another spelling of a name", "Put the names through name_words, as well as the text."
SHARED = "did not give everyone who shares a name", "A guess files one person's facts under another's id."
LONGEST = "did not take the longest name", "The longest name is the most exact, and it uses up its words."


def case(text: str, aliases: dict[str, list[str]], owners: list[str], fault: tuple[str, str]) -> Case:
    return {"text": text, "aliases": aliases, "_owners": owners, "_fault": fault}


def distinct_names(rng: Random) -> Iterator[Case]:
    yield case("Peggy rang.", {"P1": ["Margaret", "Peggy"]}, ["P1"], IN_ORDER)
    yield case("Tom, Ann, Tom", {"P1": ["Ann"], "P2": ["Tom"]}, ["P2", "P1", "P2"], IN_ORDER)
    yield case("Come tomorrow.", {"P1": ["Tom"]}, [], WHOLE_WORDS)
    yield case("TOMAS rang.", {"P1": ["Tomás"]}, ["P1"], SPELLING)
    yield case("Mrs. Lee's flat", {"P1": ["Mrs Lee"]}, ["P1"], SPELLING)
    yield case("", {"P1": ["Ann"]}, [], IN_ORDER)
    yield case("Ann rang.", {}, [], IN_ORDER)
    for size in (2, 2, 3, 3, 4, 5):
        names = zip(rng.sample(FIRST_NAMES, size), rng.sample(SURNAMES, size), strict=False)
        aliases = {f"P{n}": [first, f"Dr {last}"] for n, (first, last) in enumerate(names, 1)}
        owners = rng.choices(list(aliases), k=size + 1)
        text = "".join(rng.choice(aliases[owner]) + rng.choice(FILLERS) for owner in owners)
        yield case(text + "us", aliases, owners, IN_ORDER)


def overlapping_names(rng: Random) -> Iterator[Case]:
    yield case("Ann rang.", {"P1": ["Ann"], "P2": ["Ann"]}, ["P1 P2"], SHARED)
    yield case("Ann Lee rang.", {"P1": ["Ann", "Ann Lee"], "P2": ["Ann"]}, ["P1"], LONGEST)
    yield case("Ann Lee rang.", {"P1": ["Ann Lee"], "P2": ["Lee"]}, ["P1"], LONGEST)
    yield case("Zoe rang.", {"P1": ["Zoë"], "P2": ["zoe"]}, ["P1 P2"], SHARED)
    yield case("Ann Lee Marsh", {"P1": ["Lee Marsh"], "P2": ["Ann Lee"]}, ["P2"], LONGEST)
    yield case("Ana da Silva Reis", {"P1": ["Ana", "Reis"], "P2": ["Ana da Silva Reis"]}, ["P2"], LONGEST)
    for size in (2, 2, 3, 3, 4, 5):
        first, (last, other) = rng.choice(FIRST_NAMES), rng.sample(SURNAMES, 2)
        aliases = {"P1": [first, f"{first} {last}"], "P2": [f"{first} {other}", first], "P3": [last]}
        owners = {first: "P1 P2", f"{first} {last}": "P1", f"{first} {other}": "P2", last: "P3"}
        said = rng.choices(list(owners), k=size)
        yield case(" and ".join(said), aliases, [owners[name] for name in said], LONGEST)


def links(
    link_entities: Answer,
    text: str,
    aliases: dict[str, list[str]],
    _owners: list[str],
    _fault: tuple[str, str],
) -> None:
    def shown(mentions: list[set[str]]) -> str:
        return "[" + ", ".join("{" + ", ".join(map(repr, sorted(ids))) + "}" for ids in mentions) + "]"

    expected, got = [set(ids.split()) for ids in _owners], link_entities(text, aliases)
    if got != expected:
        raise Mistake(_fault[0], f"Expected {shown(expected)}, got {shown(got)}.", concept=_fault[1])


EXERCISE = Exercise(
    "link_entities",
    returns=list[set[str]],
    parts=(
        Part("finds", "finds people by any of their names", distinct_names, links),
        Part("shared", "takes the longest name, and never guesses", overlapping_names, links),
    ),
    hints=(
        "You are given the names of each id. Which way round would you like that table to be?",
        "Build a dict from a name, as a tuple of its words, to a set of ids. Then walk along the words of "
        "the text with an index, because a match may move you on by several words.",
        "At index i, try tuple(words[i : i + n]) for n from the longest name's length down to 1. On a match, "
        "append its ids and move i past it. If nothing matches, move on by one word.",
    ),
    why="Names and text go through the same function, so spelling cannot part them. The table maps a name "
    "to a set, so a second owner joins the first instead of overwriting them.",
    library=(entities.link_entities,),
)
