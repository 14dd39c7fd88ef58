"""Cache breakpoints for one request: the caller's own, and the manager's. These functions change it."""

from itertools import islice
from typing import Any

from contextkeeper.caching import MAX_BREAKPOINTS, UNCACHEABLE_TYPES, breakpoints
from contextkeeper.manager.window import Window
from contextlab.messages import Block, Message, blocks, result_ids


def keep_newest(messages: list[Message], fixed: list[Block]) -> None:
    """Limits that the caller leaves in a history pile up past the API's cap, so only the newest stay."""
    for block in breakpoints(messages)[::-1][max(MAX_BREAKPOINTS - len(breakpoints(fixed)), 0) :]:
        del block["cache_control"]


def place(request: dict[str, Any], window: Window) -> None:
    """Mark the places that the next requests will repeat, the most useful first."""
    messages, system = request["messages"], request.get("system", [])
    free = (
        MAX_BREAKPOINTS - len(breakpoints(request.get("tools", []) + system)) - ("cache_control" in request)
    )
    given = breakpoints(messages) if window.has_breakpoints else []
    staying = next(filter(_lasts_an_hour, reversed(given)), None) if free > 0 else None
    for block in given:
        if block is not staying:
            del block["cache_control"]
    free -= staying is not None
    if system and free == MAX_BREAKPOINTS:  # the part that pruning never spoils
        _mark_last([{"content": system}])
        free -= 1

    # A mark lets later requests read from the cache all that stands before it. There are three good places:
    #   the end                        for the next step of a tool loop, or for the next turn;
    #   before the newest question     for the next turn, if this one has recalled text, which will be gone;
    #   before the previous question   the last turn cached up to there, and the API looks back only so far.
    questions = [*map(window.sent_position, islice(reversed(window.exchanges.values()), 2))]
    ends = [*questions, 0][:2] if window.summary_tokens else questions  # the summary is a user message too
    if not window.recall.text:
        ends.insert(0, len(messages))
    elif any(map(result_ids, messages[ends[-1] :])):  # after recalled text, the end pays only with tools
        ends.insert(1, len(messages))
    for end in ends[: max(free, 0)]:
        _mark_last(messages[:end])


def order_lifetimes(request: dict[str, Any]) -> None:
    """The API wants marks for an hour before marks for five minutes, so earlier ones last an hour too."""
    marked = breakpoints([*request.get("tools", []), *request.get("system", []), *request["messages"]])
    later_lasts = _lasts_an_hour(request)
    for block in reversed(marked):
        if later_lasts := later_lasts or _lasts_an_hour(block):
            block["cache_control"]["ttl"] = "1h"


def _mark_last(messages: list[Message]) -> None:
    for message in reversed(messages):
        content = blocks(message)
        if markable := [block for block in content if block["type"] not in UNCACHEABLE_TYPES]:
            markable[-1]["cache_control"] = markable[-1].get("cache_control") or {"type": "ephemeral"}
            message["content"] = content
            return


def _lasts_an_hour(holder: Block) -> bool:
    return (holder.get("cache_control") or {}).get("ttl") == "1h"
