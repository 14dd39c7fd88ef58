"""The written material of a scenario, read from the TOML files in its folder.

`setting.toml` has the system prompt, the tools and the slots. `morning.toml` and `afternoon.toml` have one
working day's exchanges, in order. In their text, `$name` stands for a slot and `$value` for a planted fact.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

Choices = str | list[str]  # see Dice.draw


@dataclass(frozen=True)
class Call:
    tool: str
    input: dict[str, Any]
    result: str | list[str]  # a list becomes a list of text blocks
    say: str = ""  # the assistant's words before the call
    parallel: bool = False  # made in the same message as the call before it
    error: bool = False


@dataclass(frozen=True)
class Plant:
    label: str
    question: str
    values: Choices


@dataclass(frozen=True, eq=False)
class Episode:
    """One written exchange. No other episode may lean on one that has a fact, or is not of the story."""

    user: str
    assistant: str  # makes sense without the calls, which a text-only conversation leaves out
    calls: tuple[Call, ...] = ()
    fact: Plant | None = None
    # An extra may be left out. An aside may be too, unless it has a fact, and it trades places with others.
    kind: Literal["story", "extra", "aside"] = "story"


@dataclass(frozen=True)
class Script:
    title: str
    system: str
    tools: list[dict[str, Any]]
    cast: dict[str, Choices]  # slots drawn once
    daily: dict[str, Choices]  # slots drawn afresh each day
    episodes: list[Episode]
    next_day: Episode  # opens every day but the first


@cache
def read(path: str) -> dict[str, Any]:
    return tomllib.loads(files("contextlab.samples").joinpath(path).read_text(encoding="utf-8"))


@cache
def load_script(name: str) -> Script:
    setting = read(f"{name}/setting.toml")
    tables = read(f"{name}/morning.toml")["exchange"] + read(f"{name}/afternoon.toml")["exchange"]
    fields: dict[str, Any] = setting | {"next_day": _episode(setting["next_day"])}
    return Script(**fields, episodes=[_episode(table) for table in tables])


def _episode(table: dict[str, Any]) -> Episode:
    calls = tuple(Call(**call) for call in table.get("calls", ()))
    fact = Plant(**table["fact"]) if "fact" in table else None
    fields: dict[str, Any] = table | {"calls": calls, "fact": fact}
    return Episode(**fields)
