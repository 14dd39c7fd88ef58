"""rank_memories. Only an order comes back, so each rule has a pair of memories that it alone decides."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextkeeper import memory
from contextlab.memories import Memory

NOW = datetime(2021, 3, 1, 12, tzinfo=UTC)  # long past, so that reading the real clock shows
Row = tuple[float, float, float]  # age in days, importance, similarity
Weights = tuple[float, float, float]


def case(rows: list[Row], weights: Weights = memory.WEIGHTS) -> Case:
    ages, importances, similarities = ([row[i] for row in rows] for i in range(3))
    columns = {"age_days": ages, "importance": importances, "similarities": similarities}
    return columns | {"weights": weights}


def ordinary(rng: Random) -> Iterator[Case]:
    yield case([(0, 5, 0.1), (0, 5, 0.9)])
    yield case([(0, 8, 0.1), (0, 5, 0.9)])
    yield case([(90, 0, 0.6), (0, 0, 0.42)])
    yield case([(0, 0, 0.38), (90, 0, 0.6)])
    yield case([(365, 10, 0), (0, 6, 0)], (0, 1, 0))
    yield case([(0, 4, 0), (365, 10, 0)], (0, 1, 0))
    yield case([(180, 10, 0), (0, 7.3, 0)], (0, 1, 0))
    for size in (3, 3, 4, 4, 6, 6, 9, 9, 20, 20):
        rows: list[Row] = [
            (rng.randrange(180), rng.randint(0, 10), rng.randrange(100) / 100) for _ in range(size)
        ]
        yield case(rows, rng.choice([memory.WEIGHTS, (0.3, 0.4, 0.3), (0.1, 0.7, 0.2)]))


def awkward(rng: Random) -> Iterator[Case]:
    yield case([])
    yield case([(200, 0, 0.5), (900, 0, 0.6)])
    yield case([(-90, 0, 0.5), (0, 0, 0.6)])
    yield case([(-365, 5, 0), (0, 6, 0)], (0, 1, 0))
    yield case([(0.5, 5, 0.5), (0.25, 5, 0.5)])
    yield case([(9, 5, 0.5)] * 3)
    yield case([(300, 2, 0.1), (400, 9, 0.9), (200, 5, 0.5)], (0, 0, 1))
    for size in (4, 6, 9, 20):
        ages = rng.sample(range(-60, 900), size)
        yield case([(age + 0.5, rng.randint(0, 10), rng.randrange(100) / 100) for age in ages])


def ranks(
    rank_memories: Answer,
    age_days: list[float],
    importance: list[float],
    similarities: list[float],
    weights: Weights,
) -> None:
    memories, signals = [], []
    for i, age in enumerate(age_days):
        when = (NOW - timedelta(days=age)).astimezone(timezone(timedelta(hours=(9, -8, 0)[i % 3])))
        memories.append(Memory(f"note {(i + 1) % len(age_days)}", when, importance[i]))
        age = max(age, 0)
        decayed = importance[i] / 10 / 2 ** (age / memory.HALF_LIFE_DAYS)
        signals.append((similarities[i], decayed, 1 - min(age / memory.RECENT_DAYS, 1)))
    weighted = [[w * signal for w, signal in zip(weights, row, strict=True)] for row in signals]
    scores = [sum(row) for row in weighted]
    got = rank_memories(memories, similarities, NOW, weights)
    if len(got) != len(memories) or set(got) != set(memories):
        concept = "Ranking only changes the order. The budget decides later what is left out."
        raise Mistake(
            "did not return each memory once", f"Got {len(got)} of {len(memories)}.", concept=concept
        )
    order = [memories.index(each) for each in got]
    for a, b in pairwise(order):
        if scores[a] < scores[b] - 1e-9 or (weighted[a] == weighted[b] and a > b):
            detail = f"The scores are {brief(scores)}, but it put memories[{a}] before memories[{b}]."
            detail += (
                f"\nTheir (similarity, importance, recency) are {brief(signals[a])} and {brief(signals[b])}."
            )
            tied = weighted[a] == weighted[b]
            raise Mistake("changed the order of equal scores" if tied else "put a lower score first", detail)


RANK_MEMORIES = Exercise(
    "rank_memories",
    returns=list[Memory],
    parts=(
        Part("weighs", "weighs similarity, fading importance and recency", ordinary, ranks),
        Part("ages", "handles very old, very new and equal memories", awkward, ranks),
    ),
    hints=(
        "A weighted sum is fair only while every signal stays between 0 and 1. Which ages would push one of "
        "them outside?",
        "Work out the age in days once, as a fraction and never below 0, and derive both signals from it. "
        "Subtracting two datetimes takes care of their time zones.",
        "The age is max((now - memory.when).total_seconds() / 86_400, 0). Halving is 0.5 ** (age / "
        "HALF_LIFE_DAYS), and recency is max(1 - age / RECENT_DAYS, 0). Sort the indexes by minus the score.",
    ),
    why="The clock is an argument, so the same memories always rank the same way. The two uses of max "
    "keep the signals between 0 and 1, which is what gives the weights their meaning.",
    library=(memory.rank_memories,),
)
