"""Reading a text as claims, so that two texts can be compared. The word lists are English."""

import re
from dataclasses import dataclass

from contextlab.extractive import STOP_WORDS, statements, words

_NEGATION = re.compile(r"\b(?:no|not|never|none|nobody|nothing|cannot|without|avoids?)\b|n['’]t\b", re.I)
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_CALENDAR = {
    "month": re.compile(rf"\b(?!^May )({_MONTHS})\b"),
    "weekday": re.compile(r"\b((?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)s?\b"),
}
_FIGURE = re.compile(
    rf"(?:(?P<before>[$£€]|\b(?:{_MONTHS}) )|(?<![\w.,:-]))(?P<number>\d+(?:[.,:]\d+)*)(?:st|nd|rd|th)?"
    r"(?: ?(?P<after>%|[^\W\d]+))?"
)
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
_ENDING = re.compile(r"(?<=\w{3})(?:['’]s|ing|ed|es|e|(?<!s)s)$")


@dataclass(frozen=True)
class Claim:
    sentence: str  # as written, with its speaker if the text names one
    topic: frozenset[str]  # the stems of its words, less figures, units, negations and the commonest
    figures: dict[str, set[str]]  # values by unit: {"mg": {"2.5"}, "weekday": {"Monday"}}; "" for no unit
    negated: bool  # does it say "not", "never", "no" or the like?


def claims(text: str) -> list[Claim]:
    """A claim for each sentence of a text or a rendered transcript. A question claims nothing."""
    return [_claim(str(each), each.text) for each in statements(text) if not each.text.endswith(("?", "？"))]


def _claim(sentence: str, text: str) -> Claim:
    figures: dict[str, set[str]] = {}
    for figure in _FIGURE.finditer(text):
        unit = (figure["before"] or figure["after"] or "").strip().lower()
        unit = "" if unit in STOP_WORDS - {"am", "may"} else unit.removesuffix("s") or unit
        figures.setdefault(unit, set()).add(_THOUSANDS.sub("", figure["number"]))
    rest = _FIGURE.sub(" ", text)
    for unit, pattern in _CALENDAR.items():
        if names := pattern.findall(text):
            figures[unit], rest = set(names), pattern.sub(" ", rest)
    topic = frozenset(_ENDING.sub("", word.lower()) for word in words(_NEGATION.sub(" ", rest)))
    return Claim(sentence, topic, figures, bool(_NEGATION.search(text)))
