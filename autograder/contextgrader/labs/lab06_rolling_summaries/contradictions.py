"""Finding where a summary contradicts the original, and putting the original back."""

from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import WORDS
from contextkeeper import drift
from contextkeeper.drift import claims


def _example(original: list[str], summary: list[str], pairs: dict[int, int]) -> Case:
    expected = {summary[wrong]: original[right] for wrong, right in pairs.items()}
    return {"original": original, "summary": summary, "_expected": expected}


def _settings(rng: Random) -> tuple[list[str], list[int]]:
    return rng.sample(WORDS, 8), rng.sample(range(2, 99), 4)


def plain_drift(rng: Random) -> Iterator[Case]:
    for _ in range(2):
        (a, b, c, d, *_), (n, m, k, _) = _settings(rng)
        fact, ban = f"The {a} {b} is {n} mg.", f"Do not {c} the {d}."
        yield _example([fact], [f"The {a} {b} is {m} mg."], {0: 0})
        yield _example([ban], [f"Please {c} the {d}."], {0: 0})
        yield _example([f"Please {c} the {d}."], [ban], {0: 0})
        yield _example([fact, ban], [f"Our {b} for {a} is {n} mg.", f"Never {c} the {d}."], {})
        yield _example([fact, ban], [f"Do {c} the {d}.", f"The {a} {b} is {k} mg."], {0: 1, 1: 0})


def near_misses(rng: Random) -> Iterator[Case]:
    (a, b, c, d, e, f, *_), (n, m, k, j) = _settings(rng)
    fact, newer = f"The {a} {b} is {n} mg.", f"Now the {a} {b} is {m} mg."
    yield _example([], [fact], {})
    yield _example([fact], [f"The {a} {b} is low."], {})
    yield _example([fact], [f"The {a} {b} is {m} days."], {})
    yield _example([fact], [f"The {a} {b} is {n} mg or {m} mg."], {})
    yield _example([f"The {a} {b} is {n} mg or {m} mg."], [fact], {})
    yield _example([f"The {a} {b} is {n} mg for {k} days."], [f"{a} {b}: {n} mg for {j} days."], {0: 0})
    yield _example([fact], [f"The {a} is {m} mg."], {})
    yield _example([fact], [f"The {a} {b} {c} {d} {e} is {m} mg."], {})
    yield _example([fact], [f"The {a} {b} {c} {d} is {m} mg."], {0: 0})
    yield _example([f"The {a} {b} {c} {d} {e} {f} is {m} mg."], [fact], {0: 0})
    yield _example([fact], [f"The {c} {d} is {k} mg.", f"The {a} {b} is {m} mg."], {1: 0})
    yield _example([fact, newer], [f"Our {a} {b} is {m} mg."], {})
    yield _example([fact, newer], [f"Our {a} {b} is {n} mg."], {0: 1})
    exact = f"The {a} {b} {c} is {k} mg."
    yield _example([fact, exact, newer], [f"Our {a} {b} {c} is {k} mg."], {})
    yield _example([fact, exact, newer], [f"Our {a} {b} {c} is {m} mg."], {0: 1})


def finds(
    find_contradictions: Answer,
    original: list[str],
    summary: list[str],
    _expected: dict[str, str],
) -> None:
    texts = "\n".join(original), "\n".join(summary)
    given = [claims(text) for text in texts]
    if (found := find_contradictions(*given)) != _expected:
        if found.keys() == _expected.keys():
            fault = "gave the wrong source for a contradiction"
        elif _expected.keys() - found:
            fault = "missed a contradiction"
        else:
            fault = "reported a contradiction where there is none"
        topics = "; ".join(brief(set(claim.topic)) for text in texts for claim in claims(text))
        raise Mistake(fault, f"{versus(_expected, found)}\nThe topics, in order: {topics}.")
    if given != [claims(text) for text in texts]:
        raise Mistake("modified a claim", concept="The same original is checked against every generation.")


