"""Caching and thinking: both depend on the earlier part of a request staying exactly as it was."""

from typing import Any

from contextlab.messages import Block, Message, blocks, nested_blocks

MAX_BREAKPOINTS = 4  # in one request: tools, system and messages together
THINKING_TYPES = ("thinking", "redacted_thinking")
UNCACHEABLE_TYPES = THINKING_TYPES  # the API takes no cache_control on these


def place_breakpoint(messages: list[Message], stable: int) -> list[Message]:
    """Return the messages with a cache breakpoint at the end of messages[:stable].

    Those are the messages that the next request will repeat unchanged. Add
    `"cache_control": {"type": "ephemeral"}` to the last of their blocks whose type is not in
    UNCACHEABLE_TYPES; if there is none, add nothing. A string cannot carry the mark, so in that one
    message it becomes a list with a text block, as `blocks(message)` gives it. Change nothing else.
    Assume 0 <= stable <= len(messages). Return a new list and do not modify messages or their blocks.
    Example: for [user("Hi"), assistant("Hello"), user("Bye")] and stable=2, the assistant's content
    becomes [{"type": "text", "text": "Hello", "cache_control": {"type": "ephemeral"}}].
    """
    ### BEGIN SOLUTION
    for index in reversed(range(stable)):
        content = blocks(messages[index])
        for place in reversed(range(len(content))):
            if content[place]["type"] not in UNCACHEABLE_TYPES:
                content[place] = {**content[place], "cache_control": {"type": "ephemeral"}}
                return [*messages[:index], {**messages[index], "content": content}, *messages[index + 1 :]]
    return list(messages)
    ### END SOLUTION


def breakpoints(holders: list[dict[str, Any]]) -> list[Block]:
    """Whatever carries a mark among these tools, blocks or messages, in order and at any depth."""
    inside = (block for holder in holders for block in (*nested_blocks(holder.get("content")), holder))
    return [block for block in inside if block.get("cache_control")]


def strip_thinking(messages: list[Message], before: int | None = None) -> list[Message]:
    """Return the messages with every thinking block removed from messages[:before] (by default, from all).

    A block whose type is in THINKING_TYPES is removed whole, never edited. Leave out a message that
    held nothing else, since the API refuses empty content. All other blocks and messages stay as they
    are, in order. Assume that before is None, or 0 <= before <= len(messages).
    Return a new list and do not modify messages.
    Example: [user, assistant(thinking, text), user, assistant(thinking, call), result] and before=3
    give [user, assistant(text), user, assistant(thinking, call), result].
    """
    ### BEGIN SOLUTION
    older = messages[:before]
    stripped = []
    for message in older:
        kept = [block for block in blocks(message) if block["type"] not in THINKING_TYPES]
        if len(kept) == len(blocks(message)):
            stripped.append(message)
        elif kept:
            stripped.append({**message, "content": kept})
    return stripped + messages[len(older) :]
    ### END SOLUTION


def has_thinking(message: Message) -> bool:
    return any(block["type"] in THINKING_TYPES for block in blocks(message))
