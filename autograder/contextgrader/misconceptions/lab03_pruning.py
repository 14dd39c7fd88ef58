"""Usual mistakes in lab 03."""

from typing import Any

from contextgrader.misconceptions.shared import EXACT_FIT, KEEP_GOING, MINUS_ZERO, NEGATIVE_INDEX
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.pruning import keep_selected, sliding_window
from contextlab.messages import exchanges, user

EXCHANGES = "An exchange may have one message, or two, or many if it uses tools. Group with exchanges()."
USUAL: Usual = {}


def prune(self: Any) -> None:
    groups = exchanges(self.messages)
    if old := [message for group in groups[: len(groups) // 2] for message in group]:
        self.summary = self.summarize([user(self.summary), *old] if self.summary else old)
        self.messages = self.messages[len(old) :]


USUAL[prune] = {
    EXCHANGES: {
        "halves the list of messages, not the list of exchanges": edit(
            "exchanges(self.messages)", "[[message] for message in self.messages]"
        )
    }
}

USUAL[sliding_window] = {
    EXCHANGES: {
        "keeps the last n messages, not the last n exchanges": lambda messages, n: messages[-n:] if n else [],
        "assumes that every exchange has two messages": lambda messages, n: messages[-2 * n :] if n else [],
    },
    "The newest exchanges are at the end of the list.": {
        "keeps the first n exchanges, not the last": edit("[first:]", "[:n]")
    },
    MINUS_ZERO: {"keeps everything when n is 0": edit("[first:]", "[-n:]")},
    NEGATIVE_INDEX: {
        "starts at a negative index when n is larger than the history": edit(
            "[first:]", "[len(groups) - n :]"
        )
    },
}

USUAL[keep_selected] = {
    KEEP_GOING: {
        "stops at the first exchange that does not fit": edit(
            "if tokens <=", "if tokens > left_tokens: break\n        if tokens <="
        )
    },
    "On a tie the newer goes first. Sort by (score, index).": {
        "prefers the older exchange on a tie": edit(", i)", ", -i)")
    },
    "Start with the highest score.": {"tries the lowest score first": edit(", reverse=True", "")},
    "Only the newest exchange always stays.": {
        "keeps the newest exchanges, and ignores the scores": edit("score(groups[i])", "0")
    },
    "The contract ranks by the score alone.": {
        "ranks by score for each token": edit(
            "score(groups[i])", "score(groups[i]) / sum(map(count, groups[i]))"
        )
    },
    "Choose by score, then put them back in the order of the conversation.": {
        "returns the exchanges in the order of their scores": edit(
            "sorted(chosen)", "chosen[1:] + chosen[:1]"
        ),
        "returns the exchanges in the order in which it chose them": edit("sorted(chosen)", "chosen"),
    },
    "It always stays, so its cost comes off the budget first.": {
        "does not count the newest exchange in the budget": edit("count(message)", "0")
    },
    EXACT_FIT: {"treats an exact fit as too large": edit("<=", "<")},
    "`in` and `.index` compare contents, and people repeat themselves. Keep track of indexes.": {
        "confuses two exchanges that have the same words": edit(
            "in sorted(chosen)", "in range(len(groups)) if groups[i] in [groups[j] for j in chosen]"
        )
    },
}
