"""Which pruned passages are relevant to a turn, best first, and how many of them the turn needs."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from contextkeeper.manager.archive import Archive, Passage
from contextkeeper.manager.cues import is_request
from contextkeeper.search import best_positions, terms
from contextkeeper.summaries import log
from contextlab.extractive import pieces, sentences, words

if TYPE_CHECKING:
    from contextkeeper.search import Scores

MAX_HITS = 300
DIRECT_HITS = 4  # the best matches come first, however little their neighbours match
WEAKEST_SHARE = 0.1  # of the best score
MIN_COSINE = 0.25  # a lower one is no match
KEYWORD_WEIGHT = 0.6  # against the vectors, where there are both
NARROW_BYTES = 160  # what is quoted of a good hit that is too large for the budget
MAX_SENTENCES = 6  # of a long turn, the first and last are read

# The words of a question are often next to its answer, not in it. A match lends its score to the two
# passages before it and the two after, most of all to the reply; and more thinly to the whole topic.
NEIGHBOUR_SHARES = (0.35, 0.3, 1.0, 0.6, 0.35)
REPLY_WEIGHT = 0.2  # more, for the passage after a question
TOPIC_REACH = 10
TOPIC_WEIGHT = 0.6
LIKENESS_WEIGHT = 0.3  # for passages that are like the best ones, even with no word of the question
LIKENESS_TERMS = 100
NEWS_POWER = 0.15  # a passage that brings new words states something, and others repeat it

CORRECTION_REACH = 12  # in exchanges. A later correction must share a rare word with what it corrects
SHORT_CHARACTERS, SHORT_REACH = 48, 5  # "Fifteen, not twelve" has no cue, but is short and comes soon

# How much a turn needs. Each pair is where a share starts to count, and where it counts in full.
FOUND_WITH_CUE = (0.02, 0.15)  # the share of a request's words that one pruned passage has
FOUND_WITHOUT_CUE = (0.3, 0.6)  # the same, for a short turn that may be a request
PRUNED_OVER_SHOWN = (0.2, 1)  # the best pruned match, beside the best in the window
SETTLED = (0.8, 1)  # one passage has nearly every word of a long request, so a fifth of the budget will do


@dataclass(frozen=True)
class Need:
    query: str
    share: float  # of a full budget
    sure_hits: list[int]  # worth their few tokens, whatever the share


class Search:
    """A search of the messages before the index `before` that are not `shown` in the request already."""

    def __init__(self, archive: Archive, shown: Set[int], before: int) -> None:
        import numpy as np

        archive.update_index(before)
        self._archive, self._keywords = archive, archive.index.keywords
        self._columns = {name: np.array(column) for name, column in archive.columns.items()}
        is_shown = np.zeros(len(archive.messages), dtype=bool)
        is_shown[list(shown)] = True
        earlier = self._columns["index"] < before
        self._shown = is_shown[self._columns["index"]] & earlier
        self._pruned = earlier & ~self._shown
        self._corrections: list[int] = np.flatnonzero(self._columns["corrects"] * self._pruned).tolist()
        self._wanted: set[str] = set()  # the terms searched for
        self._passage = archive.reader()

    def need(self, said: str) -> Need:
        """A turn needs much if it is mostly a request, and the archive matches it better than the window."""
        found = sentences(said)
        read = found if len(found) <= MAX_SENTENCES else found[:2] + found[2 - MAX_SENTENCES :]
        requests: list[str] = []
        answers: list[int] = []
        related: dict[int, float] = {}
        request_words = 0.0
        for sentence in read:
            scores, size = self._keywords.scores(sentence), len(list(words(sentence)))
            pruned, shown = (float((scores * where).max(initial=0)) for where in (self._pruned, self._shown))
            self._wanted |= (wanted := set(terms(sentence)))
            found_share = pruned / (self._keywords.weight(wanted) or 1)
            if is_request(sentence):
                certainty = 1 if self._archive.embed else _ramp(found_share, *FOUND_WITH_CUE)
            else:  # with no cue, a short turn that is largely found in the archive is probably a request
                certainty = _ramp(found_share, *FOUND_WITHOUT_CUE) * (len(found) == 1 and 2 <= size <= 12)
            if certainty:
                requests.append(sentence)
                answers += best_positions(scores * self._pruned, DIRECT_HITS if pruned > shown / 2 else 1)
                not_in_window = _ramp(pruned / shown, *PRUNED_OVER_SHOWN) if shown else 1
                still_open = 1 - 0.8 * _ramp(found_share, *SETTLED) if size >= 6 else 1
                request_words += certainty * not_in_window * still_open * size
            elif pruned > shown:
                related[best_positions(scores * self._pruned, 1)[0]] = pruned - shown
        request_share = request_words / (len(list(words(said[:10_000]))) or 1)
        sure_hits = answers[-2 * DIRECT_HITS :] + sorted(related, key=related.__getitem__, reverse=True)[:2]
        return Need(" ".join(requests), request_share**2, sure_hits)  # squared: half a request gets a quarter

    def ranked(self, query: str) -> Iterator[int]:
        """The positions of the passages that are relevant to the query, best first."""
        import numpy as np

        scores = self._scores(query) if query.strip() else np.zeros(0)
        if not scores.any():
            return
        self._wanted.update(terms(query))
        yield from best_positions(scores, DIRECT_HITS)
        near = self._near_matches(query)
        if self._archive.embed:
            near = (near + _smooth(scores, NEIGHBOUR_SHARES)) / 2
        near[1:] += REPLY_WEIGHT * (scores * self._columns["asks"])[:-1]
        spread = (near + TOPIC_WEIGHT * _smooth(near**2, np.bartlett(2 * TOPIC_REACH + 3))) * self._pruned
        best = best_positions(spread, 3)
        likeness = self._likeness(*best)
        likeness[best] = 0
        strong = spread >= WEAKEST_SHARE * spread.max()
        spread += LIKENESS_WEIGHT * self._pruned * likeness / (likeness.max() or 1)
        spread *= (self._columns["new_terms"] + 2.0) ** NEWS_POWER
        yield from best_positions(spread * strong, MAX_HITS)

    def with_corrections(self, position: int, *, thorough: bool) -> list[Passage]:
        """A passage, and what may correct it. The best hits are worth a `thorough` look."""
        import numpy as np

        exchange = self._columns["exchange"]
        later = self._corrections[bisect_right(self._corrections, position) :]
        found = [each for each in later[:3] if exchange[each] - exchange[position] <= CORRECTION_REACH]
        if thorough and (far := later[len(found) :]):
            likeness = self._likeness(position)
            found += [far[n] for n in best_positions(likeness[far] - likeness[position] / 5, 2)]
        if thorough:
            soon = slice(position + 1, exchange.searchsorted(exchange[position] + SHORT_REACH, "right"))
            short = (self._columns["end"][soon] <= SHORT_CHARACTERS) * self._columns["from_person"][soon]
            found += (np.flatnonzero(short * self._pruned[soon])[:3] + soon.start).tolist()
        return [self._passage(each) for each in (position, *found)]

    def narrowed(self, passage: Passage) -> Passage:
        """The part of a passage that holds the rarest words of what was searched for."""
        parts = list(pieces(passage.text, NARROW_BYTES))
        worth = [self._keywords.weight(self._wanted.intersection(terms(part))) for part in parts]
        best = worth.index(max(worth))
        return replace(passage, text=parts[best], start=passage.start + sum(map(len, parts[:best])))

    def _near_matches(self, query: str) -> Scores:
        """Each word counts once, at its nearest, so different words close together beat one word repeated."""
        import numpy as np

        reach, (numbers, positions, scores) = len(NEIGHBOUR_SHARES) // 2, self._keywords.matches(query, 40)
        nearest = np.zeros((numbers.max(initial=0) + 1, len(self._pruned) + 2 * reach), dtype=np.float32)
        for step, share in enumerate(NEIGHBOUR_SHARES):
            places = (numbers, positions + step)
            nearest[places] = np.maximum(nearest[places], share * scores)
        total = nearest.sum(axis=0).astype(np.float64)
        return np.asarray(total[reach:-reach] / (total.max() or 1))

    def _likeness(self, *positions: int) -> Scores:
        return self._keywords.scores(" ".join(self._passage(n).text for n in positions), LIKENESS_TERMS)

    def _scores(self, query: str) -> Scores:
        try:
            return self._archive.index.scores(query, KEYWORD_WEIGHT, MIN_COSINE, self._pruned)
        except Exception as error:  # `embed` is someone else's code, perhaps over a network
            log.warning("embed failed, so this search used keywords alone: %r", error)
            return self._archive.index.scores(query, 1, allowed=self._pruned)


def _ramp(value: float, low: float, high: float) -> float:
    """0 up to low, 1 from high on, and a straight line between."""
    return min(max((value - low) / (high - low), 0), 1)


def _smooth(values: Scores, shares: Any) -> Scores:
    import numpy as np

    smoothed = np.convolve(values, shares)[len(shares) // 2 :][: len(values)]
    return np.asarray(smoothed / smoothed.max())
