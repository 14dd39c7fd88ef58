"""Unit 09's questions about three patients, each with its best memories and a key to mark answers by.

The keys are model-labelled, and were written before any answer was recorded. Recorded requests are built
from `QUIZ`, so its rankings are stored, not computed.
"""

import re
import tomllib
from dataclasses import asdict, dataclass
from importlib.resources import files

from contextlab.material.patients import ALIASES, MEMORIES, QUESTIONS
from contextlab.material.questions import Question


@dataclass(frozen=True, kw_only=True)
class QuizQuestion(Question):
    patient: str  # all the patient's names
    memories: list[str]  # the best 15, best first, each with its date
    key: list[str]  # regular expressions

    def has_evidence(self, count: int) -> bool:
        """Do the best `count` memories hold all that the answer depends on?"""
        return self.answered_by(self.memories[:count])

    def is_right(self, answer: str) -> bool:
        """Does the answer match every pattern of the key? This looks for words, so it can be fooled."""
        return all(re.search(pattern, answer, re.IGNORECASE) for pattern in self.key)


_STORED = tomllib.loads(files("contextlab.material").joinpath("quiz.toml").read_text(encoding="utf-8"))

QUIZ = [
    QuizQuestion(
        **asdict(question),
        patient=", ".join(ALIASES[question.entity]),
        memories=[str(MEMORIES[place]) for place in stored["best"]],
        key=stored["key"],
    )
    for question, stored in zip(QUESTIONS, _STORED["questions"], strict=True)
]
