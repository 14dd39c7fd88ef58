"""Checks for lab 08: the five steps from a question to the passages that are sent with it."""

from collections.abc import Iterator
from math import isclose
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import count_words
from contextgrader.shapes import require_type
from contextkeeper import passages as finished, search
from contextlab.messages import CountText

WORDS = ("door", "latch", "code", "fuse", "bank", "seal", "key", "van", "cable", "screen", "depot", "parcel")


def phrases(rng: Random, n: int) -> list[str]:
    """n different phrases of one to four words."""
    found: dict[str, None] = {}
    while len(found) < n:
        found[" ".join(rng.sample(WORDS, rng.randint(1, 4)))] = None
    return list(found)


def score_lists(rng: Random) -> Iterator[Case]:
    yield {"keyword_scores": [2, 10, 4], "vector_scores": [0.5, 0.25, 0.75], "keyword_weight": 0.5}
    for size in (2, 3, 3, 4, 5, 8, 20):
        for weight in (0.5, rng.choice([0.1, 0.3, 0.8]), rng.choice([0, 1])):
            vectors = [score / 100 for score in rng.sample(range(-30, 90), size)]
            keywords = rng.sample(range(40), size)
            yield {"keyword_scores": keywords, "vector_scores": vectors, "keyword_weight": weight}


def flat_score_lists(rng: Random) -> Iterator[Case]:
    for size in (0, 1, 2, 3, 6):
        varied = rng.sample(range(1, 20), size)
        for flat in ([0] * size, [rng.randint(1, 9)] * size):
            yield {"keyword_scores": flat, "vector_scores": [n / 20 for n in varied], "keyword_weight": 0.3}
            yield {"keyword_scores": varied, "vector_scores": [n / 10 for n in flat], "keyword_weight": 0.3}


def shares_one_scale(
    fuse: Answer, keyword_scores: list[float], vector_scores: list[float], keyword_weight: float
) -> None:
    given = keyword_scores, vector_scores, keyword_weight
    got, expected = fuse(*given), search.fuse(*given)
    if len(got) != len(expected):
        raise Mistake("did not give one score for each text", versus(expected, got))
    if not all(isclose(a, b, abs_tol=1e-6) for a, b in zip(got, expected, strict=True)):
        raise Mistake("got a combined score wrong", versus(expected, got))


def lettered(*lengths: int) -> list[list[str]]:
    return [[f"{chr(65 + p)}{s}." for s in range(length)] for p, length in enumerate(lengths)]


def lone_hits(rng: Random) -> Iterator[Case]:
    for hit in (1, 0, 2):
        yield {"paragraphs": lettered(3), "hits": [(0, hit)], "radius": 1}
    yield {"paragraphs": lettered(2), "hits": [], "radius": 1}
    yield {"paragraphs": lettered(2, 2), "hits": [(1, 0), (0, 1)], "radius": 1}
    for size in (2, 2, 3, 3, 4, 6):
        for radius in (0, 1, 2, 9):
            paragraphs = lettered(*rng.choices(range(1, 7), k=size))
            hits = [(p, rng.randrange(len(paragraphs[p]))) for p in rng.sample(range(size), size)]
            yield {"paragraphs": paragraphs, "hits": hits, "radius": radius}


def crowded_hits(rng: Random) -> Iterator[Case]:
    yield {"paragraphs": lettered(3), "hits": [(0, 0), (0, 2)], "radius": 1}
    yield {"paragraphs": lettered(2), "hits": [(0, 1), (0, 0)], "radius": 0}
    yield {"paragraphs": lettered(3, 1), "hits": [(0, 2), (1, 0), (0, 0)], "radius": 1}
    yield {"paragraphs": lettered(3, 1), "hits": [(0, 0), (1, 0), (0, 2)], "radius": 1}
    yield {"paragraphs": lettered(5), "hits": [(0, 0), (0, 4), (0, 2)], "radius": 1}
    yield {"paragraphs": lettered(5, 1), "hits": [(0, 4), (1, 0), (0, 0), (0, 2)], "radius": 1}
    for size in (3, 4, 4, 5, 5, 6, 6, 8, 8, 12):
        paragraphs = lettered(*rng.choices(range(6, 14), k=2))
        places = [(p, s) for p, paragraph in enumerate(paragraphs) for s in range(len(paragraph))]
        yield {"paragraphs": paragraphs, "hits": rng.sample(places, size), "radius": rng.choice([1, 1, 2])}


def widens(widen_hits: Answer, paragraphs: list[list[str]], hits: list[tuple[int, int]], radius: int) -> None:
    got, expected = widen_hits(paragraphs, hits, radius), finished.widen_hits(paragraphs, hits, radius)
    if got == expected:
        return
    detail, sent = versus(expected, got), " ".join(got).split()
    if len(sent) > len(set(sent)):
        raise Mistake("sent a sentence twice", detail)
    if set(sent) != set(" ".join(expected).split()):
        raise Mistake("did not send the sentences within the radius", detail)
    if sorted(got) == sorted(expected):
        concept = "The budget is spent from the front, so a passage takes the place of its best hit."
        raise Mistake("lost the order of the hits", detail, concept=concept)
    concept = "Passages join when they share a sentence, and only then. Inside one, the text keeps its order."
    raise Mistake("grouped the sentences wrongly", detail, concept=concept)


