"""A thinking block is signed for the history before it. Change that history, and the block must go."""

from contextlab.messages import Message, blocks

THINKING_TYPES = ("thinking", "redacted_thinking")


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
