"""Choosing a tool call. Each choice uses something up, so a tool loop always ends."""

import re
from typing import Any

from contextlab.api.request import Request, digest
from contextlab.api.standin.arguments import fill
from contextlab.api.standin.matching import stems
from contextlab.api.standin.reading import Reading
from contextlab.messages import Block, block_text

Call = tuple[str, dict[str, Any]]  # a tool's name and its arguments
_REMEMBER = re.compile(
    r"\b(?:remember|memori[sz]e|make a note|note|don't forget)\b(?: that|:|,)? (.+)", re.I | re.S
)
_MEMORY_FILE = re.compile(r"\t(/memories/\S+\.\w+)$", re.M)


def forced_call(request: Request, reading: Reading) -> Call:
    name = request.setting("tool_choice").get("name")
    allowed = [tool for tool in request.tools if tool["name"] == name] or request.tools
    tool = max(allowed, key=lambda tool: _fit(tool, reading.ask))
    if _is_memory(tool):
        return memory_call(request, reading) or (tool["name"], {"command": "view", "path": "/memories"})
    arguments = fill(tool.get("input_schema"), reading.ask, guess=True)
    return tool["name"], arguments if isinstance(arguments, dict) else {}


def fitting_call(request: Request, reading: Reading) -> Call | None:
    """The tool that shares most words with the request, once for each path or identifier it names."""
    fits = {tool["name"]: _fit(tool, reading.ask) for tool in request.tools if "input_schema" in tool}
    for tool in request.tools:
        if fits.get(tool["name"], 0) >= max([2, *fits.values()]):
            made = sum(call["name"] == tool["name"] for call in reading.calls)
            if isinstance(arguments := fill(tool["input_schema"], reading.ask, choice=made), dict):
                return tool["name"], arguments
    return None


def memory_call(request: Request, reading: Reading) -> Call | None:
    """Write down what it is told to remember. For a question, list the notes, then read one at a time."""
    name = next((tool["name"] for tool in request.tools if _is_memory(tool)), None)
    if name is None:
        return None
    made = [call["id"] for call in reading.calls if call["name"] == name]
    if not reading.question:
        told = _REMEMBER.search(reading.ask)
        if made or not told:
            return None
        path = f"/memories/note-{digest(told[1])[:6]}.md"
        return name, {"command": "create", "path": path, "file_text": told[1]}
    listing = "".join(block_text(result) for result in reading.results if result["tool_use_id"] in made[:1])
    paths = ["/memories", *_MEMORY_FILE.findall(listing)]
    return (name, {"command": "view", "path": paths[len(made)]}) if len(made) < len(paths) else None


def _is_memory(tool: Block) -> bool:
    return str(tool.get("type")).startswith("memory_")


def _fit(tool: Block, ask: str) -> int:
    """A word of the tool's name counts twice; one of its description, once."""
    name = stems(tool["name"])
    return len(stems(ask) & name) + len(stems(ask) & (name | stems(tool.get("description", ""))))
