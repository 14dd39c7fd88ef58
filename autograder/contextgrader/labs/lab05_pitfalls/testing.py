"""`verify_pruner`: the learner writes the test, and the check supplies what is tested."""

from collections.abc import Iterator
from functools import partial
from random import Random

from contextgrader.answer import Answer, Raised
from contextgrader.exercise import Case, Exercise, Misconception, Part
from contextgrader.labs.lab05_pitfalls.pruners import (
    OUT_OF_ORDER,
    PLAINLY_BROKEN,
    SOUND,
    SUBTLY_BROKEN,
    Pruner,
    on_trial,
)

NO_ASSERT = Misconception(
    "has no assert for a promise that the pruner broke", "Each promise needs an assert of its own."
)
NO_INPUT = Misconception(
    "never gives the pruner an input that shows its bug",
    "Some bugs show only with tool calls, or at one exact budget. Use a history with tools, and try every "
    "budget.",
)
TOO_STRICT = Misconception(
    "failed a correct pruner", "Assert only the four promises. Correct pruners can keep different exchanges."
)


def line_up(pruners: dict[str, Pruner], rng: Random) -> Iterator[Case]:
    """Shuffled, so that a test cannot tell a pruner by its place."""
    for name in rng.sample(list(pruners), len(pruners)):
        yield {"the_pruner": name, "_pruner": pruners[name]}


def tells_apart(verify_pruner: Answer, the_pruner: str, _pruner: Pruner) -> None:
    broken: list[str] = []
    try:
        with on_trial(_pruner, broken) as prune:
            verify_pruner(prune)
    except Raised as raised:
        if the_pruner not in SOUND:
            return
        if not isinstance(raised.error, AssertionError):
            raise
        raise TOO_STRICT.seen(raised.detail) from None
    if broken:
        raise NO_ASSERT.seen(f"On your inputs it broke a promise, and no assert failed: {broken[0]}.")
    if the_pruner not in SOUND | OUT_OF_ORDER:
        raise NO_INPUT.seen(f"This pruner {the_pruner}. On your inputs, it kept every promise.")


VERIFY_PRUNER = Exercise(
    "verify_pruner",
    returns=None,
    parts=(
        Part(
            "plain",
            "passes correct pruners and catches plain faults",
            partial(line_up, SOUND | PLAINLY_BROKEN),
            tells_apart,
        ),
        Part(
            "subtle",
            "catches faults that few inputs bring out",
            partial(line_up, SUBTLY_BROKEN | OUT_OF_ORDER),
            tells_apart,
        ),
    ),
    misconceptions=(NO_ASSERT, NO_INPUT, TOO_STRICT),
    hints=(
        "Do not work out what the pruner should return. Turn each promise into an assertion about what it "
        "does return. Then ask which input could make a pruner break that promise.",
        "One history is enough if it has several exchanges, no two alike, with a tool call in an older one. "
        "You need not guess the hard budgets: try every one from 0 to the history's total.",
        "Let count be lambda message: 1. For each budget, pass prune a copy, plain(history), and compare the "
        "copy with the history afterwards. exchanges(result) must equal the history's exchanges that appear "
        "in it, and end with the newest. Then assert the two promises about size.",
    ),
    why="The assertions restate the promises, so any correct pruner passes. Trying every budget tests a "
    "cut at every message. It also tests an exact fit, and a newest exchange that is too large.",
)
