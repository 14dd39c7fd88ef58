"""A memory: something worth knowing in a later session, with the day on which it was learnt."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime

from contextlab.errors import ContextLabError
from contextlab.extractive import without_accents


class MemoryStoreError(ContextLabError, ValueError):
    """A memory is malformed, or it is not clear whom it is about."""


@dataclass(frozen=True)
class Memory:
    text: str
    when: datetime  # with a time zone
    importance: float = 5  # from 0 (trivia) to 10 (vital)
    entity: str = ""  # the id of whoever or whatever it is about
    topic: str = ""  # a newer memory of the same entity and topic may correct this one
    pinned: bool = False  # always sent, and never rewritten

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise MemoryStoreError(f"a memory needs some text, not {self.text!r}.")
        require_time_zone(self.when)
        if not isinstance(self.importance, int | float) or not 0 <= self.importance <= 10:
            raise MemoryStoreError(f"importance must be a number from 0 to 10, not {self.importance!r}.")

    def __str__(self) -> str:
        """The memory as the model reads it: always one line, and always dated."""
        return f"{self.when.date()}: {' '.join(self.text.split())}"


def require_time_zone(moment: datetime) -> None:
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise MemoryStoreError(f"{moment!r} is not a datetime with a time zone; try datetime.now(UTC).")


def name_words(text: str) -> list[str]:
    """The words of a text, without case, accents or punctuation. A Chinese character or a kana is a word."""
    letters = without_accents(unicodedata.normalize("NFKC", text)).casefold()
    return re.findall(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+", letters)


def figures(text: str) -> set[str]:
    """The numbers in a text, as written: "2.5 mg from 9 July" has "2.5" and "9"."""
    return set(re.findall(r"\d+(?:[.,]\d+)*", text))


def without_names(text: str, names: list[str]) -> str:
    """The text less the words of these names, so that comparing two texts compares what they say."""
    own = {word for name in names for word in name_words(name)}

    def kept(match: re.Match[str]) -> str:
        return "" if own.issuperset(name_words(match[1])) else match[0]

    return re.sub(r"(\w+(?:-\w+)*)(?:['’]s\b)? ?", kept, text)
