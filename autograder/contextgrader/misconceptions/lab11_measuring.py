"""Usual mistakes in lab 11."""

from itertools import pairwise

from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.comparing import find_knee, sign_test
from contextkeeper.costs import break_even_turn
from contextkeeper.experiment import run_trials

ROTATED = "settings[first:] + settings[:first]"
USUAL: Usual = {}

USUAL[run_trials] = {
    "The first call for a case is slower. Rotate the settings by one place for each case.": {
        "always runs the settings in the same order": edit(ROTATED, "settings"),
        "reverses the settings for every second case, so a middle one is never first": edit(
            ROTATED, "settings[::-1] if number % 2 else settings"
        ),
    },
    "Use the case's number modulo len(settings).": {
        "stops rotating when there are more cases than settings": edit(" % len(settings)", "")
    },
    "A slow period of the service would then look like that setting's fault.": {
        "runs all the cases of one setting before the next": lambda cases, settings, *rest: [
            trial for setting in settings for trial in run_trials(cases, [setting], *rest)
        ]
    },
}

ONE_SIDE, EXACT_SPLIT = edit("2 * ways", "ways"), edit("range(fewer + 1)", "[fewer]")
FIRST_AHEAD = edit("min(wins.count(True), wins.count(False))", "wins.count(False)")

USUAL[sign_test] = {
    "Luck can help either setting. Count the uneven splits in both directions.": {
        "counts one direction only": ONE_SIDE
    },
    "A question with equal scores says nothing. Leave it out of the wins and of the tosses.": {
        "counts ties as tosses": edit("len(wins)", "len(first)"),
        "counts ties as losses": edit(" if a != b", ""),
    },
    "Add up this split and every more uneven one, for both sides.": {
        "counts only this exact split": EXACT_SPLIT,
        "leaves out the split that was seen": edit("fewer + 1", "fewer"),
        "counts only this exact split, in one direction": EXACT_SPLIT | ONE_SIDE,
        "returns the chance that the first setting wins this often, which is one direction only": (
            FIRST_AHEAD | ONE_SIDE
        ),
    },
    "Start from the smaller of the two numbers of wins.": {
        "assumes that the first setting is the one ahead": FIRST_AHEAD
    },
    "first[i] and second[i] belong to the same question.": {
        "compares the scores in sorted order, not question by question": edit(
            "first, second", "sorted(first), sorted(second)"
        )
    },
}


def _first_small_gain(points: dict[int, tuple[float, float]], tolerance: float) -> int:
    steps = pairwise(sorted(points))
    return next((a for a, b in steps if points[b][1] - points[a][1] <= tolerance), max(points))


COST, QUALITY = "points[setting][0], ", "-points[setting][1], "  # the first two items of the solution's key

USUAL[find_knee] = {
    "A setting that is nearly as good may cost much less.": {
        "ignores the tolerance, and takes the best quality": edit("tolerance", "0")
    },
    "Measure from the best quality of any setting. Quality can stay flat and then rise, or rise and then "
    "fall.": {
        "stops at the first step that gains little": _first_small_gain,
        "takes the largest setting's quality for the best": edit("best -", "points[max(points)][1] -"),
    },
    "It is a difference: best - quality <= tolerance.": {
        "treats the tolerance as a percentage of the best quality": edit(
            "tolerance", "best * tolerance / 100"
        )
    },
    "A larger setting can cost less. Compare the costs.": {
        "takes the smallest setting, not the cheapest": edit(COST + QUALITY, "")
    },
    "Of the settings that are good enough, take the lowest cost, then the higher quality, then the "
    "smallest.": {
        "compares only the cost, and has no rule for a tie": edit(QUALITY + "setting", ""),
        "does not use the quality to break a tie": edit(QUALITY, ""),
        "does not take the smallest of settings that tie": edit(QUALITY + "setting", QUALITY),
    },
    "The contract asks for the cheapest setting that is within the tolerance of the best.": {
        "takes the most quality for its cost": lambda points, _: max(
            points, key=lambda setting: points[setting][1] / points[setting][0]
        )
    },
    "First keep only the settings that are within the tolerance of the best.": {
        "takes the cheapest setting, whatever its quality": edit("min(good_enough", "min(points")
    },
}

FIRST_SAVING, EACH_TURN = edit("since = turn", "return turn"), edit("lead +=", "lead =")
LEAD_AT = edit("+= saved[turn]", "= sum(saved[each] for each in saved if each <= turn)")

USUAL[break_even_turn] = {
    "One prune can cancel an early saving. The answer is the turn at which the last saving begins.": {
        "returns the first cheaper turn, even if the saving is lost later": FIRST_SAVING
    },
    "An expensive turn must be paid back before anything is saved.": {
        "compares each turn's cost, not the running totals": EACH_TURN
    },
    "Compare the running totals, and find where the last saving begins.": {
        "returns the first turn that is cheaper by itself": FIRST_SAVING | EACH_TURN
    },
    "Equal is not cheaper.": {"treats equal totals as cheaper": edit("<= 0", "< 0")},
    "dict(calls) keeps the last cost of a turn. Add the costs up instead.": {
        "keeps only one call of each turn": edit("cost in calls", "cost in dict(calls).items()")
    },
    "Go through the turns of both lists in order, and add up every call of a turn.": {
        "looks only at the baseline's turns": edit("sorted(saved)", "sorted(dict(baseline))") | LEAD_AT,
        "looks only at the managed list's turns": edit("sorted(saved)", "sorted(dict(managed))") | LEAD_AT,
        "pairs the calls by their place in the lists, not by turn": lambda baseline, managed: break_even_turn(
            baseline[: len(managed)],
            [(turn, cost) for (turn, _), (_, cost) in zip(baseline, managed, strict=False)],
        ),
    },
}
