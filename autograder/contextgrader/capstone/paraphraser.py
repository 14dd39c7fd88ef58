"""A SIMULATED summariser that drifts by rule. It shows what drift looks like, not how often Claude drifts."""

import re

from contextlab.extractive import sentences
from contextlab.material.boatyard import FIGURE
from contextlab.messages import Message, text_of

SUMMARY_LINES = 34
BULLET = "- "


def paraphrase(messages: list[Message]) -> str:
    """List the newest sentences that hold a figure. A line of its own earlier summary is reworded.

    So "£1,347" is copied the first time, becomes "about £1,300" the second, and "£1,300" the third.
    """
    said = sentences(text_of(message for message in messages if message["role"] == "user"))
    lines = [
        FIGURE.sub(_reworded, sentence) if sentence.startswith(BULLET) else BULLET + sentence
        for sentence in said
        if FIGURE.search(sentence)
    ]
    return "\n".join(lines[-SUMMARY_LINES:]) or "Nothing to note."


def _reworded(figure: re.Match[str]) -> str:
    number = int(figure[2].replace(",", ""))
    rounded = round(number, -2 if number >= 1_000 else -1)
    return f"{'about ' * (rounded != number)}{figure[1]}{rounded:,}"
