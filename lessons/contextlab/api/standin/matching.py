"""Finding the sentences that answer a question, by the words they share with it."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from math import log

from contextlab.api.standin.reading import is_question
from contextlab.extractive import words

_ENDING = re.compile(r"(?:['’]s|ies|ied|ing|ed|es|ic|[sey])$")
_ASKING = (
    "tell remind give list find show explain describe repeat recall remember say said mention earlier many"
)


@lru_cache(maxsize=32_768)
def stems(text: str) -> frozenset[str]:
    """Words cut down so that "allergy" meets "allergic", and `order_id` meets "order"."""
    found: set[str] = set()
    for word in words(text):
        pieces = re.split(r"[-_./:@]|(?<=[a-z])(?=[A-Z])", word)
        found.update(
            _stem(piece) for piece in ([word, *pieces] if re.search(r"\d", word) else pieces) if piece
        )
    return frozenset(found)


def best_sentences(question: str, sentences: list[str], most: int = 2) -> tuple[list[str], float]:
    """The best matches, and the share of the question that the first one covers, rare words weighing most."""
    wanted = stems(question) - stems(_ASKING)
    candidates = [
        text for text in dict.fromkeys(reversed(sentences)) if not is_question(text)
    ]  # newest first
    shared = {text: found for text in candidates if (found := wanted & stems(text))}
    if not shared:
        return [], 0.0
    seen_in = Counter(stem for found in shared.values() for stem in found)
    weight = {stem: log(1 + len(candidates) / max(seen_in[stem], 1)) for stem in sorted(wanted)}
    score = {text: sum(weight[stem] for stem in sorted(found)) for text, found in shared.items()}
    ranked = sorted(score, key=lambda text: -score[text])[:most]
    best = score[ranked[0]]
    return [text for text in ranked if score[text] >= 0.7 * best], best / sum(weight.values())


def _stem(word: str) -> str:
    bare = "".join(c for c in unicodedata.normalize("NFD", word.lower()) if not unicodedata.combining(c))
    return (_ENDING.sub("", bare) if len(bare) > 3 else bare)[:6] if bare.isalpha() else bare