def packing(passages: list[str], budget_tokens: int, count: CountText = count_words) -> Case:
    return {"passages": passages, "budget_tokens": budget_tokens, "count": count}


def distinct_passages(rng: Random) -> Iterator[Case]:
    yield packing(["door", "latch"], 1)
    yield packing(["a very long review", "fuse"], 3)
    yield packing(["door seal", "key", "van"], 2)
    yield packing(["door"], 0)
    yield packing([], 5)
    yield packing(["screen", "van"], 4, len)
    for size in (3, 3, 4, 4, 5, 6, 8, 12, 20):
        yield packing(phrases(rng, size), rng.randint(2, 2 * size))


def repeated_passages(rng: Random) -> Iterator[Case]:
    yield packing(["door", "door", "key"], 2)
    yield packing(["door  seal", "door seal"], 9)
    yield packing(["Door  seal", "key", " door\nSEAL"], 9)
    yield packing(["door seal", "seal door", "door", "doorseal"], 9)
    yield packing(["door    seal", "door seal"], 9, len)  # the first is not kept, so the second is no repeat
    for size in (2, 3, 3, 4, 5, 8, 12):
        passages = phrases(rng, size)
        passages += [text.title().replace(" ", rng.choice(["  ", "\n"])) for text in rng.sample(passages, 2)]
        yield packing(rng.sample(passages, size + 2), rng.randint(2 * size, 4 * size))


def packs(pack_passages: Answer, passages: list[str], budget_tokens: int, count: CountText) -> None:
    got = pack_passages(passages, budget_tokens, count)
    expected = finished.pack_passages(passages, budget_tokens, count)
    if got == expected:
        return
    detail = versus(expected, got)
    if not set(got) <= set(passages):
        concept = "Change only a copy, for comparing. What is sent stays word for word."
        raise Mistake("changed a passage", detail, concept=concept)
    if sum(map(count, got)) > budget_tokens:
        raise Mistake("went over the budget", detail)
    if len({tuple(passage.lower().split()) for passage in got}) < len(got):
        concept = "A second copy tells the model nothing, and takes the place of a passage that might."
        raise Mistake("kept a passage that repeats another", detail, concept=concept)
    if got == [passage for passage in expected if passage in got]:
        raise Mistake("left out a passage that fits", detail)
    concept = (
        "Try the passages in the given order. The aim is to keep the best ones, not as many as possible."
    )
    raise Mistake("skipped a better passage", detail, concept=concept)


def judged_passages(rng: Random) -> Iterator[Case]:
    yield {"passages": ["key", "door"], "scores": [-9, -2], "shortlist": 2}
    for size in (2, 3, 3, 4, 6, 10):
        scores = rng.sample(range(-11, 11), size)
        yield {"passages": phrases(rng, size), "scores": scores, "shortlist": size}


