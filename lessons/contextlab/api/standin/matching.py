"""Finding the sentences that answer a question, by the words they share with it."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from math import fsum, log

from contextlab.extractive import Statement, stem, without_accents, words

_ROOT_LETTERS = 6  # the stemmer leaves "allergi" and "allerg" apart
_NEARBY = 0.6
_REFERS_BACK = re.compile(r"(?:It|Its|He|His|She|Her|They|Their)\b")
_ASKING = "tell remind give list find show explain describe repeat recall say said mention earlier many long"


@lru_cache(maxsize=32_768)
def stems(text: str) -> frozenset[str]:
    """Words cut down so that "allergy" meets "allergic", and `order_id` meets "order"."""
    found: set[str] = set()
    for word in words(text):
        pieces = re.split(r"[-_./:@]|(?<=[a-z])(?=[A-Z])", word)
        found.update(
            _root(piece) for piece in ([word, *pieces] if re.search(r"\d", word) else pieces) if piece
        )
    return frozenset(found)


def best_sentences(question: str, said: list[Statement]) -> tuple[list[str], float]:
    """The best match or two, and the share of the question that the best covers, rare words weighing most.

    A word counts for less when it stands in a nearby sentence of the same speaker, which is quoted too.
    """
    wanted = stems(question.replace("you remember", "")) - stems(_ASKING)
    shared = {place: found for place, one in enumerate(said) if (found := wanted & stems(one.text))}
    if not shared:
        return [], 0.0
    seen_in = Counter(root for found in {said[p].text: shared[p] for p in shared}.values() for root in found)
    weight = {root: log(1 + len(said) / max(seen_in[root], 1)) ** 2 for root in wanted}

    def adding(place: int) -> list[int]:
        return [near for near in _nearby(place, said) if near in shared and shared[near] - shared[place]]

    def score(place: int) -> float:
        near = frozenset[str]().union(*(shared[other] for other in adding(place))) - shared[place]
        return fsum(weight[root] for root in shared[place]) + _NEARBY * fsum(weight[root] for root in near)

    ranked = sorted(shared, key=lambda place: (-score(place), -place))  # of equals, the newest
    best = [place for place in ranked[:2] if score(place) >= 0.8 * score(ranked[0])]
    quoted = {other for place in best for other in (place, *adding(place))}
    quoted |= {p + 1 for p in quoted if p + 1 in _nearby(p, said) and _REFERS_BACK.match(said[p + 1].text)}
    share = score(ranked[0]) / fsum(weight.values())
    return list(dict.fromkeys(said[place].text for place in sorted(quoted))), share


def _nearby(place: int, said: list[Statement]) -> Iterator[int]:
    for step in (-1, 1):
        for near in (place + step, place + 2 * step):
            if not 0 <= near < len(said) or said[near].label != said[place].label:
                break
            yield near


def _root(word: str) -> str:
    bare = without_accents(word.lower()).replace("’", "'").removesuffix("'s")
    return stem(bare)[:_ROOT_LETTERS] if bare.isalpha() else bare
