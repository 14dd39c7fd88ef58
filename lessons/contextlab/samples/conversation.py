"""Turn a scenario's script into messages, and plant its facts."""

from numbers import Integral
from string import Template
from typing import Any

from contextlab.errors import ContextLabError
from contextlab.facts import Conversation, Fact
from contextlab.messages import (
    Message,
    assistant,
    plain,
    result_ids,
    text_block,
    text_of,
    tool_result,
    tool_use,
    user,
)
from contextlab.samples.dice import Dice
from contextlab.samples.schedule import schedule
from contextlab.samples.script import Episode, Plant, load_script

SCENARIOS = ("coding", "support", "care")
FULL_DAY_EXCHANGES = 40
MAX_EXCHANGES = 20_000


class SampleError(ContextLabError, ValueError):
    """The sample conversation that was asked for cannot be made."""


def sample(
    name: str = "coding", *, seed: int = 0, exchanges: int = FULL_DAY_EXCHANGES, tools: bool = True
) -> Conversation:
    """An invented working session, with facts planted in it. The same arguments give the same result.

    From 40 exchanges up it has 12 facts; a shorter one is the beginning of the same day. Beyond 48, the day
    is played again with new names and numbers, and the 12 facts are spread over all the days.
    With tools=False the tool calls and results are left out, and so are the facts that only they state.
    """
    _check(name, exchanges)
    script, dice = load_script(name), Dice(f"{name} {seed}")
    cast = dice.slots(script.cast)
    scenes = schedule(script, max(exchanges, FULL_DAY_EXCHANGES), dice)
    days = [cast | dice.slots(script.daily) for _ in range(scenes[-1][0] + 1)]
    system = _fill(script.system, cast)

    # A draft with the facts left blank shows which values would not be unique.
    drafts = [_play(episode, days[day] | {"value": ""}, dice) for day, episode in scenes]
    background = "\n".join([system, *map(text_of, drafts)]).lower()
    values: list[str] = []

    messages: list[Message] = []
    facts: list[Fact] = []
    for (day, episode), exchange in zip(scenes[:exchanges], drafts, strict=False):
        if episode.fact:
            value = _unused_value(episode.fact, background, values, dice)
            values.append(value.lower())
            exchange = _play(episode, days[day] | {"value": value}, dice)
        if not tools:
            exchange = [exchange[0], exchange[-1]]
        if episode.fact:
            label, question = _fill([episode.fact.label, episode.fact.question], days[day])
            facts += [
                Fact(label, value, question, index, "tool" if result_ids(message) else message["role"])
                for index, message in enumerate(exchange, start=len(messages))
                if value in text_of([message])
            ]
        messages += exchange
    return Conversation(script.title, system, plain(script.tools) if tools else [], messages, facts)


def _check(name: str, exchanges: int) -> None:
    if name not in SCENARIOS:
        raise SampleError(f"There is no sample called {name!r}; choose from {', '.join(SCENARIOS)}.")
    if not isinstance(exchanges, Integral) or not 1 <= exchanges <= MAX_EXCHANGES:
        raise SampleError(f"exchanges is {exchanges!r}; give a whole number from 1 to {MAX_EXCHANGES:,}.")


def _unused_value(plant: Plant, background: str, values: list[str], dice: Dice) -> str:
    for _ in range(100):
        value = dice.draw(plant.values)
        lower = value.lower()
        if lower not in background and not any(lower in other or other in lower for other in values):
            return value
    raise SampleError(f"Every value for {plant.label!r} is already in the conversation; try another seed.")


def _play(episode: Episode, slots: dict[str, str], dice: Dice) -> list[Message]:
    messages = [user(_fill(episode.user, slots))]
    for call in episode.calls:
        if not call.parallel:
            messages += [assistant([text_block(_fill(call.say, slots))] if call.say else []), user([])]
        call_id, result = dice.call_id(), _fill(call.result, slots)
        content = result if isinstance(result, str) else [text_block(part) for part in result]
        messages[-2]["content"].append(tool_use(call_id, call.tool, **_fill(call.input, slots)))
        messages[-1]["content"].append(tool_result(call_id, content, is_error=call.error))
    return [*messages, assistant(_fill(episode.assistant, slots))]


def _fill(written: Any, slots: dict[str, str]) -> Any:
    """A copy of a string, list or dict, with the slots filled in."""
    if isinstance(written, str):
        return Template(written).substitute(slots)
    if isinstance(written, list):
        return [_fill(item, slots) for item in written]
    if isinstance(written, dict):
        return {key: _fill(item, slots) for key, item in written.items()}
    return written
