"""Usual mistakes in lab 10."""

from contextgrader.labs.lab10_caching.bills import request_dollars
from contextgrader.labs.lab10_caching.edits import clear_results, tool_names
from contextgrader.misconceptions.shared import MINUS_ZERO, NEGATIVE_INDEX
from contextgrader.misconceptions.tables import Edit, Usual, edit
from contextkeeper.caching import place_breakpoint, strip_thinking
from contextkeeper.costs import cache_reads
from contextlab.messages import Message, result_ids

USUAL: Usual = {}


def _cache_prices(write: str, read: str) -> Edit:
    return edit("CACHE_WRITE_5M, CACHE_READ", f"{write}, {read}")


USUAL[request_dollars] = {
    "The prices are for a million tokens.": {
        "does not divide by a million": edit(" / 1e6", ""),
        "divides by a thousand, not a million": edit("1e6", "1e3"),
    },
    "Cached tokens are not in input_tokens. They have their own fields, and their own prices.": {
        "leaves the cached tokens off the bill": _cache_prices("0", "0"),
        "charges cached tokens at the full price": _cache_prices("1", "1"),
        "subtracts the cached tokens from input_tokens": _cache_prices(
            "CACHE_WRITE_5M - 1", "CACHE_READ - 1"
        ),
    },
    "A write costs more than plain input, and a read much less.": {
        "swaps the prices of cache reads and cache writes": _cache_prices("CACHE_READ", "CACHE_WRITE_5M")
    },
    "CACHE_WRITE_5M and CACHE_READ multiply the input price.": {
        "uses the cache multipliers as prices": _cache_prices(
            "CACHE_WRITE_5M / input_price", "CACHE_READ / input_price"
        )
    },
    "The top-level fields cover only the reply, not a compaction before it.": {
        "ignores the iterations": edit('usage.get("iterations") or ', "")
    },
    "The reply is one of the iterations.": {
        "adds the iterations to the top-level fields, so it bills the reply twice": edit(
            'usage.get("iterations") or [usage]', '[usage, *(usage.get("iterations") or [])]'
        )
    },
}

EVERY_PREFIX = edit("prompt[:1], prompt", "*(prompt[: end + 1] for end in range(len(prompt)))")
NO_RENEWAL = edit("in (hit, ", "in (")
FORGETS = edit("for prefix in", "last_used.clear()\n        for prefix in")

USUAL[cache_reads] = {
    "A prompt stores two prefixes: its first block, and the whole prompt.": {
        "stores every prefix of a prompt": EVERY_PREFIX,
        "does not store the first block by itself": edit("prompt[:1], ", ""),
    },
    "Several stored prefixes can match. The longest is read.": {
        "takes the shortest stored prefix, not the longest": edit("sizes, reverse=True", "sizes - {0}")
    },
    "The cache holds the prefixes of all earlier prompts, until they expire.": {
        "remembers only the previous prompt": FORGETS | NO_RENEWAL
    },
    "A read keeps a prefix alive, as a write does.": {
        "does not restart a prefix's time when it is read": NO_RENEWAL
    },
    "Each use starts its CACHE_SECONDS again.": {
        "keeps a prefix's first time when it is stored or read again": edit(
            ">= minimum_tokens",
            ">= minimum_tokens and now - last_used.get(prefix, -CACHE_SECONDS) >= CACHE_SECONDS",
        )
    },
    "A prefix is gone CACHE_SECONDS after its last use.": {
        "never lets a prefix expire": edit(" and now - last_used[p] < CACHE_SECONDS", "")
    },
    "A prefix under the minimum is not stored, and the API does not say so.": {
        "ignores minimum_tokens": edit("minimum_tokens", "0")
    },
    "Only a prefix that is smaller than minimum_tokens is left out.": {
        "does not store a prefix of exactly minimum_tokens": edit(">= minimum", "> minimum")
    },
    "Read first, then store.": {
        "stores a prompt before it reads, so the prompt reads itself": edit("block in hit", "block in prompt")
    },
    "Shared text is read only if an earlier prompt had a breakpoint at its end.": {
        "counts whatever a prompt shares with the one before it": FORGETS | EVERY_PREFIX
    },
    "The size of a prefix is the sum of tokens[block] over its blocks.": {
        "counts blocks, not tokens": edit("tokens[block]", "1")
    },
}

USUAL[place_breakpoint] = {
    "A prefix with changing text in it is paid for as a write, and never read.": {
        "marks the last message, and ignores `stable`": edit("stable", "len(messages)")
    },
    "The last stable message is messages[stable - 1].": {
        "marks messages[stable], which is one too late": edit("stable", "min(stable + 1, len(messages))")
    },
    "If it holds nothing but thinking, go on to the message before it.": {
        "looks only in the last stable message": edit("range(stable)", "range(stable)[-1:]")
    },
    "With no stable messages, there is nothing to mark. A negative index counts from the end.": {
        "marks messages[-1] when stable is 0": edit("stable", "stable or len(messages)")
    },
}


def _by_message(messages: list[Message], keep: int, exclude: list[str]) -> list[Message]:
    clearable = {call_id for call_id, name in tool_names(messages).items() if name not in exclude}
    groups = [ids for message in messages if (ids := clearable.intersection(result_ids(message)))]
    return clear_results(messages, sum(map(len, groups[::-1][:keep])), exclude)


OLD = "clearable[: max(len(clearable) - keep, 0)]"

USUAL[clear_results] = {
    MINUS_ZERO: {"clears nothing when keep is 0": edit(OLD, "clearable[:-keep]")},
    NEGATIVE_INDEX: {
        "cuts at a negative index when keep is more than the results": edit(
            OLD, "clearable[: len(clearable) - keep]"
        )
    },
    "The newest results are at the end of the history.": {
        "keeps the oldest results, not the newest": edit(OLD, "clearable[keep:]")
    },
    "One message can hold several results.": {"counts messages, not results": _by_message},
    "Leave them out first, then count.": {
        "counts the results of excluded tools towards `keep`": edit(
            OLD, "set(clearable) - set([*tool_names(messages)][::-1][:keep])"
        )
    },
    "A result has only the id of its call. The tool's name is in the call with that id.": {
        "does not find out which tool a result is from": edit("not in exclude", "not in []")
    },
}

USUAL[strip_thinking] = {
    "From `before` on, thinking stays: a tool loop needs it.": {"ignores `before`": edit("before", "None")},
    "0 means no messages, and None means all. Test with `is None`.": {
        "treats before=0 like None": edit("before", "before or None")
    },
    "They stay as they are.": {"drops the messages from `before` on": edit(" + messages[len(older) :]", "")},
    "THINKING_TYPES has two types.": {
        "leaves redacted_thinking blocks": edit("not in THINKING_TYPES", '!= "thinking"')
    },
    "Thinking can be anywhere in a message.": {
        "looks only at a message's first block": edit(
            "THINKING_TYPES", "THINKING_TYPES or block is not blocks(message)[0]"
        )
    },
}
