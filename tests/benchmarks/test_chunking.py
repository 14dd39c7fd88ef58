"""Chunking's CPU time at the size of lesson 07's report, and at ten and a hundred times that."""

import math
import time
import timeit

import pytest

from contextkeeper.chunking import chunk_text
from contextlab.material.inspection import REPORT

NOISE = 1.3  # allowed for timing error; quadratic growth would be over by a factor of 8
TEXTS = {
    "prose": REPORT,
    "one paragraph": " ".join(REPORT.replace("#", "").split()) + " ",
    "no boundaries": "x" * len(REPORT),
}


def cpu_seconds(text, runs):
    """With the default counter, which has no cache that repeated text could flatter."""
    timer = timeit.Timer(lambda: chunk_text(text, 330, 60), timer=time.process_time)
    return min(timer.repeat(5, runs)) / runs


@pytest.mark.parametrize("kind", TEXTS)
def test_chunking_grows_no_faster_than_n_log_n(kind):
    text = TEXTS[kind]
    seconds = {times: cpu_seconds(text * times, max(1, 30 // times)) for times in (1, 10, 100)}
    print(f"\n{kind}, {len(text):,} characters: {1_000 * seconds[1]:.1f} ms of CPU")
    for times in (1, 10):
        characters = len(text) * times
        growth, n_log_n = seconds[10 * times] / seconds[times], 10 * math.log(10 * characters, characters)
        print(
            f"  {10 * times} times: {1_000 * seconds[10 * times]:.1f} ms, "
            f"{growth:.1f} times the size before (n log n: {n_log_n:.1f})"
        )
        assert growth <= NOISE * n_log_n
