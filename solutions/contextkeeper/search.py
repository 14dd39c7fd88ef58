"""Keyword search with BM25, and a way to combine its scores with those of a vector search."""

from __future__ import annotations

import math
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from contextlab.extractive import STOP_WORDS, words

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SATURATION = 1.2  # BM25's k1: how soon a repeated word stops adding to the score
LENGTH_PENALTY = 0.5  # BM25's b: how much a long text is marked down for matching more by chance
PREFIX_LETTERS = 5
MAX_QUERY_TERMS = 200  # of a longer query, the rarest are used

_PART = re.compile(r"[^\W_]{2,}|\d")
_HAN = re.compile("[\u3400-\u9fff]")
_COMMON_HAN = frozenset("的了是我你他她它们在有和就不也都吗呢什么这那个一")


def terms(text: str) -> list[str]:
    """What a text is found by. Case, accents and endings do not matter, and nothing is search syntax."""
    return [term for word in words(unicodedata.normalize("NFKC", text)) for term in _forms(word.casefold())]


@lru_cache(maxsize=20_000)
def _forms(word: str) -> tuple[str, ...]:
    from snowballstemmer import stemmer  # type: ignore[import-untyped, unused-ignore]

    if _HAN.search(word):  # `words` gives pairs of characters, but one character can be a word too
        if _COMMON_HAN.issuperset(word):
            return ()
        return (word, *(letter for letter in _HAN.findall(word) if letter not in _COMMON_HAN))
    word = "".join(
        letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter)
    )
    parts = _PART.findall(word)
    forms = [] if parts == [word] else [word]  # "inc-4471" is found whole, and by either half
    for part in parts:
        if not part.isalpha():
            forms.append(part)
        elif part not in STOP_WORDS:
            stem = stemmer("english").stemWord(part)
            # The stemmer knows only English. A shared beginning also joins "alergia" and "alérgica".
            forms += [stem, stem[:PREFIX_LETTERS] + "*"]
    return tuple(forms)


class KeywordIndex:
    """BM25 over a growing list of texts: a match counts for more when the word is rare and the text short.

    >>> KeywordIndex(["The invoice is late.", "She is allergic to peanuts."]).search("peanut allergy")
    [1]
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._postings: dict[str, array[int]] = {}  # term -> position, times, position, times, ...
        self._lengths = array("i")
        for text in texts:
            self.add(text)

    def __len__(self) -> int:
        return len(self._lengths)

    def add(self, text: str) -> None:
        """Index one more text. Its position is the number of texts before it."""
        found = Counter(terms(text))
        for term, times in found.items():
            self._postings.setdefault(term, array("i")).extend((len(self), times))
        self._lengths.append(found.total())

    def scores(self, query: str) -> NDArray[np.float64]:
        """One score for each text, in order; 0 for a text that shares no term with the query."""
        import numpy as np

        scores = np.zeros(len(self))
        matches = [self._postings[term] for term in dict.fromkeys(terms(query)) if term in self._postings]
        if not matches:
            return scores
        lengths = np.array(self._lengths)
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths / lengths.mean())
        for postings in sorted(matches, key=len)[:MAX_QUERY_TERMS]:
            positions, times = np.array(postings).reshape(-1, 2).T
            rarity = math.log(1 + (len(self) - len(positions) + 0.5) / (len(positions) + 0.5))
            scores[positions] += rarity * times * (SATURATION + 1) / (times + damping[positions])
        return scores

    def search(self, query: str, n: int = 10) -> list[int]:
        """The positions of the n texts that match best, best first."""
        return best_positions(self.scores(query), n)


def best_positions(scores: NDArray[np.float64], n: int) -> list[int]:
    """Where the n highest scores above 0 are, highest first. Of two equal scores, the later comes first."""
    import numpy as np

    cutoff = np.partition(scores, -n)[-n] if 0 < n < len(scores) else 0
    positions = np.flatnonzero((scores >= cutoff) & (scores > 0))
    return list(positions[np.argsort(scores[positions], kind="stable")[::-1][:n]].tolist())


def fuse(
    keyword_scores: Sequence[float], vector_scores: Sequence[float], keyword_weight: float = 0.5
) -> list[float]:
    """Combine two scores for each text into one, although the two searches use different scales.

    Each list has one score for each text, in the same order. Both may be empty. Rescale each so that its
    lowest score is 0 and its highest 1. A list whose scores are all equal tells nothing: it becomes zeros.
    Return keyword_weight * keyword + (1 - keyword_weight) * vector for each text.
    Do not modify the lists. Example: fuse([0, 8, 2], [0.75, 0.25, 0.75]) is [0.5, 0.5, 0.625].
    """

    ### BEGIN SOLUTION
    def rescaled(scores: Sequence[float]) -> list[float]:
        low, high = min(scores, default=0), max(scores, default=0)
        return [(score - low) / (high - low) if high > low else 0.0 for score in scores]

    pairs = zip(rescaled(keyword_scores), rescaled(vector_scores), strict=True)
    return [keyword_weight * keyword + (1 - keyword_weight) * vector for keyword, vector in pairs]
    ### END SOLUTION
