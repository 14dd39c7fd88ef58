"""Ways to choose what stays. All work on whole exchanges, so none parts a tool call from its result."""

import re
from collections.abc import Callable

from contextlab.messages import CountMessage, Message, exchanges, text_of

Score = Callable[[list[Message]], float]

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
    `score(exchange)` says how much an exchange matters. The newest always stays and is paid for first,
    even if it alone is over the budget. Try the others from the highest score down, the newer first
    on a tie. Skip one that does not fit, and carry on.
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
