"""Reducing many summaries to one, and choosing how much of each document to send."""

import re
from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import WORDS, count_words
from contextgrader.shapes import require_type
from contextkeeper import mapreduce, tiers
from contextkeeper.errors import BudgetError, SummaryError
from contextkeeper.tiers import TIER_FLOORS

MOST_CALLS = 300  # far more than any case needs


class _Endless(BaseException):
    """Stops an answer that calls for ever. Not an Exception, so the answer cannot catch it."""


def _pile(sizes: list[int], budget_tokens: int, result_tokens: int) -> Case:
    return {"text_tokens": sizes, "budget_tokens": budget_tokens, "result_tokens": result_tokens}


def piles(rng: Random) -> Iterator[Case]:
    n = rng.randint(4, 9)
    yield _pile([n, n], 3 * n, 2)
    yield _pile([n, n, n, n], 2 * n + 1, 2)
    yield _pile([n, n, n], 2 * n, 2)
    for length in (8, 13, 30):
        yield _pile([rng.randint(n, 2 * n) for _ in range(length)], 2 * n + 2, n - 1)


def awkward_piles(rng: Random) -> Iterator[Case]:
    n = rng.randint(4, 9)
    yield _pile([], n, 2)
    yield _pile([n], 2 * n, 2)
    yield _pile([2 * n], n, 2)
    yield _pile([n, n], n, 2)  # no two fit together until each has been shortened
    yield _pile([n, n, n], 2 * n, n + 1) | {"_raises": SummaryError}
    yield _pile([1, 2 * n, 1, 1], 2 * n, n)  # fewer texts, though not fewer tokens
    yield _pile([n, n], n + 1, n) | {"_raises": SummaryError}
    yield _pile([n, 3 * n], 2 * n, 2) | {"_raises": BudgetError}
    yield _pile([n, n, n], 2 * n, 3 * n) | {"_raises": BudgetError}


def reduces(
    reduce_texts: Answer,
    text_tokens: list[int],
    budget_tokens: int,
    result_tokens: int,
    _raises: type[Exception] | None = None,
) -> None:
    sizes = {f"t{index}": tokens for index, tokens in enumerate(text_tokens)}
    texts = list(sizes)
    calls: list[list[str]] = []

    def combine(group: list[str]) -> str:
        require_type(group, list[str], "gave combine")
        calls.append(list(group))
        if len(calls) > MOST_CALLS:
            raise _Endless
        result = f"({' '.join(group)})"  # it spells out what went into it
        sizes[result] = result_tokens
        return result

    def count(text: str) -> int:
        if text not in sizes:
            raise ValueError("count each text by itself: a call's size is the sum of count(text)")
        return sizes[text]

    try:
        result = reduce_texts(texts, budget_tokens, count, combine)
    except _Endless:
        concept = "A model may not shorten what it is given. Each round must make progress."
        raise Mistake(
            "would call the model forever", f"It made {MOST_CALLS} calls.", concept=concept
        ) from None
    except Raised as raised:
        if not _raises and isinstance(raised.error, SummaryError):
            concept = "Fewer texts is progress, and so is fewer tokens. Give up only when there is neither."
            raise Mistake("gave up on a job that would have ended", raised.detail, concept=concept) from None
        if not (_raises and isinstance(raised.error, _raises)):
            raise raised.instead_of(_raises) if _raises else raised from None
        result = None
    for group in calls:
        if not 0 < (tokens := sum(map(count, group))) <= budget_tokens:
            fault = "gave one call more than the budget" if group else "made a call with nothing in it"
            concept = "The reduce step is a request like any other, and the API refuses it in the same way."
            raise Mistake(fault, f"It passed {brief(group)}: {tokens} tokens.", concept=concept)
    if result is None:
        return
    if _raises:
        raise Mistake(f"did not raise {_raises.__name__}", f"It returned {brief(result)}.")
    made = len(calls)
    expected = mapreduce.reduce_texts(texts, budget_tokens, count, combine)  # the contract allows no other
    detail = f"With brackets for each call: {versus(expected, result)}"
    if result.replace("(", "").replace(")", "").split() != texts:
        lost = [text for text in texts if text not in re.findall(r"t\d+", result)]
        raise Mistake("lost a text" if lost else "repeated or reordered a text", detail)
    if texts and result not in sizes:
        concept = "The results of a round are the texts of the next round. Repeat until one text is left."
        raise Mistake("joined the texts itself, without a last call to combine", detail, concept=concept)
    if result != expected or made != len(calls) - made:
        concept = "Fill each group, and combine even a group of one: it may have to shrink to join another."
        raise Mistake("did not combine full groups in rounds", detail, concept=concept)


