"""Offloading a large result."""

from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import count_words, words
from contextgrader.labs.tool_output import calls_in, numbers_in, require_within

NO_CALL = Misconception(
    "did not say how to fetch the text",
    "The agent cannot see the store. It knows only what your text tells it.",
)
OFFLOADS_ALL = Misconception(
    "offloaded a result that fits", "A fetch costs a whole request. That is more than a small result costs."
)
OVERWRITES = Misconception(
    "overwrote a stored result",
    "An earlier message still holds that handle, and would now fetch the wrong text.",
)


class Store(dict[str, str]):
    """Not a plain dict, so that the answer is given this very object, and may change it."""


def fetch(handle: str, query: str) -> None:
    """The tool as the agent sees it."""


def result(rng: Random, lines: int, words_a_line: int) -> str:
    return "\n".join(f"{words(rng, words_a_line - 1)} x{rng.randrange(10**6)}x" for _ in range(lines))


def large_results(rng: Random) -> Iterator[Case]:
    for lines, words_a_line in ((23, 4), (61, 6), (300, 5), (7, 90), (1, 400)):
        yield {"text": result(rng, lines, words_a_line), "budget_tokens": rng.randint(50, 70)}


def stored_handle(offload: Answer, text: str, store: Store, budget_tokens: int) -> tuple[str, str]:
    """The stub that the answer returns, and the handle in it, provided that the handle leads to the text."""
    stub = offload(text, store, budget_tokens, count_words)
    if stub == text:
        raise Mistake(
            "returned a large result as it was",
            f"It has {count_words(text)} tokens (here, a word is one token).",
        )
    require_within(stub, budget_tokens)
    if text not in store.values():
        concept = "Offloading differs from cutting because nothing is lost."
        raise Mistake("did not store the whole text", f"It left store={brief(dict(store))}.", concept=concept)
    calls = calls_in(stub, fetch)
    if not calls:
        raise NO_CALL.seen(f"Got {brief(stub)}.")
    handle = calls[0].arguments["handle"]
    if store.get(handle) != text:
        detail = f"The call has handle={handle!r}, and the keys of the store are {list(store)}."
        raise Mistake("gave a handle that is not the text's key in the store", detail)
    if calls[0].arguments["query"] != "...":
        concept = "Only the agent knows what it needs. Write query=... and it fills that in."
        raise Mistake("chose the query itself", f"It wrote {calls[0].arguments}.", concept=concept)
    return stub, handle


def stores(offload: Answer, text: str, budget_tokens: int) -> None:
    stub, _ = stored_handle(offload, text, Store(), budget_tokens)
    concept = "A model decides whether to fetch by what the result is, and how large."
    if " ".join(text.split()[:3]) not in stub:
        raise Mistake("did not show how the text begins", f"Got {brief(stub)}.", concept=concept)
    if not numbers_in(stub) & {count_words(text), len(text.splitlines())}:
        detail = (
            f"Expected {count_words(text)} (tokens) or {len(text.splitlines())} (lines) in {brief(stub)}."
        )
        in_characters = len(text) in numbers_in(stub)
        fault = "gave the size in characters" if in_characters else "did not say how large the text is"
        raise Mistake(fault, detail, concept=concept)


def sequences(rng: Random) -> Iterator[Case]:
    for oldest_is_deleted in (False, True):
        texts = [result(rng, 30, 5) for _ in range(3)]
        yield {"_small": result(rng, 10, 6), "_texts": texts, "oldest_is_deleted": oldest_is_deleted}


def loses_nothing(offload: Answer, _small: str, _texts: list[str], oldest_is_deleted: bool) -> None:
    store = Store()
    for text in (_small[:20], _small):
        if offload(text, store, 60, count_words) != text or store:
            detail = f"The text had {count_words(text)} tokens, and the budget was 60."
            raise OFFLOADS_ALL.seen(detail)
    given: list[str] = []
    for text in _texts:
        if oldest_is_deleted and len(given) == 2:
            del store[given[0]]
        _, handle = stored_handle(offload, text, store, 60)
        if handle in given[oldest_is_deleted and len(given) == 2 :]:
            detail = f"Over {len(given) + 1} calls it gave the handles {[*given, handle]}."
            raise OVERWRITES.seen(detail)
        given.append(handle)


OFFLOAD = Exercise(
    "offload",
    returns=str,
    parts=(
        Part("stores", "stores a large result and says how to fetch it", large_results, stores),
        Part("safe", "leaves small results alone and overwrites nothing", sequences, loses_nothing),
    ),
    misconceptions=(NO_CALL, OFFLOADS_ALL, OVERWRITES),
    hints=(
        "Your text is all that the agent will know about the result. What does it need to get a line back?",
        "Write the marker first, since it must be there. Then use some of the remaining room for the start "
        "of the text. One line can be larger than the whole budget, so count in words, not lines.",
        "Return the text if it fits. For the handle, count up until a name is not in the store, or use a "
        "hash of the text. Take the first ten or so words as a preview, and drop words from its end while "
        "the preview and the marker together are over the budget.",
    ),
    why="The store holds the whole text, so nothing is lost. The marker is complete in itself: the size, the "
    "handle and the call. A handle is checked against the store, so an old marker never leads to a new text.",
)
