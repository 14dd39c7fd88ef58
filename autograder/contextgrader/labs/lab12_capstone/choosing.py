"""choose_techniques. A technique is right if, and only if, the failure that it fixes can happen."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from contextgrader.answer import Answer
from contextgrader.capstone.workloads import Wanted, Workload
from contextgrader.exercise import Case, Exercise, Mistake, Part

REASONS = {
    "count first": "Any request can turn out too large, so every workload counts before it sends.",
    "rolling summary": "A summary is for a history that outgrows its budget; one that just fits needs none.",
    "archive": "An archive is needed when old details are asked for, and the history does not fit.",
    "pins": "A rule needs a pin only if the turn that gave it will be pruned.",
    "entity memory": "A new session starts empty however short the last one was, so size does not matter "
    "here.",
    "retrieval": "Retrieval is for a question about one passage, in sources too large to send whole.",
    "map-reduce": "When every part counts and the whole does not fit, every chunk has to be read.",
    "summary tiers": "Tiers are for the gist of sources that are too large to send whole.",
    "keywords": "Keywords improve a search for ids, so they need a search: retrieval, archive or memory.",
}
FOR_QUESTION: dict[Wanted, str] = {
    "one passage": "retrieval",
    "every item": "map-reduce",
    "the gist": "summary tiers",
}


def choose_techniques(workload: Workload) -> set[str]:
    prunes = workload.turns * workload.turn_tokens > workload.history_budget_tokens
    wanted = {
        "count first": True,
        "rolling summary": prunes,
        "archive": prunes and workload.asks_for_old_details,
        "pins": prunes and workload.has_standing_rules,
        "entity memory": workload.people_return,
        FOR_QUESTION[workload.asks_sources_for]: workload.source_tokens > workload.source_budget_tokens,
    }
    searches = any(wanted.get(name) for name in ("archive", "entity memory", "retrieval"))
    wanted["keywords"] = searches and workload.names_ids
    return {name for name, is_needed in wanted.items() if is_needed}


def small_and_large(rng: Random) -> tuple[Workload, Workload, Workload]:
    """A workload that exactly fills both budgets, one with too many turns, and one with too much to read."""
    turns, turn_tokens, source_tokens = (
        rng.randint(5, 40),
        50 * rng.randint(2, 12),
        1_000 * rng.randint(2, 30),
    )
    full = Workload(turns, turn_tokens, turns * turn_tokens, source_tokens, source_tokens)
    times = rng.randint(2, 20)
    return full, replace(full, turns=times * turns), replace(full, source_tokens=times * source_tokens)


def one_need(rng: Random) -> Iterator[Case]:
    full, long, wide = small_and_large(rng)
    workloads = [replace(full, turns=1, source_tokens=tokens) for tokens in (0, 500)] + [long]
    workloads += [replace(wide, asks_sources_for=question) for question in FOR_QUESTION]
    workloads += [replace(long, has_standing_rules=True), replace(long, asks_for_old_details=True)]
    workloads += [replace(long, people_return=True), replace(wide, names_ids=True)]
    return ({"workload": workload} for workload in workloads)


def every_mixture(rng: Random) -> Iterator[Case]:
    flags = ("has_standing_rules", "asks_for_old_details", "people_return", "names_ids")
    for bits in sorted(range(2 ** len(flags)), key=int.bit_count):
        full, long, wide = small_and_large(rng)
        chosen: Case = {flag: True for place, flag in enumerate(flags) if bits >> place & 1}
        for sizes in (full, long, wide, replace(long, source_tokens=wide.source_tokens)):
            for question in FOR_QUESTION:
                yield {"workload": replace(sizes, asks_sources_for=question, **chosen)}


def chooses(answer: Answer, workload: Workload) -> None:
    expected, got = choose_techniques(workload), answer(workload)
    detail = f"Expected {sorted(expected)}, got {sorted(got)}."
    if got - REASONS.keys():
        raise Mistake("named a technique that is not on the list", detail)
    for name, reason in REASONS.items():
        if name in expected - got:
            raise Mistake(f"left out {name!r}", detail, concept=reason)
        if name in got - expected:
            raise Mistake(f"chose {name!r} without need", detail, concept=reason)


CHOOSE_TECHNIQUES = Exercise(
    "choose_techniques",
    returns=set[str],
    parts=(
        Part("matches", "meets each need with its technique", one_need, chooses),
        Part("lean", "adds no cure for a failure that cannot happen", every_mixture, chooses),
    ),
    hints=(
        "For each technique, name the failure that it fixes. Can that failure happen to this workload?",
        "Two questions decide most of it: does the history fit, and do the sources? A history that fits "
        "keeps its rules and its details by itself. Sources that fit are sent whole, whatever the "
        "question.",
        "Start with counting. If the history overflows, add the summary, then look at rules and old details. "
        "If the sources overflow, choose by the question. Add memory if people return. Last, add keywords "
        "if there are ids and anything you have chosen is a search.",
    ),
    why="Every technique costs code, tokens and a new way to fail, so each is tied to the condition under "
    "which its failure can happen. Keywords come last, because they depend on the other choices.",
)
