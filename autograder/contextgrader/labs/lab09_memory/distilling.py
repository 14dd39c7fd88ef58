"""is_faithful. Each case is a good rewrite, or one with a single known fault."""

from collections.abc import Iterator
from datetime import UTC, datetime
from random import Random

from contextgrader.answer import Answer
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextkeeper import memory_distilling
from contextlab.memories import Memory

# What is true of each rewrite.
GOOD = "every figure and the newest day are still there"
REPEAT = "only an earlier repeat is gone"
INVENTED = "a figure is invented"
LOST = "a figure is lost"
MOVED = "a figure is on a day on which it was not stated"
NEW_DAY = "a day is invented"
STALE = "a figure is gone from the last day on which it was stated"
NEWEST = "the newest day is lost"


def case(before: list[str], after: list[str], fact: str) -> Case:
    return {"before": before, "after": after, "_fact": fact}


def doses(rng: Random) -> Iterator[tuple[str, str, str, int, int]]:
    yield "2026-05-01", "2026-06-01", "2026-07-01", 5, 10
    for _ in range(3):
        days = [f"2025-{month:02}-{rng.randint(10, 28)}" for month in sorted(rng.sample(range(1, 13), 3))]
        low = rng.randint(1, 40)
        yield days[0], days[1], days[2], low, low + rng.randint(1, 40)


def changed_figures(rng: Random) -> Iterator[Case]:
    for one, two, _, a, b in doses(rng):
        first, second = f"{one}: She takes {a} mg.", f"{two}: It is now {b} mg."
        yield case([first], [f"{one}: {a} mg"], GOOD)
        yield case([first], [f"{one}: {a} mg, 99 days"], INVENTED)
        yield case([f"{one}: She takes 2.{a} mg."], [f"{one}: {a} mg"], INVENTED)
        yield case([first], [f"{one}: some mg"], LOST)
        yield case([first, second], [f"{one}: {a} mg", f"{two}: {b} mg"], GOOD)
        yield case([first, second], [f"{two}: {b} mg"], LOST)


def changed_days(rng: Random) -> Iterator[Case]:
    for one, two, three, a, b in doses(rng):
        first, second, third = f"{one}: {a} mg", f"{two}: {b} mg", f"{three}: {a} mg"
        yield case([first, second], [f"{one}: {b} mg", f"{two}: {a} mg"], MOVED)
        yield case([first, second], [f"{one}: {a} mg, then {b} mg", second], MOVED)
        yield case([f"{one}: Likes tea."], [f"{one}: Tea", f"{two}: Tea"], NEW_DAY)
        yield case([f"{one}: Likes tea."], [], NEWEST)
        yield case([f"{two}: Stopped.", first], [first], NEWEST)
        yield case([f"{one}: Likes tea.", f"{two}: Likes tea."], [f"{two}: Tea"], REPEAT)
        yield case([first, second, third], [second, third], REPEAT)
        yield case([third, second, first], [third, second], REPEAT)
        yield case([first, second, f"{three}: Back to {a} mg."], [first, second, f"{three}: Changed"], STALE)
        yield case([first, f"{one}: {b} kg"], [f"{one}: {b} kg, {a} mg"], GOOD)
        yield case([f"{one}: {a} mg, {b} kg"], [first, f"{one}: {b} kg"], GOOD)


def judges(is_faithful: Answer, before: list[str], after: list[str], _fact: str) -> None:
    def memories(lines: list[str], first_hour: int) -> list[Memory]:
        return [
            Memory(line[12:], datetime.fromisoformat(line[:10]).replace(hour=hour, tzinfo=UTC))
            for hour, line in enumerate(lines, first_hour)
        ]

    expected = _fact in (GOOD, REPEAT)
    if is_faithful(memories(before, 9), memories(after, 15)) != expected:
        detail = f"Expected {expected}, got {not expected}. (The memories' times of day all differ.)"
        raise Mistake(f"{'refused' if expected else 'accepted'} a rewrite in which {_fact}", detail)


IS_FAITHFUL = Exercise(
    "is_faithful",
    returns=bool,
    parts=(
        Part("figures", "notices a figure that was lost or invented", changed_figures, judges),
        Part("days", "holds each figure to its day, but lets repeats go", changed_days, judges),
    ),
    hints=(
        "Swap the dates of two doses, and every figure and every day is still there. What has changed?",
        "Turn each list into a set of (day, figure) pairs, and a set of days. Both rules are then questions "
        "about subsets.",
        "The pairs and days of after must be subsets of those of before. For each figure of before, find "
        "its latest day: that pair must be in after. So must the latest of all the days.",
    ),
    why="A figure means something only with its day, so the check works on pairs. Requiring just the last "
    "mention of each lets repeats go, and a value that comes back later must stay.",
    library=(memory_distilling.is_faithful,),
)
