"""Usual mistakes in lab 01."""

import json
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from statistics import fmean, linear_regression

from contextgrader.misconceptions.shared import USE_COUNT
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.tokens import MESSAGE_TOKENS, billed_input, estimate_message, fit_calibration
from contextlab.messages import block_text, blocks

Line = tuple[float, float]
Summary = Callable[[list[float]], float]
USUAL: Usual = {}

NO_HISTORY = edit("+= question_tokens + reply_tokens", "+= 0")
OWN_REPLY = edit("+ question_tokens)", "+ question_tokens + reply_tokens)")

USUAL[billed_input] = {
    "The API remembers nothing. Every earlier question and every earlier reply is sent again.": {
        "bills only the new question, not the earlier turns": NO_HISTORY,
        "bills each turn alone, without the earlier turns": NO_HISTORY | OWN_REPLY,
        "leaves the earlier replies out of the history": edit(" + reply_tokens", ""),
        "leaves the earlier questions out of the history": edit("+= question_tokens +", "+="),
        "sends only the previous turn again, not all of them": edit("+=", "= system_tokens +"),
    },
    "A reply is output when it is written. It becomes input on the next turn.": {
        "bills a reply as input to its own turn": OWN_REPLY
    },
    "Each number is the size of one request.": {
        "adds up the bills, so each number is a running total": lambda *args: [
            *accumulate(billed_input(*args))
        ]
    },
    "Every request holds the system prompt, exactly once.": {
        "leaves out the system prompt": edit("= system_tokens", "= 0"),
        "bills the system prompt on the first turn only": lambda turns, system: (
            billed_input(turns[:1], system) + billed_input(turns, 0)[1:]
        ),
        "adds the system prompt to the history on every turn": lambda turns, system: billed_input(
            [(question + system, reply) for question, reply in turns], 0
        ),
    },
}

USUAL[estimate_message] = {
    USE_COUNT: {"does not use the `count` that it was given": edit("count(", "len(")},
    "The role and the separators around a message are tokens too.": {
        "leaves out MESSAGE_TOKENS": edit("MESSAGE_TOKENS", "0")
    },
    "A message pays it once.": {"adds MESSAGE_TOKENS twice": edit("MESSAGE_TOKENS", "2 * MESSAGE_TOKENS")},
    "A message pays it once, however many blocks it has.": {
        "adds MESSAGE_TOKENS for every block": edit("MESSAGE_TOKENS", "len(blocks(message)) * MESSAGE_TOKENS")
    },
    "A tool result is a block, not a message. Price the blocks inside it, with no second MESSAGE_TOKENS.": {
        "adds MESSAGE_TOKENS again inside a tool result": edit(
            "blocks(block)))", "blocks(block))) + MESSAGE_TOKENS"
        )
    },
    "Everything that is sent is paid for. In an agent, most of it is not plain text.": {
        "counts tool calls and results as free": edit(
            "blocks(message)", '[block for block in blocks(message) if "tool" not in block["type"]]'
        )
    },
    "A call and a result each cost TOOL_BLOCK_TOKENS, for the text that the API adds around them.": {
        "leaves out TOOL_BLOCK_TOKENS": edit("TOOL_BLOCK_TOKENS", "0")
    },
    "A call costs TOOL_BLOCK_TOKENS, plus its name, plus its arguments.": {
        "leaves out the tool's name": edit('count(block["name"])', "0"),
        "leaves out a call's arguments": edit("count(block_text(block))", "0"),
    },
    "Price the blocks inside a result one by one. They may include images.": {
        "prices a tool result as one joined text": edit(
            "sum(map(cost, blocks(block)))", "count(block_text(block))"
        )
    },
    "Hidden thinking has no text, but it is billed. Its signature shows its size.": {
        "ignores the signature of a thinking block": edit('block.get("signature", "")', '""')
    },
    "Thinking costs the larger of the two, not their sum.": {
        "adds a thinking block's text and its signature": edit(
            'max(count(block["thinking"]),', '(count(block["thinking"]) +'
        )
    },
    "An image costs by its pixels. Use count_image.": {
        "prices an image by the length of its data": edit("count_image(block)", "count(json.dumps(block))")
    },
    "Without it, json.dumps writes à as six characters.": {
        "leaves out ensure_ascii=False": edit(", ensure_ascii=False", "")
    },
    "The API adds new types of block, and bills them all.": {
        "counts an unknown type of block as free": edit("count(json.dumps(block, ensure_ascii=False))", "0")
    },
    "Each type of block has its own rule. Go through blocks(message), and look at each type.": {
        "counts the content as one string, not block by block": lambda message, count, _: (
            MESSAGE_TOKENS + count(str(message["content"]))
        ),
        "counts the content as JSON, not block by block": lambda message, count, _: (
            MESSAGE_TOKENS + count(c if isinstance(c := message["content"], str) else json.dumps(c))
        ),
        "counts only the words of each block, whatever its type": lambda message, count, _: (
            MESSAGE_TOKENS + sum(count(block_text(block)) for block in blocks(message))
        ),
    },
    "Plain json.dumps writes ã as six characters.": {
        "counts a call's arguments with json.dumps, not block_text": edit(
            "block_text(block)", 'json.dumps(block["input"])'
        )
    },
}


def _lifted(estimates: list[int], counts: list[int], lift: Summary) -> Line:
    scale, overhead = linear_regression(estimates, counts)
    gaps = [count - scale * x - overhead for x, count in zip(estimates, counts, strict=True)]
    return scale, overhead + lift(gaps)


def _through(estimates: list[int], counts: list[int], a: int, b: int) -> Line:
    scale = (counts[b] - counts[a]) / (estimates[b] - estimates[a])
    return scale, counts[a] - scale * estimates[a]


def _by_ratio(estimates: list[int], counts: list[int], pick: Summary) -> Line:
    return pick([count / x for x, count in zip(estimates, counts, strict=True)]), 0


USUAL[fit_calibration] = {
    "A line through the middle of the samples is too low for about half of them.": {
        "returns the least-squares line without lifting it": partial(_lifted, lift=lambda _: 0)
    },
    "A safe line passes on or above every sample. Lift it by the largest count - prediction.": {
        "takes prediction - count for the gap, which has the wrong sign": partial(
            _lifted, lift=lambda gaps: -min(gaps)
        ),
        "moves the line by the smallest gap, not the largest": partial(_lifted, lift=min),
        "lifts the line by the average gap, not the largest": partial(
            _lifted, lift=lambda gaps: fmean(map(abs, gaps))
        ),
    },
    "Two samples may be unusual. Take the slope from all of them, then lift the line.": {
        "draws its line through the first and the last sample only": partial(_through, a=0, b=-1),
        "draws its line through the first two samples only": partial(_through, a=0, b=1),
        "draws its line through the smallest and the largest sample only": lambda estimates, counts: _through(
            estimates, counts, estimates.index(min(estimates)), estimates.index(max(estimates))
        ),
    },
    "One part of a count grows with the text. Another part is the same for every request.": {
        "uses the largest ratio as the scale, with no overhead": partial(_by_ratio, pick=max),
        "uses the average ratio as the scale, with no overhead": partial(_by_ratio, pick=fmean),
        "uses the ratio of the totals as the scale, with no overhead": lambda estimates, counts: (
            sum(counts) / sum(estimates),
            0,
        ),
    },
}
