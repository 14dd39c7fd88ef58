"""Usual mistakes in lab 08."""

from contextgrader.misconceptions.shared import EXACT_FIT, KEEP_GOING, NEGATIVE_INDEX, STABLE_SORT, USE_COUNT
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.passages import pack_passages, place_at_edges, rerank, widen_hits
from contextkeeper.search import fuse

RESCALED = "(score - low) / (high - low) if high > low else 0.0"
USUAL: Usual = {}

USUAL[fuse] = {
    "Rescale each list by itself: subtract its lowest score, then divide by highest - lowest.": {
        "adds the raw scores, which are on different scales": edit(RESCALED, "score"),
        "only divides by the highest score": edit(RESCALED, "score / (high or 1)"),
        "divides by the highest score, not by the range": edit(RESCALED, "(score - low) / (high or 1)"),
        "does not subtract the lowest score": edit(RESCALED, "score / (high - low or 1)"),
        "rescales the two lists together": edit("scores, default", "keyword_scores + vector_scores, default"),
    },
    "A search that gives every text the same score has found nothing, so its list becomes zeros.": {
        "divides by zero when all the scores are equal": edit(" if high > low else 0.0", ""),
        "turns equal scores into ones": edit("else 0.0", "else 1"),
    },
    "At a weight of 1, only the keywords count.": {
        "gives keyword_weight to the vectors": edit("keyword, vector in", "vector, keyword in")
    },
    "It is 0.5 only by default.": {"ignores keyword_weight": edit("keyword_weight", "0.5")},
}


def _joining_one(paragraphs: list[list[str]], hits: list[tuple[int, int]], radius: int) -> list[str]:
    spans: list[list[int]] = []
    for p, s in hits:
        start, stop = max(s - radius, 0), s + radius + 1
        if near := next(
            (span for span in spans if span[0] == p and span[1] < stop and start < span[2]), None
        ):
            near[1:] = min(start, near[1]), max(stop, near[2])
        else:
            spans.append([p, start, stop])
    return [" ".join(paragraphs[p][start:stop]) for p, start, stop in spans]


USUAL[widen_hits] = {
    NEGATIVE_INDEX: {
        "starts a passage at a negative index": lambda paragraphs, hits, radius: [
            " ".join(paragraphs[p][s - radius : s + radius + 1]) for p, s in hits
        ]
    },
    "Passages become one when they share a sentence, and only then.": {
        "does not merge passages that overlap": edit("if spans and", "if False and"),
        "merges passages that share no sentence": edit("start < spans", "start <= spans"),
    },
    "A later hit can join two earlier passages, and then all three become one.": {
        "merges a hit with only one earlier passage": _joining_one
    },
    "A passage takes the place of its best hit, because the budget is spent from the front.": {
        "returns the passages in the order of the text": edit("sorted(spans)", "spans")
    },
}

BEST_FIRST = "key=lambda pair: -pair[0])"

USUAL[rerank] = {
    "A higher score is better.": {"puts the lowest score first": edit(BEST_FIRST, ")")},
    STABLE_SORT: {
        "sorts (score, text) pairs, so the alphabet decides a tie": edit(BEST_FIRST, "reverse=True)"),
        "sorts upwards and then reverses, which also reverses ties": edit("-pair[0])", "pair[0])[::-1]"),
    },
    "They follow as they were. The budget decides later what is left out.": {
        "drops the passages after the shortlist": edit(" + passages[shortlist:]", "")
    },
    "`score` is expensive, so give it only the shortlist.": {
        "scores every passage, not only the shortlist": edit("shortlist", "len(passages)")
    },
}

WORDING = "tuple(passage.casefold().split())"

USUAL[pack_passages] = {
    USE_COUNT: {
        "counts words itself, and does not use `count`": edit("count(passage)", "len(passage.split())")
    },
    KEEP_GOING: {
        "stops at the first passage that does not fit": edit(
            "-= tokens", "-= tokens\n        elif wording not in kept: break"
        )
    },
    EXACT_FIT: {"treats an exact fit as too large": edit("<=", "<")},
    "The aim is the best passages, not the most. Keep the search's order.": {
        "takes the shortest passages first": edit("in passages", "in sorted(passages, key=count)")
    },
    "A repeat has the same words in the same order, whatever its letter case and white space.": {
        "finds only exact repeats": edit(WORDING, "passage"),
        "misses a repeat in another letter case": edit(".casefold()", ""),
        "misses a repeat with other white space": edit(".split()", ".strip()"),
        "treats the same words in another order as a repeat": edit("tuple(", "frozenset("),
        "removes all white space, so different words look the same": edit("tuple(", '"".join('),
    },
    "Only a passage that you kept can be repeated.": {
        "counts a passage as seen although it did not fit": (
            edit("not in kept", f"not in [{WORDING} for passage in passages[:index]]")
            | edit("for passage in passages:", "for index, passage in enumerate(passages):")
        )
    },
}

USUAL[place_at_edges] = {
    "The second best goes last, so the back half runs from weak to strong.": {
        "does not reverse the back half": lambda passages: passages[::2] + passages[1::2]
    },
    "Read from either end, the passages get weaker towards the middle.": {
        "puts the best passage last, not first": lambda passages: place_at_edges(passages)[::-1],
        "moves only the second best passage": lambda passages: passages[:1] + passages[2:] + passages[1:2],
        "cuts the list in two halves, and does not take turns": lambda passages: (
            passages[: len(passages) // 2] + passages[len(passages) // 2 :][::-1]
        ),
        "builds from the middle outwards, so the weakest end at the edges": lambda passages: (
            passages[::2][::-1] + passages[1::2]
        ),
    },
    "That works only for an even number of passages. Take every second one from the start, then reverse.": {
        "builds the back half from the end of the list": lambda passages: passages[::2] + passages[::-2]
    },
}
