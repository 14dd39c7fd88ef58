"""Search: BM25 over keywords, cosines over vectors, and a hybrid of the two."""

from __future__ import annotations

import base64
import math
import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from contextkeeper.errors import EmbeddingError
from contextlab.extractive import MARKS, STOP_WORDS, stem, without_accents, words

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Scores = NDArray[np.float64]
    Positions = NDArray[np.intp]

Embed = Callable[[list[str]], Any]  # texts -> one vector a text, as lists or as an array

SATURATION = 1.2  # BM25's k1: how soon a repeated word stops adding to the score
LENGTH_PENALTY = 0.5  # BM25's b: how much a long text is marked down for matching more by chance
PREFIX_LETTERS = 5
MAX_QUERY_TERMS = 200  # of a longer query, the rarest are used
EMBED_BATCH = 256

_PART = re.compile(rf"(?:[^\W_]|[{MARKS}]){{2,}}|\d")
_HAN = re.compile("[\u3400-\u9fff]")
_COMMON_HAN = frozenset("的了是我你他她它们在有和就不也都吗呢什么这那个一")
# "When did you buy it?" is answered by "I bought it", and no rule about endings joins those two.
_IRREGULAR = """
    ate:eat became:become began:begin bought:buy broke:break broken:break brought:bring built:build came:come
    caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw driven:drive
    drove:drive eaten:eat fell:fall felt:feel flew:fly forgot:forget found:find gave:give given:give gone:go
    grew:grow grown:grow heard:hear held:hold kept:keep knew:know left:leave lent:lend lost:lose made:make
    meant:mean met:meet paid:pay ran:run rang:ring rode:ride said:say sang:sing sat:sit saw:see seen:see
    sent:send shot:shoot slept:sleep sold:sell spent:spend spoke:speak stole:steal swam:swim taken:take
    taught:teach thought:think threw:throw told:tell took:take went:go woke:wake won:win wore:wear
    written:write wrote:write
"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())


def terms(text: str) -> list[str]:
    """What a text is found by. Case, accents and endings do not matter, and nothing is search syntax."""
    return [term for word in words(unicodedata.normalize("NFKC", text)) for term in _forms(word.casefold())]


@lru_cache(maxsize=20_000)
def _forms(word: str) -> tuple[str, ...]:
    if _HAN.search(word):  # `words` gives pairs of characters, but one character can be a word too
        if _COMMON_HAN.issuperset(word):
            return ()
        return (word, *(letter for letter in _HAN.findall(word) if letter not in _COMMON_HAN))
    word = without_accents(word)
    parts = _PART.findall(word)
    forms = [] if parts == [word] else [word]  # "inc-4471" is found whole, and by either half
    for part in parts:
        if any(map(str.isdigit, part)) or len(part) > 40:
            forms.append(part)
        elif part not in STOP_WORDS:
            # The stemmer knows only English. A shared beginning also joins "alergia" and "alérgica".
            root = stem(_BASE_FORMS.get(part, part))
            forms += [root, root[:PREFIX_LETTERS] + "*"]
    return tuple(forms)


class KeywordIndex:
    """BM25 over a growing list of texts: a match counts for more when the word is rare and the text short.

    >>> KeywordIndex(["The invoice is late.", "She is allergic to peanuts."]).search("peanut allergy")
    [1]
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        # For each term, four bytes for each text that holds it: how many times (one), and its position.
        self._postings: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.lengths = array("i")  # in terms
        self._total_length = 0
        for text in texts:
            self.add(text)

    def __len__(self) -> int:
        return len(self.lengths)

    def add(self, text: str) -> int:
        """Index one more text, at the next position. Returns how many of its terms no earlier text has."""
        found, position, known = Counter(terms(text)), len(self), len(self._postings)
        for term, times in found.items():
            self._postings[term] += (position << 8 | min(times, 255)).to_bytes(4, "little")
        self.lengths.append(found.total())
        self._total_length += found.total()
        return len(self._postings) - known

    def weight(self, terms: Iterable[str]) -> float:
        """The sum of their rarities. `fsum` gives the same for a set in any order, so ties stay ties."""
        return math.fsum(map(self.rarity, terms))

    def rarity(self, term: str) -> float:
        """Inverse document frequency: near 0 for a term in every text, and highest for one in none."""
        holders = len(self._postings.get(term, ())) // 4
        return math.log(1 + (len(self) - holders + 0.5) / (holders + 0.5))

    def matches(self, query: str, most_terms: int = MAX_QUERY_TERMS) -> tuple[Positions, Positions, Scores]:
        """A row for each term of the query in each text: the term's number, the text's, and the score."""
        import numpy as np

        known = (term for term in dict.fromkeys(terms(query)) if term in self._postings)
        rarest = sorted(known, key=lambda term: len(self._postings[term]))[:most_terms]
        postings = np.frombuffer(b"".join(self._postings[term] for term in rarest), "<u4").astype(np.intp)
        numbers = np.repeat(np.arange(len(rarest)), [len(self._postings[term]) // 4 for term in rarest])
        positions, times = postings >> 8, postings & 255
        relative_lengths = np.array(self.lengths)[positions] * (len(self) / (self._total_length or 1))
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_lengths)
        rarities = np.array([self.rarity(term) for term in rarest])[numbers]
        return numbers, positions, rarities * (SATURATION + 1) * times / (times + damping)

    def scores(self, query: str, most_terms: int = MAX_QUERY_TERMS) -> Scores:
        """One score for each text, in order; 0 for a text that shares no term with the query."""
        import numpy as np

        _, positions, scores = self.matches(query, most_terms)
        return np.bincount(positions, scores, minlength=len(self)).astype(np.float64)

    def search(self, query: str, n: int = 10) -> list[int]:
        """The positions of the n texts that match best, best first."""
        return best_positions(self.scores(query), n)

    def saved(self) -> dict[str, Any]:
        """The index as JSON can hold it. Reading that is about fifty times quicker than indexing again."""
        return {
            "terms": list(self._postings),
            "ends": pack(array("i", accumulate(map(len, self._postings.values())))),
            "postings": pack(b"".join(self._postings.values())),
            "lengths": pack(self.lengths),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        postings, ends = bytearray(base64.b64decode(saved["postings"])), unpack("i", saved["ends"])
        slices = (postings[a:b] for a, b in pairwise([0, *ends]))
        self._postings.update(zip(saved["terms"], slices, strict=True))
        self.lengths = unpack("i", saved["lengths"])
        self._total_length = sum(self.lengths)


class HybridIndex:
    """Keywords and, given `embed`, vectors too. A text is embedded once, by the first search after it."""

    def __init__(self, texts: Iterable[str] = (), embed: Embed | None = None) -> None:
        self.keywords = KeywordIndex()
        self.vectors = array("f")  # unit vectors, end to end
        self.waiting: list[str] = []  # texts that have no vector yet
        self.embed = embed
        for text in texts:
            self.add(text)

    def __len__(self) -> int:
        return len(self.keywords)

    def add(self, text: str) -> int:
        if self.embed:
            self.waiting.append(text)
        return self.keywords.add(text)

    def cosines(self, query: str) -> Scores:
        """The cosine between the query and each text; all 0 without `embed`."""
        import numpy as np

        if self.embed is None or not len(self):
            return np.zeros(len(self))
        while batch := self.waiting[:EMBED_BATCH]:
            self.vectors.frombytes(unit_vectors(self.embed, batch).astype(np.float32).tobytes())
            del self.waiting[:EMBED_BATCH]
        wanted = unit_vectors(self.embed, [query])[0]
        vectors = np.frombuffer(self.vectors, np.float32).reshape(len(self), -1)
        return np.asarray(vectors @ wanted, dtype=np.float64)

    def scores(self, query: str, keyword_weight: float, min_cosine: float = 0, allowed: Any = True) -> Scores:
        """From 0 (no match) to 1 for each text. A keyword_weight of 0 is vectors alone, 1 keywords alone.

        `allowed` holds a truth value for each text. Those that are not allowed score 0.
        """
        import numpy as np

        def share_of_best(scores: Scores) -> Scores:
            scores = np.maximum(scores, 0) * allowed
            return np.asarray(scores / (scores.max(initial=0) or 1))

        keywords = share_of_best(self.keywords.scores(query))
        if self.embed is None or keyword_weight == 1:
            return keywords
        vectors = share_of_best(self.cosines(query) - min_cosine)
        return keyword_weight * keywords + (1 - keyword_weight) * vectors


def unit_vectors(embed: Embed, texts: list[str]) -> Any:
    """What any embedding function gives for the texts, checked, as an array with rows of length 1."""
    import numpy as np

    vectors = np.asarray(embed(texts), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise EmbeddingError(f"embed must give {len(texts)} vectors of finite numbers; got {vectors.shape}.")
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def pack(numbers: array[Any] | bytes) -> str:
    return base64.b64encode(numbers).decode("ascii")


def unpack(kind: str, text: str) -> array[Any]:
    return array(kind, base64.b64decode(text))


def best_positions(scores: Scores, n: int) -> list[int]:
    """Where the n highest scores above 0 are, highest first. Of two equal scores, the later comes first."""
    import numpy as np

    positions = np.flatnonzero(scores > 0)
    if 0 < n < len(positions):  # sorting only the best is much quicker
        positions = positions[scores[positions] >= np.partition(scores[positions], -n)[-n]]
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