def _shelf(rng: Random, scores: list[float], budget_tokens: int) -> Case:
    relevance = dict(zip(sorted(rng.sample(WORDS, len(scores)), reverse=True), scores, strict=True))
    sizes = dict(zip(TIER_FLOORS, (100, 40, 15, 5), strict=True))
    return {"relevance": relevance, "tokens_of_each_tier": sizes, "budget_tokens": budget_tokens}


def roomy_shelves(rng: Random) -> Iterator[Case]:
    for score in (0.6, 0.8, 0.3, 1.0, 0.1, *TIER_FLOORS.values()):
        yield _shelf(rng, [score], 1_000)
    yield _shelf(rng, [0.3, 0.95, 0.0, 0.6], 1_000)
    yield _shelf(rng, [round(rng.random(), 2) for _ in range(8)], 1_000)


def tight_shelves(rng: Random) -> Iterator[Case]:
    for budget_tokens in (100, 99, 39, 5, 4):
        yield _shelf(rng, [1.0], budget_tokens)
    yield _shelf(rng, [0.75, 0.8], 50)
    yield _shelf(rng, [0.8, 0.8], 55)
    tied = _shelf(rng, [0.8, 0.8], 55)
    yield tied | {"order_of_documents": [*reversed(tied["relevance"])]}
    yield _shelf(rng, [0.6, 0.9], 20) | {"oversized": True}
    for size in (3, 4, 6, 9):
        yield _shelf(rng, [round(rng.random(), 1) for _ in range(size)], rng.randint(20, 150))


def chooses(
    choose_tiers: Answer,
    relevance: dict[str, float],
    tokens_of_each_tier: dict[str, int],
    budget_tokens: int,
    oversized: bool = False,
    order_of_documents: list[str] | None = None,
) -> None:
    scale = {title: 10 if oversized and score == 0.9 else 1 for title, score in relevance.items()}
    documents = {
        title: {tier: "word " * tokens * scale[title] for tier, tokens in tokens_of_each_tier.items()}
        for title in order_of_documents or relevance
    }
    chosen = choose_tiers(documents, relevance, budget_tokens, count_words)
    expected = tiers.choose_tiers(
        documents, relevance, budget_tokens, count_words
    )  # the contract allows no other
    if list(chosen.items()) == list(expected.items()):
        return
    detail = versus(expected, chosen)
    detail += " Here the most relevant document's tiers are ten times as long." if oversized else ""
    if not set(chosen.values()) <= TIER_FLOORS.keys():
        raise Mistake("gave something other than a tier's name", detail)
    if sum(count_words(documents[title][tier]) for title, tier in chosen.items()) > budget_tokens:
        raise Mistake("went over the budget", detail)
    if chosen == expected:
        raise Mistake("did not put the most relevant first", detail, concept="A dict keeps its order.")
    if expected.keys() - chosen.keys():
        raise Mistake("left out a document that has a tier that fits", detail)
    raise Mistake("chose the wrong tier", detail)


REDUCE_TEXTS = Exercise(
    "reduce_texts",
    returns=str,
    parts=(
        Part("reduces", "combines in rounds, within the budget", piles, reduces),
        Part("ends", "always ends, with a text or a clear error", awkward_piles, reduces),
    ),
    hints=(
        "The results of one round may themselves be too many for one call. And what if they are no shorter?",
        "Loop while there is more than one text. A round has four steps: check, group, combine, check.",
        "Count each text, and raise if one is too large. Start a new group whenever the next text would not "
        "fit. Combine each group, then compare the number and the tokens of the results with what you had.",
    ),
    why="No call sees more than the budget, however long the document. Every round must leave fewer texts "
    "or fewer tokens, and neither can fall for ever, so the loop ends even if the model misbehaves.",
    library=(mapreduce.reduce_texts,),
)

CHOOSE_TIERS = Exercise(
    "choose_tiers",
    returns=dict[str, str],
    parts=(
        Part("earns", "gives each document the tier that it has earned", roomy_shelves, chooses),
        Part("fits", "steps down to fit the budget", tight_shelves, chooses),
    ),
    hints=(
        "Relevance sets the longest tier that a document may use. The budget may force a shorter one. "
        "Which document should choose first?",
        "Use two loops: documents by falling relevance, and inside it the tiers from longest to shortest.",
        "Sort the titles by minus their relevance. For each, take the first tier whose floor it reaches and "
        "whose text fits, subtract the cost, and break out of the inner loop only.",
    ),
    why="The best match is served first and may have the original itself. Stepping down a tier, instead of "
    "stopping, lets the rest of the budget tell the model what else exists.",
    library=(tiers.choose_tiers,),
)
