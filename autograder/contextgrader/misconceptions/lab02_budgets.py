"""Usual mistakes in lab 02."""

from functools import partial
from typing import Any

from contextgrader.misconceptions.shared import EXACT_FIT
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.budgets import allocate, fit_request, history_room, safe_threshold
from contextkeeper.errors import ContextOverflowError

Sizes = dict[str, int]
REPLY = "The reply is written into the same window as the request, so it needs room too."
USUAL: Usual = {}

USUAL[history_room] = {
    "Their schemas are sent with every request.": {"leaves out the tools": edit("+ tool_tokens", "")},
    REPLY: {"keeps no room for the reply": edit("+ reply_tokens", "")},
    "It is sent with every request.": {"leaves out the system prompt": edit("count(system)", "0")},
    "The API adds its hidden tool instructions once, and only if there are tools.": {
        "leaves out TOOL_PROMPT_TOKENS": edit("TOOL_PROMPT_TOKENS", "0"),
        "adds TOOL_PROMPT_TOKENS for every tool": edit("TOOL_PROMPT", "len(tools) * TOOL_PROMPT"),
        "charges for tools when there are none": edit(" if tools else 0", ""),
        "adds TOOL_PROMPT_TOKENS when there are no tools": edit("else 0", "else TOOL_PROMPT_TOKENS"),
    },
    'json.dumps([]) is "[]", which has a size. But with no tools, nothing is sent.': {
        "counts the JSON of an empty list of tools": edit("else 0", 'else count("[]")')
    },
    "The brackets and commas of the list are sent too.": {
        "counts each tool by itself, not the whole list": edit(
            "count(json.dumps(tools))", "sum(count(json.dumps(tool)) for tool in tools)"
        )
    },
    "These settings can never work, and the caller needs to be told.": {
        "returns 0 when there is no room, and does not raise": (
            edit("if fixed_tokens >= limit_tokens", "if False")
            | edit("limit_tokens - fixed_tokens", "max(limit_tokens - fixed_tokens, 0)")
        )
    },
}

SCALED_TURNS = edit("- largest", "- scale * largest")
DECIDING_TURN = "sorted(turn_tokens, reverse=True)[allowed]"

USUAL[safe_threshold] = {
    "Only the request was estimated, so only it is multiplied by scale. The turns are real tokens.": {
        "ignores scale": edit("scale * ", ""),
        "multiplies the turns by scale too": SCALED_TURNS,
        "multiplies the turns by scale, not the request": edit("scale * ", "") | SCALED_TURNS,
    },
    "The real request is larger than its estimate, so a larger scale needs a lower threshold.": {
        "applies scale the wrong way round": edit("/ (scale * limit_tokens)", "* scale / limit_tokens")
    },
    "Sort the turns, largest first. The first `allowed` of them may overflow, and the next must fit.": {
        "ignores `allowed`, and makes room for the largest turn": edit("[allowed]", "[0]"),
        "counts `allowed` from the smallest turn, not the largest": edit(", reverse=True", ""),
    },
    "Overflows come from the largest turns, so the average does not help.": {
        "makes room for an average turn": edit(DECIDING_TURN, "sum(turn_tokens) / len(turn_tokens)")
    },
    "Round down. One percent too high can overflow.": {
        "rounds the threshold to the nearest percent": edit("math.floor", "round")
    },
    "If no threshold is low enough, the answer is 0.": {
        "gives a negative threshold when a turn is larger than the limit": edit("max(0, ", "(")
    },
    "Divide by limit_tokens, and multiply by 100.": {
        "returns a number of tokens, not a percentage": edit("100 *", "limit_tokens *")
    },
    "The request is checked between turns, so only one turn has to fit.": {
        "adds up all the turns": edit(DECIDING_TURN, "sum(turn_tokens)")
    },
}


def _shares(limit: int, fixed: Sizes, wanted: Sizes, weights: Sizes, capped: bool = True) -> Sizes:
    room = limit - sum(fixed.values())
    shares = {name: room * weights[name] // sum(weights.values()) for name in wanted}
    return fixed | {name: min(share, wanted[name]) if capped else share for name, share in shares.items()}


def _spills_once(limit: int, fixed: Sizes, wanted: Sizes, weights: Sizes, capped: bool = True) -> Sizes:
    full = {name: n for name, n in _shares(limit, fixed, wanted, weights).items() if n == wanted.get(name)}
    rest = {name: weight for name, weight in weights.items() if name not in full}
    return _shares(limit, fixed | full, {name: wanted[name] for name in rest}, rest, capped)


USUAL[allocate] = {
    "The result names every part, fixed and wanted.": {
        "leaves the fixed parts out of its result": edit("fixed | ", "")
    },
    "Only what the fixed parts leave can be shared.": {
        "shares the whole limit, without paying the fixed parts first": edit("- sum(fixed.values())", "")
    },
    "Twice the weight means twice the tokens.": {
        "shares equally, and ignores the weights": edit("weights[name]", "1")
    },
    "Room that a part cannot fill should go to the others.": {
        "gives a part its whole share, even if it wants less": partial(_shares, capped=False)
    },
    "What one part leaves goes to the others. That may fill another part, which leaves more: repeat.": {
        "does not pass on the room that a part leaves": _shares,
        "passes on unused room only once": _spills_once,
        "passes on unused room once, to parts that may not want it all": partial(_spills_once, capped=False),
    },
}


def _one_at_a_time(build: Any, extras: list[Any], limit: int, count: Any) -> Any:
    for n in range(len(extras), -1, -1):
        if count(request := build(extras[:n])) + request["max_tokens"] <= limit:
            return request
    raise ContextOverflowError("nothing fits")


USUAL[fit_request] = {
    REPLY: {"keeps no room for the reply, max_tokens": edit('int(request["max_tokens"])', "0")},
    EXACT_FIT: {
        "treats an exact fit as too large": edit("<= limit", "< limit") | edit("> limit", ">= limit")
    },
    "The most useful extras come first.": {
        "drops the first extras, not the last": lambda build, extras, *rest: fit_request(
            lambda some: build(some[::-1]), extras[::-1], *rest
        )
    },
    "Use a binary search: one count in the middle rules out half of the choices.": {
        "tries the extras one at a time, which takes too many counts": _one_at_a_time
    },
    "The API would refuse it. Raise ContextOverflowError, which names the cause.": {
        "returns a request that cannot fit, and does not raise": edit("needed_tokens(0)", "0")
    },
}
