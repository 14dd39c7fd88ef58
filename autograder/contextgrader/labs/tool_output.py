"""For the checks of labs 13 and 14: read a tool's output as the simulated agent does."""

import re
from collections.abc import Callable

from contextgrader.describe import brief
from contextgrader.exercise import Mistake
from contextgrader.labs.histories import count_words
from contextlab.agents.reading import Call, View
from contextlab.agents.tools import tool_definition


def calls_in(text: str, tool: Callable[..., object]) -> list[Call]:
    """The calls of `tool` that the agent would find written out in `text`."""
    return list(View({"tools": [tool_definition(tool)], "messages": []}).suggestions(text, "..."))


def numbers_in(text: str) -> set[int]:
    """The whole numbers that stand alone in `text`, outside any call that it suggests."""
    prose = re.sub(r"\w\([^()]*\)", " ", text).replace(",", "")
    return {int(digits) for digits in re.findall(r"\b\d+\b", prose)}


def ending(text: str) -> str:
    return f"Its last line is {text.strip().rpartition(chr(10))[2][-160:]!r}."


def require_within(text: str, budget_tokens: int) -> None:
    if count_words(text) > budget_tokens:
        detail = f"It returned {count_words(text)} tokens (here, a word is one token): {brief(text)}"
        concept = "Count the whole result, including the words that you add."
        raise Mistake("went over the budget", detail, concept=concept)
