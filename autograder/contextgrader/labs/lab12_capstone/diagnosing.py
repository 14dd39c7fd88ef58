"""diagnose. Each trace comes from running an agent, and its label from knowing how that agent is broken."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from random import Random

from contextgrader.answer import Answer
from contextgrader.capstone.agents import BROKEN, Design
from contextgrader.capstone.traces import Trace, traces
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextlab.material.boatyard import Probe, Week, blank_figures, boatyard_week, script

AMNESIA, DRIFT, VECTORS, ENTITY, HEALTHY = "amnesia", "drift", "vector-only", "entity", "healthy"
SIGNS = {
    AMNESIA: "The figure is missing, and none of the other three signs is there.",
    DRIFT: "The summary has the evidence's own sentence, with another figure in it.",
    VECTORS: "The question gave an id, and the search came back with other ids.",
    ENTITY: "The question named someone in the register, and the search came back with another's notes.",
    HEALTHY: "The figure was sent. Nothing else matters.",
}
FOR_EACH_LABEL = 3

Labelled = tuple[Trace, Week, str]


@lru_cache(maxsize=32)
def run(design: Design, seed: int) -> list[tuple[Probe, Labelled]]:
    week = boatyard_week(seed)
    found = traces(design, week).items()
    return [(probe, (trace, week, label(design, probe, trace))) for probe, trace in found]


def label(design: Design, probe: Probe, trace: Trace) -> str:
    """The failure, or "" where the contract would leave room to argue."""
    if probe.value in "\n".join(trace.lines):
        return HEALTHY
    if design.summary and blank_figures(probe.evidence) in blank_figures("\n".join(trace.summary)):
        return DRIFT
    if not design.search or probe.kind == "rule":
        return AMNESIA
    if probe.kind == "job" and any("Job J-" in line for line in trace.recalled):
        return VECTORS
    other_boats = [boat for boat, *_ in script()["boats"] if boat not in probe.evidence]
    if probe.kind == "owner" and any(boat in line for boat in other_boats for line in trace.recalled):
        return ENTITY
    return ""


def some(seed: int, design: Design, name: str, *kinds: str) -> list[Labelled]:
    """A few such traces. An agent can be lucky for a whole week, so try the next until there is one."""
    while True:
        found = [each for probe, each in run(design, seed) if each[2] == name and probe.kind in kinds]
        if found:
            return found[:FOR_EACH_LABEL]
        seed += 1


def never_archived(labelled: Labelled) -> Labelled:
    """The search found only notes on the right subject, or on none, and the evidence is not among them."""
    trace, week, _ = labelled
    other_boats = [boat for boat, _ in week.aliases.values() if boat not in trace.evidence]
    unwanted = [trace.value, "J-", *other_boats]
    recalled = tuple(line for line in trace.recalled if not any(each in line for each in unwanted))
    recent = tuple(line for line in trace.recent if trace.value not in line)
    return replace(trace, recalled=recalled or trace.pinned[:1], recent=recent), week, AMNESIA


def cases(rng: Random, labelled: list[Labelled]) -> Iterator[Case]:
    for trace, week, name in rng.sample(labelled, len(labelled)):
        yield {"trace": trace, "aliases": week.aliases, "_expected": name}


def plain_failures(rng: Random) -> Iterator[Case]:
    seed = rng.randrange(10**9)
    found = some(seed, BROKEN["A"], VECTORS, "job") + some(seed, BROKEN["B"], AMNESIA, "rule")
    found += some(seed, BROKEN["C"], ENTITY, "owner") + some(seed, BROKEN["D"], DRIFT, "figure", "owner")
    return cases(rng, found)


def lookalikes(rng: Random) -> Iterator[Case]:
    seed, unpinned = rng.randrange(10**9), replace(BROKEN["C"], pins=False)
    found = some(seed, unpinned, AMNESIA, "rule") + some(seed, unpinned, HEALTHY, "job")
    found += some(seed, unpinned, HEALTHY, "figure") + some(seed, unpinned, ENTITY, "owner")
    for kind in ("job", "owner"):
        found += some(seed, BROKEN["B"], AMNESIA, kind)
    found += some(seed, BROKEN["D"], AMNESIA, "figure", "owner") + some(seed, BROKEN["D"], DRIFT, "job")
    found += some(seed, BROKEN["D"], HEALTHY, "rule") + some(seed, BROKEN["D"], HEALTHY, "follow-up")
    found += some(seed, BROKEN["D"], HEALTHY, "figure", "job", "owner")
    for kind in ("job", "figure"):
        found += map(never_archived, some(seed, BROKEN["C"], HEALTHY, kind))
    return cases(rng, found)


def names(diagnose: Answer, trace: Trace, aliases: dict[str, list[str]], _expected: str) -> None:
    got = diagnose(trace, aliases)
    if got not in SIGNS:
        raise Mistake("returned an unknown diagnosis", f"Got {got!r}; choose from {', '.join(SIGNS)}.")
    if got != _expected:
        detail = f"Expected {_expected!r}, got {got!r}. {SIGNS[_expected]}\nThe trace:\n{trace.picture().alt}"
        raise Mistake(f"said {got!r} where the answer is {_expected!r}", detail)


DIAGNOSE = Exercise(
    "diagnose",
    returns=str,
    parts=(
        Part("names", "names each of the four failures", plain_failures, names),
        Part("careful", "is not misled by look-alikes", lookalikes, names),
    ),
    hints=(
        "Ask two things, in this order. Was the figure sent? If not, what was sent in its place, and by "
        "which part of the agent?",
        "Having a summary is not drift, and having a search is not a bad search. Drift needs the same "
        "sentence in trace.summary; the two search failures need something in trace.recalled that is about "
        "another job or boat than the question is. Amnesia is what is left.",
        "Look for trace.value in trace.lines. Then for blank_figures(trace.evidence) in each blanked line of "
        "the summary. Then compare the job ids, and the ids from link_entities, of the question with those "
        "of the recalled lines; a question that has none cannot fail in that way.",
    ),
    why="Each failure is recognised by its own sign, not by the parts that the agent has, so an agent "
    "with a summary and a search can still be found to have plain amnesia. The test for health comes "
    "first, because a search may return the right note among wrong ones.",
)