def _mending(rng: Random, size: int) -> tuple[list[str], dict[str, str]]:
    summary = [f"{word} {rng.randint(1, 9)}" for word in rng.sample(WORDS, size)]
    wrong = rng.sample(summary[:-1], max(1, size // 3))
    return summary, {sentence: f"{sentence.split()[0]} is {rng.randint(10, 99)} mg" for sentence in wrong}


def roomy(rng: Random) -> Iterator[Case]:
    for size in (2, 3, 5, 9):
        summary, corrections = _mending(rng, size)
        yield {"summary": summary, "corrections": corrections, "budget_tokens": 500}
    summary, corrections = _mending(rng, 3)
    original = next(iter(corrections.values()))
    yield {"summary": summary, "corrections": {}, "budget_tokens": 500}
    yield {"summary": summary, "corrections": dict.fromkeys(summary[::2], original), "budget_tokens": 500}
    yield {"summary": [*summary, original], "corrections": corrections, "budget_tokens": 500}
    yield {"summary": summary[-1:], "corrections": corrections, "budget_tokens": 500}


def tight(rng: Random) -> Iterator[Case]:
    for size in (2, 3, 4, 6, 9):
        summary, corrections = _mending(rng, size)
        needed = sum(len(corrections.get(sentence, sentence)) for sentence in summary)
        originals = sum(map(len, corrections.values()))
        for budget in (needed, needed - 1, (needed + originals) // 2, originals, originals - 1, 0):
            yield {"summary": summary, "corrections": corrections, "budget_tokens": budget}
    summary, corrections = _mending(rng, 2)
    (original,) = corrections.values()  # the summary quotes it already, and it is no less certain for that
    yield {"summary": [original, summary[-1]], "corrections": corrections, "budget_tokens": len(original)}


def prefers(
    prefer_original: Answer, summary: list[str], corrections: dict[str, str], budget_tokens: int
) -> None:
    mended = prefer_original(summary, corrections, budget_tokens, len)
    expected = drift.prefer_original(summary, corrections, budget_tokens, len)  # the contract allows no other
    if mended == expected:
        return
    detail = f"With count=len: {versus(expected, mended)}"
    if any(sentence in corrections for sentence in mended):
        concept = "Given both versions, a model has no way to know which to believe."
        raise Mistake("kept a sentence that is known to be wrong", detail, concept=concept)
    if len(set(mended)) < len(mended):
        raise Mistake("repeated a sentence", detail)
    if set(mended) - {corrections.get(sentence, sentence) for sentence in summary}:
        raise Mistake(
            "added a sentence",
            detail,
            concept="Add an original only in place of the wrong sentence that it corrects.",
        )
    if sum(map(len, mended)) > budget_tokens:
        raise Mistake("went over the budget", detail)
    if set(expected) & set(corrections.values()) - set(mended):
        concept = "An original is known to be right, so it is the last thing to go."
        raise Mistake("lost an original", detail, concept=concept)
    if set(mended) == set(expected):
        raise Mistake(
            "changed the order",
            detail,
            concept="An original takes the place of the wrong sentence that it corrects.",
        )
    raise Mistake(
        "dropped the wrong sentences",
        detail,
        concept="Drop the earliest first, and stop as soon as the rest fit.",
    )


FIND_CONTRADICTIONS = Exercise(
    "find_contradictions",
    returns=dict[str, str],
    parts=(
        Part("finds", "finds changed figures and flipped negations", plain_drift, finds),
        Part("careful", "picks the right source and raises no false alarm", near_misses, finds),
    ),
    hints=(
        "There are two questions for each claim of the summary: what is its source, and do the two agree?",
        "Topics are sets, so `&` gives the shared words. Choose one source before you look at any figure.",
        "Take the max of (words shared, index) over the original, and skip the claim if too few are shared. "
        "Then compare `negated`, and test isdisjoint on the values of each unit that both have.",
    ),
    why="Comparing with one source, the closest and latest, keeps a corrected value from counting against "
    "the summary. Comparing only shared units lets a summary leave things out, which is its job.",
    library=(drift.find_contradictions,),
)

PREFER_ORIGINAL = Exercise(
    "prefer_original",
    returns=list[str],
    parts=(
        Part("mends", "puts each original in its place, once", roomy, prefers),
        Part("fits", "makes room by dropping what is least certain", tight, prefers),
    ),
    hints=(
        "There are three kinds of sentence: right, wrong, and never checked. Which kind should you drop "
        "first to make room?",
        "Replace first and measure afterwards. You drop sentences in one order, but the result keeps the "
        "order of the summary.",
        "Replace with corrections.get and remove repeats with dict.fromkeys. List what may be dropped: "
        "the others, then the originals. Remove them one by one while the total is too high.",
    ),
    why="The wrong sentence goes altogether, so the model is never asked to choose. The budget still holds, "
    "and it is paid for with sentences that nobody has verified.",
    library=(drift.prefer_original,),
)