def shortlists(rng: Random) -> Iterator[Case]:
    for passages in (["door", "key"], ["key", "door"]):
        yield {"passages": passages, "scores": [1, 1], "shortlist": 2}
    yield {"passages": ["key", "door", "van"], "scores": [-3, -1, 9], "shortlist": 2}
    for size in (0, 2, 4, 6, 12):
        for shortlist in (0, size // 2, size + 3):
            scores = rng.choices(range(-2, 2), k=size)
            yield {"passages": phrases(rng, size), "scores": scores, "shortlist": shortlist}


def reorders(rerank: Answer, passages: list[str], scores: list[float], shortlist: int) -> None:
    score_of = dict(zip(passages, scores, strict=True))
    calls = []

    def score(question: str, texts: list[str]) -> list[float]:
        require_type((question, texts), tuple[str, list[str] | tuple[str, ...]], "gave score")
        calls.append(list(texts))
        return [score_of[text] for text in calls[-1]]

    got = rerank("Why?", passages, score, shortlist)
    expected = sorted(passages[:shortlist], key=lambda text: -score_of[text]) + passages[shortlist:]
    if len(calls) > 1 or any(not set(call) <= set(passages[:shortlist]) for call in calls):
        concept = (
            "A cross-encoder runs a model for every passage. The quick search is there to give it less work."
        )
        raise Mistake(
            "did not make exactly one call to `score`, on the shortlist",
            f"It scored {brief(calls)}.",
            concept=concept,
        )
    detail = versus(expected, got)
    if sorted(got) != sorted(passages):
        concept = "Re-ranking only changes the order. The budget decides later what is left out."
        raise Mistake("lost or repeated a passage", detail, concept=concept)
    if [score_of[text] for text in got] != [score_of[text] for text in expected]:
        concept = "The highest score goes first, and the passages beyond the shortlist stay where they are."
        raise Mistake("did not order the shortlist by score", detail, concept=concept)
    if got != expected:
        raise Mistake("changed the order of equal scores", detail)


def rankings(rng: Random) -> Iterator[Case]:
    for size in (3, 4, 5, 6, 0, 1, 2):
        yield {"passages": ["1st", "2nd", "3rd", "4th", "5th", "6th"][:size]}
    for size in (rng.randint(7, 12), rng.randint(13, 30)):
        yield {"passages": phrases(rng, size)}


def buries_the_weakest(place_at_edges: Answer, passages: list[str]) -> None:
    got = place_at_edges(passages)
    if sorted(got) != sorted(passages):
        raise Mistake("lost or repeated a passage", f"Got {brief(got)}.")
    for rank, passage in enumerate(passages):
        place = len(got) - 1 - rank // 2 if rank % 2 else rank // 2
        if got[place] != passage:
            detail = f"Expected {passage!r} at index {place}, got {brief(got)}."
            concept = "Read from either end, the passages should get weaker towards the middle."
            raise Mistake("did not fill the places from both ends inwards", detail, concept=concept)


EXERCISES = (
    Exercise(
        "fuse",
        returns=list[float],
        parts=(
            Part("mixes", "weighs two searches on one scale", score_lists, shares_one_scale),
            Part("flat", "handles a search that found nothing", flat_score_lists, shares_one_scale),
        ),
        hints=(
            "Is a BM25 score of 6 better than a cosine of 0.6? A score means something only beside the other "
            "scores of the same search.",
            "Write a helper that rescales one list, and use it twice. What does it divide by when no keyword "
            "matched anywhere? What does min do with an empty list?",
            "In the helper, find low and high (min and max take default=0). Return (score - low) / "
            "(high - low) for each score, or 0 if they are equal. Zip the two results and weigh each pair.",
        ),
        why="Rescaling keeps the gaps within a list, so an exact match that stands far above the rest still "
        "does afterwards. A flat list becomes zeros and leaves the decision to the other search.",
        library=(search.fuse,),
    ),
    Exercise(
        "widen_hits",
        returns=list[str],
        parts=(
            Part("widens", "sends each hit with its neighbours, best first", lone_hits, widens),
            Part("merges", "joins the passages that overlap", crowded_hits, widens),
        ),
        hints=(
            "Think of a passage as a span of sentence numbers, and turn it into text only at the end. Can "
            "a third hit join two spans that did not overlap?",
            "Spans are easy to merge in the order of the text, since each can only overlap the one "
            "before. Keep each hit's rank with its span, so that you can restore the order afterwards.",
            "Sort the hits by (p, s), with their ranks. A span runs from max(s - radius, 0) to "
            "s + radius + 1. If it starts before the previous span of the same paragraph ends, extend that "
            "one and keep the lower rank. Sort the spans by rank, then slice and join.",
        ),
        why="In the order of the text, one pass merges a whole chain of overlaps. Each span remembers its "
        "best rank, so the budget is still spent on the best match first.",
        library=(finished.widen_hits,),
    ),
    Exercise(
        "rerank",
        returns=list[str],
        returns_a_new_list=True,
        parts=(
            Part("reorders", "puts the judge's favourite first", judged_passages, reorders),
            Part("shortlist", "judges only the shortlist, and keeps ties in order", shortlists, reorders),
        ),
        hints=(
            "The quick search chooses the shortlist, and the slow `score` decides its order. What happens "
            "to the other passages?",
            "Split the list in two. Python's sort keeps equal keys in order, if the key is the score alone.",
            "Take passages[:shortlist] and score them in one call. Sort them by minus their score, and add "
            "passages[shortlist:] at the end.",
        ),
        why="One call on the shortlist bounds the cost, however large the corpus. A stable sort lets the "
        "first search decide ties, and the rest stay available in case the budget has room.",
        library=(finished.rerank,),
    ),
    Exercise(
        "pack_passages",
        returns=list[str],
        parts=(
            Part("packs", "fills the budget with the best that fit", distinct_passages, packs),
            Part("repeats", "never pays for a passage twice", repeated_passages, packs),
        ),
        hints=(
            "Suppose that the best passage is larger than the whole budget. What should the model be sent?",
            "Keep track of the tokens left and of the wordings kept. Compare a tidied copy of each passage, "
            "but count and return the original.",
            "For each passage, take tuple(passage.casefold().split()). If you have not kept that wording "
            "and count(passage) is at most what is left, keep the passage and subtract its size. Do not "
            "use `break`.",
        ),
        why="A repeat is recognised before it is paid for, and a passage that is too large is skipped, so "
        "neither keeps a useful passage out.",
        library=(finished.pack_passages,),
    ),
    Exercise(
        "place_at_edges",
        returns=list[str],
        returns_a_new_list=True,
        parts=(Part("edges", "leaves the weakest in the middle", rankings, buries_the_weakest),),
        hints=(
            "Put the passages into two piles, taking turns. In which order does each pile go?",
            "The front of the result holds the 1st, 3rd, 5th and so on. The back holds the others.",
            "Slices with a step of 2 give the two piles. Reverse the second, and join them.",
        ),
        why="Taking turns gives both ends strong passages, and reversing the second pile puts its best "
        "beside the question. It costs no tokens; whether it helps is for an experiment on your "
        "model.",
        library=(finished.place_at_edges,),
    ),
)
