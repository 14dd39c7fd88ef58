"""Summarise a document once, at three lengths, and choose a length for each question."""

import math
from collections.abc import Callable
from functools import partial

from contextkeeper.chunking import chunk_text
from contextkeeper.errors import BudgetError, SummaryError
from contextkeeper.mapreduce import WORKERS, Progress, map_chunks, reduce_texts
from contextkeeper.search import terms
from contextkeeper.summaries import guarded_summary, log, within_budget
from contextkeeper.tokens import estimate_text
from contextlab.messages import CountText

SummarizeText = Callable[[str, int], str]  # (text, max_tokens) -> summary
Tiers = dict[str, str]  # a document's text under each name in TIER_FLOORS

# The least relevance that earns each tier, longest first. Scale your own scores to suit.
TIER_FLOORS = {"full": 0.9, "detailed": 0.7, "overview": 0.5, "abstract": 0.2}


def summarize_document(
    text: str,
    max_tokens: int,
    summarize: SummarizeText | None = None,
    *,
    input_tokens: int = 20_000,
    count: CountText = estimate_text,
    workers: int = WORKERS,
    progress: Progress | None = None,
) -> str:
    """Summarise each chunk, then groups of those summaries, and so on up to one of at most max_tokens.

    No call reads more than input_tokens of text. A text that already fits comes back as it is.
    Where `summarize` fails, the offline summariser stands in and a warning is logged. If it fails on
    every chunk, the fault is not a chunk's, and SummaryError is raised.
    """
    if not 0 < 2 * max_tokens < input_tokens:
        raise BudgetError(
            f"max_tokens is {max_tokens:,} and input_tokens is {input_tokens:,}; "
            "max_tokens must be above 0, and a call must have room for more than two summaries."
        )
    if count(text) <= max_tokens:
        return text

    def condense(source: str) -> str:
        write = partial(summarize, source, max_tokens) if summarize else lambda: source
        return guarded_summary(write, max_tokens, count)

    def rescue(source: str, error: Exception) -> str:
        log.warning("the summariser failed on one part, so the offline one stood in: %r", error)
        return within_budget(source, max_tokens, count)

    def combine(group: list[str]) -> str:
        try:
            return condense("\n".join(group))
        except Exception as error:  # the summaries below this one are paid for already
            return rescue("\n".join(group), error)

    chunks = [chunk for chunk in chunk_text(text, input_tokens, count=count) if chunk.strip()]
    mapped = map_chunks(chunks, condense, workers=workers, progress=progress)
    if mapped.failures and not mapped.results:
        cause = mapped.failures[0]
        raise SummaryError(f"none of {len(chunks):,} chunks could be summarised: {cause!r}") from cause
    summaries = mapped.results | {i: rescue(chunks[i], error) for i, error in mapped.failures.items()}
    in_order = [summaries[index] for index in range(len(chunks))]
    return reduce_texts(in_order, input_tokens, lambda summary: count(summary + "\n"), combine)


def build_tiers(
    text: str,
    summarize: SummarizeText | None = None,
    *,
    sizes_tokens: tuple[int, int, int] = (1_000, 300, 60),
    input_tokens: int = 20_000,
    count: CountText = estimate_text,
) -> Tiers:
    """The text, and its detailed summary, overview and abstract, each made from the tier before."""
    tiers = {"full": text}
    for name, max_tokens in zip(("detailed", "overview", "abstract"), sizes_tokens, strict=True):
        text = summarize_document(text, max_tokens, summarize, input_tokens=input_tokens, count=count)
        tiers[name] = text
    return tiers


def keyword_relevance(question: str, documents: dict[str, Tiers]) -> dict[str, float]:
    """From 0 to 1: the share of the question's words that each document holds, rare words counting most."""
    held = {title: set(terms(f"{title}\n{tiers['full']}")) for title, tiers in documents.items()}
    weights = {
        word: math.log(1 + len(held) / max(1, sum(word in each for each in held.values())))
        for word in terms(question)
    }
    total = sum(weights.values()) or 1
    return {title: sum(w for word, w in weights.items() if word in held[title]) / total for title in held}


def choose_tiers(
    documents: dict[str, Tiers], relevance: dict[str, float], budget_tokens: int, count: CountText
) -> dict[str, str]:
    """Return {title: the name of the tier to send}, most relevant first, within budget_tokens in total.

    documents[title][tier] is a text, and its size is count(text). TIER_FLOORS lists the tiers from the
    longest to the shortest. A document may use a tier if its relevance is at least that tier's floor.
    Take the documents from the most relevant down; on a tie, keep their order in `documents`.
    Give each one the longest tier that it may use and that fits what is left of the budget.
    If there is no such tier, leave the document out. Do not modify the arguments.
    Example: a document with relevance 0.7 gets "detailed". If that does not fit, try "overview".
    """
    ### BEGIN SOLUTION
    chosen = {}
    for title in sorted(documents, key=lambda title: -relevance[title]):
        for tier, floor in TIER_FLOORS.items():
            if relevance[title] >= floor and (tokens := count(documents[title][tier])) <= budget_tokens:
                chosen[title] = tier
                budget_tokens -= tokens
                break
    return chosen
    ### END SOLUTION
