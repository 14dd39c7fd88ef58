"""A sample conversation, and the facts planted in it so that forgetting can be seen."""

from dataclasses import dataclass
from typing import Any

from contextlab.messages import Message, text_of


@dataclass(frozen=True)
class Fact:
    label: str  # "allergy"
    value: str  # "peanuts": these exact characters stand in one message of the conversation and no other
    question: str  # "What is Mrs Okafor allergic to?"
    index: int  # of the message that states it
    origin: str  # who stated it: "user", "assistant" or "tool"

    def survives(self, messages: list[Message]) -> bool:
        """Could a model that is sent these messages still read the fact?"""
        return self.value in text_of(messages)


@dataclass(frozen=True, repr=False)
class Conversation:
    title: str
    system: str
    tools: list[dict[str, Any]]
    messages: list[Message]
    facts: list[Fact]

    def surviving(self, messages: list[Message]) -> list[Fact]:
        """The planted facts that can still be read in these messages."""
        text = text_of(messages)
        return [fact for fact in self.facts if fact.value in text]

    def __repr__(self) -> str:
        return f"<{self.title}: {len(self.messages)} messages, {len(self.facts)} planted facts>"
