"""The parts that the capstone adds to those of earlier units. Each is small enough to replace."""

import re
from collections.abc import Sequence

from contextkeeper.pruning import drop_oldest, halve_longest_result, shrink_to_fit
from contextkeeper.search import HybridIndex, best_positions
from contextlab.material.vectors import embed_boatyard
from contextlab.messages import CountMessage, Message, block_text, blocks, starts_exchange, text_of

LONGEST_TEXT_CHARACTERS = 400

_RULE = re.compile(r"\b(?:always|never|from now on|policy|must|under no circumstances)\b", re.IGNORECASE)
_CORRECTION = re.compile(r"(?:sorry|actually|wait|no),", re.IGNORECASE)


def is_rule(message: Message) -> bool:
    """Is the person giving a standing rule? This knows the ways in which they say so at the boatyard."""
    return starts_exchange(message) and bool(_RULE.search(text_of([message])))


def newest_that_fit(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    """The newest exchanges within the budget. If the last is too large alone, its tool results are cut."""
    kept = drop_oldest(messages, budget_tokens, count)
    return shrink_to_fit(kept, budget_tokens, lambda some: sum(map(count, some)), [halve_longest_result])


class Logbook:
    """An archive of what the person and the tools have stated, word for word, with a hybrid search."""

    def __init__(self) -> None:
        self.notes: list[str] = []  # each with its origin: "user: ..." or "tool result: ..."
        self._index = HybridIndex(embed=embed_boatyard)

    def add(self, message: Message) -> None:
        """A note for each line. Replies, questions and long dumps would match, and answer nothing.

        A correction does not say what it is about, so it joins the note before it and is found with it.
        """
        for block in blocks(message) if message["role"] == "user" else []:
            origin, text = "tool result" if block["type"] == "tool_result" else "user", block_text(block)
            for line in text.splitlines() if len(text) <= LONGEST_TEXT_CHARACTERS and "?" not in text else []:
                if self.notes and origin == "user" and _CORRECTION.match(line):
                    self.notes[-1] += f" {line}"
                else:
                    self.notes.append(f"{origin}: {line}")
                    self._index.add(line)

    def search(
        self, question: str, n: int = 3, keyword_weight: float = 0.5, about: Sequence[str] = ()
    ) -> list[str]:
        """The n notes that match best, best first. A keyword_weight of 0 is vectors alone, 1 keywords alone.

        If `about` lists any names, only the notes that hold one of them are searched.
        """
        import numpy as np

        allowed = np.array([not about or any(name in note for name in about) for note in self.notes])
        scores = self._index.scores(question, keyword_weight, allowed=allowed)
        return [self.notes[position] for position in best_positions(scores, n)]
