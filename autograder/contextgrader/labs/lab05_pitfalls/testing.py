"""`verify_pruner`: the learner writes the test, and the check supplies what is tested."""

from collections.abc import Iterator
from functools import partial
from random import Random

from contextgrader.answer import Answer, Raised
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.lab05_pitfalls.pruners import PLAINLY_BROKEN, SOUND, SUBTLY_BROKEN, Pruner, on_trial


def line_up(pruners: dict[str, Pruner], rng: Random) -> Iterator[Case]:
    """Shuffled, so that a test cannot tell a pruner by its place."""
    for name in rng.sample(list(pruners), len(pruners)):
        yield {"the_pruner": name, "_pruner": pruners[name]}


def tells_apart(verify_pruner: Answer, the_pruner: str, _pruner: Pruner) -> None:
    try:
        with on_trial(_pruner) as prune:
            verify_pruner(prune)
    except Raised as raised:
        if the_pruner not in SOUND:
            return
        if not isinstance(raised.error, AssertionError):
            raise
        concept = "Assert what is promised, not what one pruner would return. There are many right answers."
        raise Mistake("failed a sound pruner", raised.detail, concept=concept) from None
    if the_pruner not in SOUND:
        concept = "A fault is caught only if one input brings it out and one assertion looks for it."
        raise Mistake("passed a broken pruner", "Expected an assertion to fail.", concept=concept)


VERIFY_PRUNER = Exercise(
    "verify_pruner",
    returns=None,
    parts=(
        Part(
            "plain",
            "passes sound pruners and catches plain faults",
            partial(line_up, SOUND | PLAINLY_BROKEN),
            tells_apart,
        ),
        Part(
            "subtle", "catches faults that few inputs bring out", partial(line_up, SUBTLY_BROKEN), tells_apart
        ),
    ),
    hints=(
        "Do not work out what the pruner should return. Turn each promise into an assertion about what it "
        "does return. Then ask which input would tempt a pruner to break that promise.",
        "One history is enough if it has several exchanges, no two alike, with a tool call in an older one. "
        "You need not guess the awkward budgets: try every one from 0 to the history's total.",
        "Let count be lambda message: 1. For each budget, pass prune a copy, plain(history), and compare the "
        "copy with the history afterwards. exchanges(result) must equal the history's exchanges that appear "
        "in it, and end with the newest. Then assert the two promises about size.",
    ),
    why="The assertions restate the promises, so any sound pruner passes. Trying every budget aims a cut at "
    "every message, and covers an exact fit and a newest exchange that is too large, without having to think "
    "of them.",
)
