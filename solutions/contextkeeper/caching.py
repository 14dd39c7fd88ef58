"""Prompt caching: tell the API where the part that will be sent again ends."""

from contextlab.messages import Block, Message, blocks

MAX_BREAKPOINTS = 4  # in one request: tools, system and messages together
UNCACHEABLE_TYPES = ("thinking", "redacted_thinking")  # the API takes no cache_control on these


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


def breakpoints(content: list[Block]) -> list[Block]:
    """The blocks that carry a mark, in order, those inside tool results included."""
    found = []
    for block in content:
        found += breakpoints(blocks(block)) if block.get("type") == "tool_result" else []
        found += [block] if block.get("cache_control") else []
    return found
