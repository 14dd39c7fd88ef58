"""Checks for lab 11: run trials fairly, test a difference, find the knee, and find when pruning pays."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from math import isclose
from random import Random
from typing import Any

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextkeeper import comparing, costs, experiment

Pair = tuple[str, int]
Points = dict[int, tuple[float, float]]


class Service:
    """What is being measured. Each call takes its own time, and some fail."""

    def __init__(self, failing: dict[Pair, Exception]) -> None:
        self.failing, self.now = failing, 1_000.0
        self.calls: list[tuple[str, int, Any, float]] = []

    def clock(self) -> float:
        return self.now

    def attempt(self, case: str, setting: int) -> str:
        seconds, answer = 0.25 * (1 + setting + len(self.calls) % 3), f"answer to {case} with {setting}"
        self.now += seconds
        self.calls.append((case, setting, self.failing.get((case, setting), answer), seconds))
        if (case, setting) in self.failing:
            raise self.failing[case, setting]
        return answer


def designs(rng: Random) -> Iterator[Case]:
    for cases, settings in ((1, 1), (1, 2), (2, 2), (3, 3), (0, 2), (4, 2), (5, 3), (7, 5), (12, 4)):
        yield {"cases": [f"q{n}" for n in range(1, cases + 1)], "settings": rng.sample(range(16), settings)}


def troubled_designs(rng: Random) -> Iterator[Case]:
    for number, case in enumerate(case for case in designs(rng) if case["cases"]):
        kind = (ConnectionError, ValueError, RuntimeError)[number % 3]
        yield case | {"failing": {(case["cases"][0], rng.choice(case["settings"])): kind("overloaded")}}
    yield {"cases": ["q1"], "settings": [0], "failing": {("q1", 0): Interrupt()}}


class Interrupt(KeyboardInterrupt):
    """A pretended Ctrl+C, told apart from a real one."""


def runs_each_once(
    run_trials: Answer, cases: list[str], settings: list[int], failing: dict[Pair, Exception] | None = None
) -> list[Pair]:
    service = Service(failing or {})
    trials = run_trials(cases, settings, service.attempt, service.clock)
    ran = [call[:2] for call in service.calls]
    if Counter(ran) != Counter((case, setting) for case in cases for setting in settings):
        concept = "Settings can be compared only if they all meet the same cases."
        raise Mistake("did not try every pair exactly once", f"It tried {brief(ran)}.", concept=concept)
    detail = versus(service.calls, trials)
    if [trial[:3] for trial in trials] != [call[:3] for call in service.calls]:
        if len(trials) < len(ran):
            raise Mistake(
                "left a trial out of its results", detail, concept="A failed trial is a result too."
            )
        concept = "A trial is (case, setting, result, seconds). A failure's result is the exception itself."
        raise Mistake("did not record each result, in the order run", detail, concept=concept)
    if not all(isclose(trial[3], call[3]) for trial, call in zip(trials, service.calls, strict=True)):
        concept = (
            "Read the clock that you were given just before each attempt and just after, even a failed one."
        )
        raise Mistake("timed something other than the attempt", detail, concept=concept)
    return ran


def takes_turns(run_trials: Answer, cases: list[str], settings: list[int]) -> None:
    ran = runs_each_once(run_trials, cases, settings)
    firsts = [next(group)[1] for _, group in groupby(ran, key=lambda pair: pair[0])]
    if len(firsts) != len(cases):
        concept = "If one setting runs all its cases while the service is slow, that setting gets the blame."
        raise Mistake("did not finish one case before the next", f"It ran {brief(ran)}.", concept=concept)
    times_first = {setting: firsts.count(setting) for setting in settings}
    if max(times_first.values()) - min(times_first.values()) > 1:
        concept = "The first call for a case is slower, so each setting must take its turn to go first."
        raise Mistake("let one setting go first too often", f"Times first: {times_first}.", concept=concept)


def survives(
    run_trials: Answer, cases: list[str], settings: list[int], failing: dict[Pair, Exception]
) -> None:
    try:
        runs_each_once(run_trials, cases, settings, failing)
    except Interrupt:
        return
    except Raised as raised:
        if raised.error not in failing.values():
            raise
        concept = "The trials already run have been paid for. Record the exception and carry on."
        raise Mistake("lost every trial to one failure", concept=concept) from None
    if any(isinstance(error, Interrupt) for error in failing.values()):
        concept = "The user must be able to stop it. Catch Exception, not everything."
        raise Mistake("caught a KeyboardInterrupt", concept=concept)


def contest(rng: Random, wins: int, losses: int, ties: int, top: int = 1) -> Case:
    pairs = [sorted(rng.sample(range(top + 1), 2), reverse=n < wins) for n in range(wins + losses)]
    pairs += [[rng.randint(0, top)] * 2 for _ in range(ties)]
    rng.shuffle(pairs)
    return {"first": [pair[0] for pair in pairs], "second": [pair[1] for pair in pairs]}


def contests(rng: Random) -> Iterator[Case]:
    for split in ((2, 0, 0), (3, 0, 0), (0, 3, 0), (3, 1, 0), (3, 0, 2), (1, 5, 1), (8, 2, 14)):
        yield contest(rng, *split)
    yield contest(rng, rng.randint(12, 20), rng.randint(2, 9), 30)


def awkward_contests(rng: Random) -> Iterator[Case]:
    for split in ((0, 0, 0), (0, 0, 3), (1, 0, 0), (1, 1, 0), (3, 3, 1), (4, 1, 1), (2, 6, 2)):
        yield contest(rng, *split, top=9)


def gives_the_chance(sign_test: Answer, first: list[float], second: list[float]) -> None:
    got, expected = sign_test(first, second), comparing.sign_test(first, second)
    if isclose(got, expected):
        return
    wins, losses = (
        sum(a > b for a, b in zip(*pair, strict=True)) for pair in ((first, second), (second, first))
    )
    detail = (
        f"That is {wins} wins to {losses}, of {len(first)} questions. Expected {expected:.6g}, got {got:.6g}."
    )
    if got > 1:
        concept = "Doubling counts an even split twice. A chance is at most 1."
        raise Mistake("gave a chance above 1", detail, concept=concept)
    raise Mistake(f"gave too {'high' if got > expected else 'low'} a chance", detail)


def curves(rng: Random) -> Iterator[Case]:
    shapes = ((0, 90), (0, 88, 90), (0, 85, 90), (0, 50, 50, 90), (0, 82, 86, 90), (0, 90, 70), (0, 36, 40))
    for qualities in (*shapes, *([0, *sorted(rng.sample(range(40, 100), 4))] for _ in range(4))):
        each = rng.choice([20, 30, 40])
        points = {
            n: (50 + each * n, quality) for n, quality in zip(experiment.COUNTS, qualities, strict=False)
        }
        yield {"points": points, "tolerance": 5}


def untidy_curves(rng: Random) -> Iterator[Case]:
    yield {"points": {rng.randint(0, 9): (50, 0)}, "tolerance": 0}
    yield {"points": {3: (200, 90), 5: (150, 90)}, "tolerance": 0}
    yield {"points": {3: (100, 60), 5: (110, 90)}, "tolerance": 30}
    yield {"points": {3: (100, 88), 5: (100, 90)}, "tolerance": 5}
    yield {"points": {15: (100, 90), 10: (100, 90), 20: (100, 90)}, "tolerance": 5}
    for size in (3, 4, 5, 6, 8, 8):
        points = {n: (50 * rng.randint(1, 4), 10 * rng.randint(5, 9)) for n in rng.sample(range(20), size)}
        yield {"points": points, "tolerance": rng.choice([0, 10, 25])}


def finds_the_knee(find_knee: Answer, points: Points, tolerance: float) -> None:
    got, expected = find_knee(points, tolerance), comparing.find_knee(points, tolerance)
    if got == expected:
        return
    detail = f"Expected {expected}, got {got}."
    if got not in points:
        raise Mistake("did not return one of the settings", detail, concept="The settings are the keys.")
    if max(quality for _, quality in points.values()) - points[got][1] > tolerance:
        raise Mistake("chose a setting whose quality is too low", detail)
    if points[got][0] > points[expected][0]:
        raise Mistake("did not choose the cheapest setting that is good enough", detail)
    concept = "At equal cost take the higher quality, and then the smaller setting."
    raise Mistake("broke a tie the wrong way", detail, concept=concept)


def races(rng: Random) -> Iterator[Case]:
    paces = ([4], [6], [9, 2, 2], [4, 9, 2, 2], [4, 4, 9], [7, 3, 4], [6, 4], [4, 6, 4], [3, 6, 3], [9, 4, 4])
    for managed in (*paces, *(rng.choices([1, 2, 3, 14], k=size) for size in (6, 8, 10, 20))):
        yield {
            "baseline": [(turn, 5) for turn in range(1, len(managed) + 1)],
            "managed": [*enumerate(managed, 1)],
        }


def untidy_races(rng: Random) -> Iterator[Case]:
    yield {"baseline": [], "managed": []}
    yield {"baseline": [(1, 5)], "managed": [(1, 3), (1, 3)]}
    yield {"baseline": [(1, 5), (4, 5)], "managed": [(1, 6)]}
    yield {"baseline": [(1, 5), (3, 5)], "managed": [(1, 1), (2, 6)]}
    yield {"baseline": [(2, 9), (1, 1)], "managed": [(2, 1), (1, 2)]}
    for size in (3, 4, 6, 9, 9, 20):
        baseline, managed = (
            [(rng.randint(1, size), rng.randint(1, top)) for _ in range(size)] for top in (9, 7)
        )
        yield {"baseline": baseline, "managed": managed}


def finds_the_turn(break_even_turn: Answer, baseline: costs.Spending, managed: costs.Spending) -> None:
    def lead(turn: int) -> float:
        spent = [sum(cost for at, cost in calls if at <= turn) for calls in (baseline, managed)]
        return spent[0] - spent[1]

    got, expected = break_even_turn(baseline, managed), costs.break_even_turn(baseline, managed)
    if got == expected:
        return
    turns = sorted({turn for turn, _ in baseline + managed})
    leads = {turn: lead(turn) for turn in turns}
    detail = f"Saved so far, by turn: {brief(leads)}. Expected {expected}, got {got}."
    if got is not None and lead(got) <= 0:
        raise Mistake("named a turn at which nothing had been saved", detail)
    if got is not None and any(lead(turn) <= 0 for turn in turns if turn > got):
        concept = (
            "One prune can cancel an early saving. The answer is the turn at which the last saving begins."
        )
        raise Mistake("named a turn after which `managed` is not always cheaper", detail, concept=concept)
    raise Mistake("missed the turn from which `managed` stays cheaper", detail)


EXERCISES = (
    Exercise(
        "run_trials",
        returns=list[tuple[Any, Any, Any, float]],
        parts=(
            Part("runs", "tries and times every pair once", designs, runs_each_once),
            Part("fair", "lets the settings take turns to go first", designs, takes_turns),
            Part("survives", "records a failure and carries on", troubled_designs, survives),
        ),
        hints=(
            "Suppose that the service is slow for one minute. Which order of trials spreads that minute over "
            "all the settings?",
            "Cases make the outer loop. Rotate the list of settings by one place for each new case.",
            "For case number i, let first = i % len(settings) and loop over settings[first:] + "
            "settings[:first]. Read the clock, call attempt inside try and except Exception, read the clock "
            "again, and append.",
        ),
        why="Neighbouring trials meet the same conditions, and rotation shares out the cold first call "
        "exactly, where shuffling would do so only on average. `except Exception` keeps the paid trials "
        "and still lets Ctrl+C through.",
        library=(experiment.run_trials,),
    ),
    Exercise(
        "sign_test",
        returns=float,
        parts=(
            Part("chance", "gives the chance of so uneven a split", contests, gives_the_chance),
            Part("edges", "handles draws, ties and graded scores", awkward_contests, gives_the_chance),
        ),
        hints=(
            "Five coins fall 4 to 1. Which other results are as uneven as that, or more uneven?",
            "Count each side's wins. Of the 2 ** tosses ways for the coins to fall, count those that are "
            "at least as uneven as your split.",
            "Let fewer be the smaller number of wins. Add comb(tosses, k) for k from 0 to fewer, double it "
            "for the other side, divide by 2 ** tosses, and cap the result at 1.",
        ),
        why="Pairing by question cancels how hard each question is. The two tails are mirror images, so one "
        "is counted and doubled; they overlap only at an even split, where the chance is 1.",
        library=(comparing.sign_test,),
    ),
    Exercise(
        "find_knee",
        returns=int,
        parts=(
            Part("knee", "finds the cheapest setting that is good enough", curves, finds_the_knee),
            Part("untidy", "handles any order, and ties", untidy_curves, finds_the_knee),
        ),
        hints=(
            "Suppose the qualities are 0, 50, 50 and 90. What goes wrong if you stop at the first step "
            "that gains little?",
            "Do not compare neighbours. Find the best quality, keep the settings that are near enough to "
            "it, and choose.",
            "Keep each setting with best - quality <= tolerance. Return the min of those, with the key "
            "(cost, -quality, setting).",
        ),
        why="Measuring from the best point ignores flat parts and small drops in the curve, which in a "
        "small experiment are often noise. The tuple key settles ties without relying on the order of "
        "the dict.",
        library=(comparing.find_knee,),
    ),
    Exercise(
        "break_even_turn",
        returns=int | None,
        parts=(
            Part("lasts", "finds where the lasting saving begins", races, finds_the_turn),
            Part("calls", "handles several calls in a turn, or none", untidy_races, finds_the_turn),
        ),
        hints=(
            "Draw the saving so far against the turn. It may cross zero several times. Which crossing "
            "matters?",
            "First add up what each turn saved, in a dict. Then go through the turns in order with a running "
            "total.",
            "Keep `since`, at first None. After each turn, set it to None if the total saved is 0 or less; "
            "otherwise set it to this turn if it is None. Return it at the end.",
        ),
        why="Adding up by turn puts a summary call beside the request that needed it. The answer is reset "
        "whenever `managed` stops being cheaper, so only the start of the lasting saving is left.",
        library=(costs.break_even_turn,),
    ),
)
