"""Budgets: what is left for the history, when to start pruning, and how to share a limit among the parts."""

import json
import math
from collections.abc import Callable
from typing import Any

from contextkeeper.errors import BudgetError, ContextOverflowError
from contextlab.messages import CountText, Message, exchanges, user

TOOL_PROMPT_TOKENS = 500  # the API's own instructions on tool use: 290 to 500 tokens, by model

Request = dict[str, Any]  # the keyword arguments of messages.create

_COUNTED_FIELDS = ("model", "messages", "system", "tools", "tool_choice", "thinking", "output_config")


def history_room(
    limit_tokens: int, system: str, tools: list[dict[str, Any]], reply_tokens: int, count: CountText
) -> int:
    """Return how many tokens are left for messages once the fixed parts of a request are paid for.

    The fixed parts are the reply, `count(system)` and the tools. An empty list of tools is free.
    Otherwise they cost `count(json.dumps(tools))`, plus TOOL_PROMPT_TOKENS once for the hidden
    instructions that the API adds. If less than one token is left, raise BudgetError with a message
    that gives the limit and what the fixed parts need.
    Example: history_room(1000, "Be brief.", [], 200, count=len) is 791.
    """
    ### BEGIN SOLUTION
    system_tokens = count(system)
    tool_tokens = count(json.dumps(tools)) + TOOL_PROMPT_TOKENS if tools else 0
    fixed_tokens = system_tokens + tool_tokens + reply_tokens
    if fixed_tokens >= limit_tokens:
        raise BudgetError(
            f"system ({system_tokens:,}), tools ({tool_tokens:,}) and reply ({reply_tokens:,}) need "
            f"{fixed_tokens:,} tokens but limit_tokens is {limit_tokens:,}; raise the limit or trim them."
        )
    return limit_tokens - fixed_tokens
    ### END SOLUTION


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


def allocate(
    limit_tokens: int, fixed: dict[str, int], wanted: dict[str, int], weights: dict[str, int]
) -> dict[str, int]:
    """Return the tokens given to every part named in `fixed` or `wanted`. The total never passes the limit.

    A fixed part gets exactly its size. If the fixed parts alone are over the limit, raise BudgetError.
    The parts in `wanted` share the rest in proportion to their `weights`, which are all above 0.
    But no part gets more than it wants, and what it leaves is shared by the others in the same way.
    Give whole numbers; each may differ from the exact share by 3 tokens. Do not modify the arguments.
    Example: a limit of 1,000, fixed {"reply": 200}, weights {"history": 1, "documents": 3}.
      If each wants 900, history gets 200 and documents 600.
      If documents wants only 300, it gets that, and history gets 500.
    """
    ### BEGIN SOLUTION
    room_tokens = limit_tokens - sum(fixed.values())
    if room_tokens < 0:
        raise BudgetError(
            f"the fixed parts ({', '.join(fixed)}) need {sum(fixed.values()):,} tokens but limit_tokens is "
            f"{limit_tokens:,}; raise the limit or trim them."
        )
    given = {}
    weight_left = sum(weights[name] for name in wanted)
    # The most easily satisfied go first, so that what they leave is still there for the others.
    for name in sorted(wanted, key=lambda name: wanted[name] / weights[name]):
        given[name] = min(wanted[name], room_tokens * weights[name] // weight_left)
        room_tokens -= given[name]
        weight_left -= weights[name]
    return fixed | {name: given[name] for name in wanted}
    ### END SOLUTION


def count_request(client: Any, request: Request) -> int:
    """The input tokens of exactly this request. `count_tokens` refuses fields such as max_tokens."""
    counted = {name: request[name] for name in _COUNTED_FIELDS if name in request}
    return int(client.messages.count_tokens(**counted).input_tokens)


def fit_request(
    build: Callable[[list[Any]], Request],
    extras: list[Any],
    limit_tokens: int,
    count: Callable[[Request], int],
) -> Request:
    """Return build(extras[:n]) for the largest n whose request fits limit_tokens.

    `extras` are the optional parts of the request, the most useful first. `build(some extras)` makes
    a whole request, and `count(request)` gives its input tokens. Each extra makes it larger, by an amount
    that only counting can tell. A request fits if its input plus its "max_tokens" is at most the limit.
    If it does not fit even with no extras, raise ContextOverflowError.
    Each count is a network call: make just one when everything fits, and at most 12 for 200 extras.
    Do not modify extras.
    Example: if 0, 1, 2 and 3 extras count 50, 80, 95 and 140, and max_tokens is 20, a limit of 120 keeps 2.
    """

    ### BEGIN SOLUTION
    def needed_tokens(n: int) -> int:
        request = build(extras[:n])
        return count(request) + int(request["max_tokens"])

    if needed_tokens(len(extras)) <= limit_tokens:
        return build(extras[:])
    if (least_tokens := needed_tokens(0)) > limit_tokens:
        raise ContextOverflowError(
            f"with every extra left out, the request and its reply need {least_tokens:,} tokens but "
            f"limit_tokens is {limit_tokens:,}; raise the limit, lower max_tokens or shorten the request."
        )
    fits, too_many = 0, len(extras)
    while too_many - fits > 1:
        middle = (fits + too_many) // 2
        if needed_tokens(middle) <= limit_tokens:
            fits = middle
        else:
            too_many = middle
    return build(extras[:fits])
    ### END SOLUTION
