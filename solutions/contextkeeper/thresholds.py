"""Choose when to start pruning from how much your own turns add, instead of from a rule of thumb."""

import math
from collections.abc import Callable

from contextlab.messages import Message, exchanges, user


def turn_sizes(messages: list[Message], count: Callable[[list[Message]], int]) -> list[int]:
    """How many tokens each turn adds: its question, any tool calls and results, and its reply.

    `count(messages)` gives the size of a request that holds them. Whatever it adds to every request cancels.
    """
    closing = [user(".")]  # a request must end with the user
    fixed_tokens = count(closing)
    return [count(turn + closing) - fixed_tokens for turn in exchanges(messages)]


def safe_threshold(turn_tokens: list[int], limit_tokens: int, scale: float, allowed: int) -> int:
    """Return the highest threshold, in whole percent, at which at most `allowed` of these turns overflow.

    The request is checked only between turns, and only by an estimate. So a turn may begin with a request
    *estimated* at the threshold's share of limit_tokens, whose real size is `scale` times that.
    Turn i then adds turn_tokens[i] real tokens, and overflows if the real total is over limit_tokens.
    Assume scale >= 1 and 0 <= allowed < len(turn_tokens). If no threshold is low enough, return 0.
    Do not modify turn_tokens.
    Example: turns of [120, 255, 40] in a limit of 1,000 give 74 with scale=1 and allowed=0.
    """
    ### BEGIN SOLUTION
    largest_that_must_fit = sorted(turn_tokens, reverse=True)[allowed]
    room_tokens = limit_tokens - largest_that_must_fit
    return max(0, math.floor(100 * room_tokens / (scale * limit_tokens)))
    ### END SOLUTION
