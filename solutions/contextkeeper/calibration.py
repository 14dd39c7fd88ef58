"""Fit a cheap estimate to real counts, and work out what a whole conversation is billed."""

import math
import statistics
from collections.abc import Sequence

from contextlab.errors import ContextLabError
from contextlab.messages import CountText
from contextlab.pricing import dollars


class CalibrationError(ContextLabError, ValueError):
    """The samples are too few, or too much alike, to show how the count follows the estimate."""


def fit_calibration(estimates: list[int], counts: list[int]) -> tuple[float, float]:
    """Return (scale, overhead) such that scale * estimate + overhead is a safe prediction of the count.

    Sample i was estimated at estimates[i] and really counted counts[i]. At least two estimates differ.
    If the samples lie on one straight line, return that line. If they scatter, return a line that
      is safe:   no count is above it, and
      is close:  its widest gap to a count is at most twice that of a least-squares line made safe.
    Do not modify the lists.
    Example: estimates [10, 20, 40] and counts [22, 37, 67] give (1.5, 7.0).
    """
    ### BEGIN SOLUTION
    scale = statistics.linear_regression(estimates, counts).slope
    overhead = max(count - scale * estimate for estimate, count in zip(estimates, counts, strict=True))
    return scale, overhead
    ### END SOLUTION


def calibrate(estimate: CountText, count: CountText, texts: Sequence[str]) -> CountText:
    """A corrected `estimate` that is never under `count` on `texts`, and calls `count` no more after this.

    It is only as good as its samples: give it texts of the kinds and lengths that you will really send.
    """
    estimates = [estimate(text) for text in texts]
    if len(set(estimates)) < 2:
        raise CalibrationError(
            f"a line needs two different estimates, but {len(texts):,} texts gave {len(set(estimates))}; "
            "add a much shorter or a much longer text."
        )
    scale, overhead = fit_calibration(estimates, [count(text) for text in texts])
    if scale <= 0:
        raise CalibrationError(
            f"the counts do not rise with the estimates (the slope is {scale:.2f}); "
            "use texts of one kind and of many lengths."
        )
    return lambda text: max(0, math.ceil(scale * estimate(text) + overhead))


def billed_input(turns: list[tuple[int, int]], system_tokens: int) -> list[int]:
    """Return the input tokens that each turn of a conversation is billed for.

    Each turn is (question_tokens, reply_tokens) and makes one request. That request holds the system
    prompt, everything said in earlier turns, and the new question. Nothing is ever left out.
    Do not modify turns.
    Example: billed_input([(10, 50), (20, 30)], 100) is [110, 180].
    """
    ### BEGIN SOLUTION
    billed = []
    held_tokens = system_tokens
    for question_tokens, reply_tokens in turns:
        billed.append(held_tokens + question_tokens)
        held_tokens += question_tokens + reply_tokens
    return billed
    ### END SOLUTION


def conversation_dollars(turns: list[tuple[int, int]], system_tokens: int, model: str) -> float:
    """What all these turns cost, replies included, with nothing cached or pruned."""
    return sum(
        dollars({"input_tokens": input_tokens, "output_tokens": reply_tokens}, model)
        for input_tokens, (_, reply_tokens) in zip(billed_input(turns, system_tokens), turns, strict=True)
    )
