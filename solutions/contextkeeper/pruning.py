"""Pruning: choose what stays, cut where it is safe, shorten a text, and repair an interrupted call."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import groupby

from contextkeeper.errors import ContextOverflowError
from contextlab.messages import (
    CountMessage,
    CountText,
    Message,
    blocks,
    call_ids,
    exchanges,
    plain,
    result_ids,
    text_of,
    tool_result,
    user,
)

Score = Callable[[list[Message]], float]
Step = Callable[[list[Message]], list[Message]]

CUT_MARKER = "\n[... shortened ...]\n"
SHORTEST_RESULT_CHARACTERS = 200 + len(CUT_MARKER)  # any less would say nothing
INTERRUPTED = "The call was interrupted and returned no result."

_COMMITMENT = re.compile(
    r"\b(?:always|never|must|remember|important|decided?|agreed?|deadline|allerg\w+|prefers?|do not|don't)\b",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\d[\d.,:/-]*")


def drop_oldest(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    """Drop whole exchanges from the front, as few as possible, until the rest fits budget_tokens.

    `exchanges(messages)` groups the messages, and `count(message)` gives the tokens of one.
    The newest exchange always stays, even if it alone is over the budget.
    Return a new flat list in the original order. Do not modify messages.
    Example: of exchanges costing 10, 50, 30 and 20 tokens, a budget of 60 keeps the last two.
    """
    kept: list[list[Message]] = []
    for exchange in reversed(exchanges(messages)):
        budget_tokens -= sum(map(count, exchange))
        if kept and budget_tokens < 0:
            break
        kept.append(exchange)
    return [message for exchange in reversed(kept) for message in exchange]


def sliding_window(messages: list[Message], n: int) -> list[Message]:
    """Return the messages of the last n exchanges, or all of them if there are fewer.

    `exchanges(messages)` groups the messages. Assume n >= 0; a window of 0 keeps nothing.
    Return a new flat list in the original order. Do not modify messages.
    Example: for [user, assistant, user, call, result, assistant] and n=1, return the last four.
    """
    ### BEGIN SOLUTION
    groups = exchanges(messages)
    first = max(len(groups) - n, 0)
    return [message for exchange in groups[first:] for message in exchange]
    ### END SOLUTION


def keep_selected(
    messages: list[Message], budget_tokens: int, count: CountMessage, score: Score
) -> list[Message]:
    """Keep the newest exchange, then the highest-scoring others that still fit budget_tokens.

    `exchanges(messages)` groups the messages, `count(message)` gives the tokens of one, and
    `score(exchange)` says how much an exchange matters. The newest always stays and is counted first,
    even if it alone is over the budget. Try the others from the highest score down, the newer first
    on a tie. If one does not fit, skip it and try the next.
    Assume at least one message. Return a new flat list in the original order. Do not modify messages.
    Example: of four exchanges, oldest first, with (tokens, score) of (10, 5), (50, 9), (30, 1) and
    (20, 0), a budget of 40 keeps the first and the last.
    """
    ### BEGIN SOLUTION
    groups = exchanges(messages)
    older = sorted(range(len(groups) - 1), key=lambda i: (score(groups[i]), i), reverse=True)
    chosen = [len(groups) - 1] if groups else []
    left_tokens = budget_tokens - sum(count(message) for i in chosen for message in groups[i])
    for i in older:
        tokens = sum(map(count, groups[i]))
        if tokens <= left_tokens:
            chosen.append(i)
            left_tokens -= tokens
    return [message for i in sorted(chosen) for message in groups[i]]
    ### END SOLUTION


def importance(exchange: list[Message]) -> float:
    """A guess at how much an exchange matters: rules, decisions and figures, above all the person's own.

    The words it looks for are English. Each kind of sign counts three times at most, so that a long
    log full of numbers cannot outrank one short instruction.
    """

    def signs(text: str) -> int:
        return 2 * min(len(_COMMITMENT.findall(text)), 3) + min(len(_FIGURE.findall(text)), 3)

    return signs(text_of(exchange[:1])) + signs(text_of(exchange[1:])) / 5


def safe_cut(messages: list[Message], target: int) -> int:
    """Return the largest i <= target that leaves every tool result in messages[i:] with its call.

    The caller drops messages[:i]. Results directly follow the message that called for them, in one
    message or in several. Assume 0 <= target <= len(messages). Do not modify messages.
    Example: for [user, call(c1), result(c1), assistant], target 2 gives 1 and target 3 gives 3.
    """
    ### BEGIN SOLUTION
    cut = target
    while 0 < cut < len(messages) and result_ids(messages[cut]):
        cut -= 1
    return cut
    ### END SOLUTION


def shorten(
    text: str, budget_tokens: int, count: CountText, marker: Callable[[str], str] = lambda cut: CUT_MARKER
) -> str:
    """Return text if it fits budget_tokens, and otherwise its head, a marker and its tail.

    A log says what ran at its head and how it ended at its tail. Both get as many characters as will fit.
    `marker(cut)` stands for the text that was cut. If not even the marker fits, return "".
    Example: with count=len, the alphabet and a budget of len(CUT_MARKER) + 4
    give "ab" + CUT_MARKER + "yz".
    """
    if count(text) <= budget_tokens:
        return text

    def keeping(characters: int) -> str:
        end = len(text) - characters
        return text[:characters] + marker(text[characters:end]) + text[end:]

    kept = largest(lambda characters: count(keeping(characters)) <= budget_tokens, len(text) // 2)
    return "" if kept is None else keeping(kept)


def largest(fits: Callable[[int], bool], most: int) -> int | None:
    """The largest size from 0 to `most` that fits, if any. A text can be huge, so start small."""
    low, high = 0, 256
    while high < most and fits(high):
        low, high = high, 2 * high
    fitting = bisect_right(range(min(high, most) + 1), False, lo=low, key=lambda size: not fits(size))
    return fitting - 1 if fitting else None


def shrink_to_fit(
    messages: list[Message], budget_tokens: int, count: Callable[[list[Message]], int], steps: list[Step]
) -> list[Message]:
    """Apply steps to messages until `count(messages)` is at most budget_tokens, and return the result.

    Each step takes a history and returns a new one, which may or may not be smaller. Use them in order,
    and repeat each while it saves tokens. When it saves none, discard that attempt, go to the next
    step, and never go back. Steps cost money, so stop as soon as the history fits. If no step is left,
    raise ContextOverflowError, with the smallest size reached and the budget in its message.
    Do not modify messages.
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
    inside = [
        block for result in results if isinstance(result.get("content"), list) for block in blocks(result)
    ]
    places = [(block, "content") for block in results if isinstance(block.get("content"), str)]
    places += [(block, "text") for block in inside if block["type"] == "text"]
    if places:
        holder, key = max(places, key=lambda place: len(place[0][place[1]]))
        holder[key] = shorten(holder[key], max(len(holder[key]) // 2, SHORTEST_RESULT_CHARACTERS), len)
    return copies


def answer_interrupted(messages: list[Message]) -> list[Message]:
    """Return the messages with an error result for every tool call that has none.

    Neighbouring messages with one role count as one turn, and a turn's calls are answered in the next
    turn. Directly after an assistant turn with unanswered calls, even the last turn, insert one user
    message that holds `tool_result(call_id, INTERRUPTED, is_error=True)` for each, in the order of
    the calls. Assume that ids are unique, and that any result is already in its right place.
    Change nothing else. Return a new list and do not modify messages.
    Example: [user, call(c1, c2), result(c2)] becomes [user, call(c1, c2), error(c1), result(c2)].
    """
    ### BEGIN SOLUTION
    answered = {call_id for message in messages for call_id in result_ids(message)}
    repaired: list[Message] = []
    for _, group in groupby(messages, key=lambda message: message["role"]):
        turn = list(group)
        repaired += turn
        missing = [call_id for message in turn for call_id in call_ids(message) if call_id not in answered]
        if missing:
            repaired.append(user([tool_result(call_id, INTERRUPTED, is_error=True) for call_id in missing]))
    return repaired
    ### END SOLUTION
