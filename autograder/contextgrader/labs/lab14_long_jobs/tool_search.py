"""Searching for tools."""

import functools
from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextlab.agents.tools import tool_definition
from contextlab.material.nursery.jobs import morning_job
from contextlab.messages import Block

MOST_TOOLS = 3
ALSO_IN_DESCRIPTIONS = ("battery", "fuel", "stock")
NEEDS = {  # a query -> the one word that only the right tool has, and that tool
    "the charge of the sensor in a zone": ("charge", "get_battery"),
    "the number of insects for a grower": ("insects", "get_pests"),
    "the soil in the nursery": ("soil", "get_moisture"),
    "the oil for a zone at night": ("oil", "get_fuel"),
    "the software in the nursery": ("software", "get_firmware"),
    "the floor of the nursery in the night": ("floor", "get_area"),
    "the name of the maker of a sensor": ("maker", "get_warranty"),
    "the kilowatts in a zone": ("kilowatts", "get_power"),
    "the radio in a zone": ("radio", "get_signal"),
    "the name of the insurer of a grower": ("insurer", "get_insurance"),
    "the kilometres to a zone": ("kilometres", "get_distance"),
    "the lamps of a grower": ("lamps", "get_daylight"),
}

COMMON_WORDS = Misconception(
    "let common words outweigh a rare one",
    "A word that is in every description says nothing. Weigh a word by how rare it is.",
)
ALWAYS_PICKS = Misconception(
    "picked tools although no word matches",
    "A tool that does not match costs tokens, and invites a wrong call.",
)


@functools.cache
def catalogue() -> list[Block]:
    return [tool_definition(tool) for tool in morning_job().tools if tool.__name__.startswith("get_")]


def case(rng: Random, query: str) -> Case:
    return {"query": query, "_definitions": rng.sample(catalogue(), len(catalogue()))}


def names(rng: Random) -> Iterator[Case]:
    fields = [definition["name"].removeprefix("get_") for definition in rng.sample(catalogue(), 4)]
    for query in (*fields, fields[0].title(), f"get_{fields[1]}", *ALSO_IN_DESCRIPTIONS * 3, "zebra"):
        yield case(rng, query)


def picked_by(pick_tools: Answer, query: str, definitions: list[Block]) -> list[str]:
    picked: list[str] = pick_tools(query, definitions)
    known = {definition["name"] for definition in definitions}
    if not set(picked) <= known or len(set(picked)) < len(picked):
        raise Mistake("did not return names of tools, once each", f"Got {picked}.")
    if len(picked) > MOST_TOOLS:
        concept = "Each tool that is loaded is sent again in every later request."
        raise Mistake("picked more than three tools", f"Got {len(picked)}.", concept=concept)
    return picked


def finds_by_name(pick_tools: Answer, query: str, _definitions: list[Block]) -> None:
    picked, wanted = picked_by(pick_tools, query, _definitions), f"get_{query.lower().removeprefix('get_')}"
    detail = f"Expected {wanted} first, got {picked}."
    if wanted not in {definition["name"] for definition in _definitions}:
        if picked:
            raise ALWAYS_PICKS.seen(f"Got {picked}.")
    elif wanted in picked[1:]:
        raise Mistake("ranked a match in a description above a match in the name", detail)
    elif wanted not in picked:
        in_lower_case = wanted in pick_tools(query.lower(), _definitions)
        raise Mistake(
            "is sensitive to letter case" if in_lower_case else "missed the tool of that name", detail
        )


def needs(rng: Random) -> Iterator[Case]:
    return (case(rng, query) for query in rng.sample(sorted(NEEDS), 10))


def finds_by_need(pick_tools: Answer, query: str, _definitions: list[Block]) -> None:
    picked, (word, wanted) = picked_by(pick_tools, query, _definitions), NEEDS[query]
    if wanted in picked:
        return
    detail = f"Only {wanted} has the word {word!r}. Got {picked}."
    if wanted in pick_tools(word, _definitions):
        raise COMMON_WORDS.seen(detail)
    raise Mistake("did not find a word in a tool's description", detail)


PICK_TOOLS = Exercise(
    "pick_tools",
    returns=list[str],
    parts=(
        Part("names", "finds a tool by its name", names, finds_by_name),
        Part("needs", "finds a tool from a description of the need", needs, finds_by_need),
    ),
    misconceptions=(COMMON_WORDS, ALWAYS_PICKS),
    hints=(
        "In 'the oil for a zone at night', which one word tells you the tool? How could a program know that?",
        "Give each tool a score: a sum over the query's words that it has. A word is worth more when few "
        "tools have it, as in BM25, and more again when it is in the tool's name.",
        "re.findall('[a-z]+', text.lower()) gives words, and splits get_fuel too. Let a word be worth "
        "1 / (the number of tools that have it), and twice that in a name. Sort by score, leave out the "
        "tools that score 0, and keep three.",
    ),
    why="Dividing by the number of tools that have a word makes 'the' worth almost nothing, with no list of "
    "words to ignore. The limit of three keeps one vague query from loading the whole catalogue.",
)
