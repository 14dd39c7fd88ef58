"""A question, and the words that must be in a request for it to be answerable."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    text: str
    evidence: tuple[str, ...]  # each stands in exactly one paragraph or memory, and all are needed
    kind: str = ""  # a label of your own, to group results by
    entity: str = ""  # the id of the patient that it is about, if any

    def answered_by(self, sent: Iterable[object]) -> bool:
        """Is all the evidence in these passages or memories? That is not to say that a model would use it."""
        text = "\n".join(map(str, sent))
        return all(words in text for words in self.evidence)
