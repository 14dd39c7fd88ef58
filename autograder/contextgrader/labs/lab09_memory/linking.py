"""link_entities. Each text is put together from pieces whose owners are known."""

from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import versus
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextkeeper import entities

FIRST_NAMES = ("Ann", "Rose", "Tom", "Ida", "Ben", "Eve", "Sam", "Ray")
SURNAMES = ("Lee", "Okoro", "Marsh", "Novak", "Quinn", "Patel")
FILLERS = (" rang ", " asked about ", ", then ", "'s visit with ")


def case(text: str, aliases: dict[str, list[str]], owners: list[str]) -> Case:
    return {"text": text, "aliases": aliases, "_owners": owners}


def distinct_names(rng: Random) -> Iterator[Case]:
    yield case("Peggy rang.", {"P1": ["Margaret", "Peggy"]}, ["P1"])
    yield case("Tom, Ann, Tom", {"P1": ["Ann"], "P2": ["Tom"]}, ["P2", "P1", "P2"])
    yield case("Come tomorrow.", {"P1": ["Tom"]}, [])
    yield case("TOMAS rang.", {"P1": ["Tomás"]}, ["P1"])
    yield case("Mrs. Lee's flat", {"P1": ["Mrs Lee"]}, ["P1"])
    yield case("", {"P1": ["Ann"]}, [])
    yield case("Ann rang.", {}, [])
    for size in (2, 2, 3, 3, 4, 5):
        names = zip(rng.sample(FIRST_NAMES, size), rng.sample(SURNAMES, size), strict=False)
        aliases = {f"P{n}": [first, f"Dr {last}"] for n, (first, last) in enumerate(names, 1)}
        owners = rng.choices(list(aliases), k=size + 1)
        text = "".join(rng.choice(aliases[owner]) + rng.choice(FILLERS) for owner in owners)
        yield case(text + "us", aliases, owners)


def overlapping_names(rng: Random) -> Iterator[Case]:
    yield case("Ann rang.", {"P1": ["Ann"], "P2": ["Ann"]}, ["P1 P2"])
    yield case("Ann Lee rang.", {"P1": ["Ann", "Ann Lee"], "P2": ["Ann"]}, ["P1"])
    yield case("Ann Lee rang.", {"P1": ["Ann Lee"], "P2": ["Lee"]}, ["P1"])
    yield case("Zoe rang.", {"P1": ["Zoë"], "P2": ["zoe"]}, ["P1 P2"])
    yield case("Ann Lee Marsh", {"P1": ["Lee Marsh"], "P2": ["Ann Lee"]}, ["P2"])
    yield case("Ana da Silva Reis", {"P1": ["Ana", "Reis"], "P2": ["Ana da Silva Reis"]}, ["P2"])
    for size in (2, 2, 3, 3, 4, 5):
        first, (last, other) = rng.choice(FIRST_NAMES), rng.sample(SURNAMES, 2)
        aliases = {"P1": [first, f"{first} {last}"], "P2": [f"{first} {other}", first], "P3": [last]}
        owners = {first: "P1 P2", f"{first} {last}": "P1", f"{first} {other}": "P2", last: "P3"}
        said = rng.choices(list(owners), k=size)
        yield case(" and ".join(said), aliases, [owners[name] for name in said])


def links(
    link_entities: Answer,
    text: str,
    aliases: dict[str, list[str]],
    _owners: list[str],
) -> None:
    expected, got = [set(ids.split()) for ids in _owners], link_entities(text, aliases)
    if len(got) != len(expected):
        fault = "missed a name" if len(got) < len(expected) else "found more names than the text has"
        raise Mistake(fault, versus(expected, got))
    if got != expected:
        raise Mistake("did not give each name's ids, in the order of the text", versus(expected, got))


LINK_ENTITIES = Exercise(
    "link_entities",
    returns=list[set[str]],
    parts=(
        Part("finds", "finds people by any of their names", distinct_names, links),
        Part("shared", "takes the longest name, and never guesses", overlapping_names, links),
    ),
    hints=(
        "You are given the names of each id. Would a table from each name to its ids be easier?",
        "Build a dict from a name, as a tuple of its words, to a set of ids. Then walk along the words of "
        "the text with an index, because a match may move you on by several words.",
        "At index i, try tuple(words[i : i + n]) for n from the longest name's length down to 1. On a match, "
        "append its ids and move i past it. If nothing matches, move on by one word.",
    ),
    why="Names and text go through the same function, so case and accents do not matter. The table maps a "
    "name to a set, so a second owner joins the first instead of overwriting them.",
    library=(entities.link_entities,),
)
