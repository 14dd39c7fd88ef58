"""Reading measurements: how sure a figure is, whether a difference is luck, and where to stop spending."""

from collections.abc import Sequence
from math import comb
from random import Random
from statistics import fmean, quantiles

from contextkeeper.errors import SettingError

RESAMPLES = 2_000


def interval(values: Sequence[float], seed: int = 0) -> tuple[float, float]:
    """A 95% interval for the mean, by the bootstrap: draw as many values again, with repeats, many times.

    It is too narrow for a handful of values, and has no width at all when they are all alike.
    """
    if len(values) < 2:
        raise SettingError(f"an interval needs at least 2 values, but there are {len(values)}; measure more.")
    rng = Random(seed)
    cuts = quantiles([fmean(rng.choices(values, k=len(values))) for _ in range(RESAMPLES)], n=40)
    return cuts[0], cuts[-1]


def sign_test(first: list[float], second: list[float]) -> float:
    """Return the chance of a result at least this lopsided, if neither of two settings is really better.

    first[i] and second[i] are their scores on the same question; the higher score wins it, by whatever
    margin. A question with equal scores says nothing and is set aside. Treat each of the others as the
    toss of a fair coin, and return the chance of a split at least as uneven, in favour of either setting.
    With no questions left, that is 1. `comb(n, k)` counts the ways to win k of n. Do not modify the lists.
    Example: [1, 1, 1, 0, 1] against [0, 0, 0, 0, 1] is 3 wins to 0, and 2 of the 8 ways that three
    coins can fall are as uneven: return 0.25.
    """
    ### BEGIN SOLUTION
    wins = [a > b for a, b in zip(first, second, strict=True) if a != b]
    tosses, fewer = len(wins), min(wins.count(True), wins.count(False))
    ways = sum(comb(tosses, k) for k in range(fewer + 1))
    return min(2 * ways / (1 << tosses), 1.0)  # an even split is in both tails
    ### END SOLUTION


def find_knee(points: dict[int, tuple[float, float]], tolerance: float) -> int:
    """Return the cheapest setting whose quality is no more than `tolerance` below the best quality of any.

    `points` maps each setting to its (cost, quality), and has at least one. They come in any order, and
    a larger setting need not cost more or do better. Of equally cheap settings that qualify, return
    the one with the higher quality, and of those the smallest. Assume tolerance >= 0. Do not modify points.
    Example: for {0: (10, 0), 3: (40, 70), 5: (60, 88), 10: (110, 90)} and a tolerance of 5, return 5.
    """
    ### BEGIN SOLUTION
    best = max(quality for _, quality in points.values())
    good_enough = [setting for setting, (_, quality) in points.items() if best - quality <= tolerance]
    return min(good_enough, key=lambda setting: (points[setting][0], -points[setting][1], setting))
    ### END SOLUTION
