"""Seeded choices of names, numbers and order."""

import re
from collections.abc import Iterable
from random import Random
from string import ascii_letters, digits
from typing import TypeVar

from contextlab.samples.script import Choices, read

T = TypeVar("T")

WILDCARDS = {"#": digits, "%": digits[1:], "^": "ABCDEFGHJKLMNPRSTUVWXYZ", "~": digits + "abcdef"}


class Dice:
    """Built on `Random.random` alone, the one method whose results Python keeps the same across versions."""

    def __init__(self, seed: str) -> None:
        self._random = Random(seed).random
        self._decks: dict[tuple[str, ...], list[str]] = {}

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def draw(self, choices: Choices) -> str:
        """One of a list, one of the list in names.toml that "@name" names, or a pattern such as "INV-%###".

        A list is dealt like a deck of cards, so nothing comes twice until everything has come once.
        """
        if isinstance(choices, str):
            choices = read("names.toml")[choices[1:]] if choices.startswith("@") else [choices]
        deck = self._decks.setdefault(tuple(choices), [])
        if not deck:
            deck += self.shuffled(choices)
        return re.sub("[#%^~]", lambda match: self._letter(WILDCARDS[match[0]]), deck.pop())

    def slots(self, table: dict[str, Choices]) -> dict[str, str]:
        """Fill each slot. Those that must agree are drawn together: "name|nickname" from "Margaret|Peggy"."""
        filled: dict[str, str] = {}
        for names, choices in table.items():
            filled.update(zip(names.split("|"), self.draw(choices).split("|"), strict=True))
        return filled

    def call_id(self) -> str:
        return "toolu_01" + "".join(self._letter(ascii_letters + digits) for _ in range(22))

    def _letter(self, alphabet: str) -> str:
        return alphabet[int(self._random() * len(alphabet))]
