"""Dated memories of three invented patients, and model-labelled questions about them.

`ALIASES` maps each patient's id to their names; two share "Margaret". `MEMORIES` is oldest first, and
nothing in it is pinned. A question's kind is "single" (it needs one memory), "several", "corrected"
(an older memory gives another answer) or "safety" (it needs an allergy that it does not mention).
"""

import tomllib
from datetime import UTC, datetime, time
from importlib.resources import files

from contextlab.material.questions import Question
from contextlab.memories import Memory

NOW = datetime(2026, 6, 15, 9, tzinfo=UTC)  # when the questions are asked

_PATIENTS = tomllib.loads(files("contextlab.material").joinpath("patients.toml").read_text(encoding="utf-8"))

ALIASES: dict[str, list[str]] = {entity: [entity, *patient["names"]] for entity, patient in _PATIENTS.items()}
MEMORIES = sorted(
    (
        Memory(text, datetime.combine(day, time(9), UTC), importance, entity, topic)
        for entity, patient in _PATIENTS.items()
        for day, importance, topic, text in patient["notes"]
    ),
    key=lambda memory: memory.when,
)
QUESTIONS = [
    Question(text, tuple(evidence), kind, entity)
    for entity, patient in _PATIENTS.items()
    for kind, text, *evidence in patient["questions"]
]


def memories_of(entity: str) -> list[Memory]:
    """One patient's memories, oldest first."""
    return [memory for memory in MEMORIES if memory.entity == entity]
