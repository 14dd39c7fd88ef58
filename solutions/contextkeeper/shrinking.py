"""Pruning until a history fits, or saying clearly that it cannot."""

from collections.abc import Callable

from contextkeeper.errors import ContextOverflowError
from contextkeeper.shortening import CUT_MARKER, shorten
from contextlab.messages import Message, block_text, blocks, plain

Step = Callable[[list[Message]], list[Message]]

SHORTEST_RESULT_CHARACTERS = 200 + len(CUT_MARKER)  # any less would say nothing


def shrink_to_fit(
    messages: list[Message], budget_tokens: int, count: Callable[[list[Message]], int], steps: list[Step]
) -> list[Message]:
    """Apply steps to messages until `count(messages)` is at most budget_tokens, and return the result.

    Each step takes a history and returns a new one, which may or may not be smaller. They come
    gentlest first: repeat a step for as long as it saves tokens. Once it saves none, throw that
    attempt away and move on to the next step for good. Steps cost money, so call none without need.
    If they run out, raise ContextOverflowError, with the smallest size reached and the budget in its
    message. Do not modify messages.
    Example: from 90 tokens with a budget of 50, if step one gives 70 and then 75, step two starts at 70.
    """
    ### BEGIN SOLUTION
    best, best_tokens = list(messages), count(messages)
    for step in steps:
        while best_tokens > budget_tokens:
            attempt = step(best)
            tokens = count(attempt)
            if tokens >= best_tokens:
                break
            best, best_tokens = attempt, tokens
    if best_tokens > budget_tokens:
        raise ContextOverflowError(
            f"The history cannot be made smaller than {best_tokens:,} tokens, but budget_tokens is "
            f"{budget_tokens:,}; raise the budget or send less at once."
        )
    return best
    ### END SOLUTION


def halve_longest_result(messages: list[Message]) -> list[Message]:
    """A step for `shrink_to_fit`: the longest text in any tool result loses its middle half."""
    copies: list[Message] = plain(messages)
    results = [block for message in copies for block in blocks(message) if block["type"] == "tool_result"]
    holders = [(result, "content") for result in results if isinstance(result.get("content"), str)]
    holders += [
        (block, "text")
        for result in results
        if isinstance(result.get("content"), list)
        for block in blocks(result)
        if block["type"] == "text"
    ]
    if holders:
        holder, key = max(holders, key=lambda pair: len(block_text(pair[0])))
        holder[key] = shorten(holder[key], max(len(holder[key]) // 2, SHORTEST_RESULT_CHARACTERS), len)
    return copies
