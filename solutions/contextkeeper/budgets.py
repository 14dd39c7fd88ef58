"""The history gets whatever the fixed parts of a request leave over."""

import json
from typing import Any

from contextkeeper.errors import BudgetError
from contextlab.messages import CountText

TOOL_PROMPT_TOKENS = 500  # the API's own instructions on tool use: 290 to 500 tokens, by model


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
