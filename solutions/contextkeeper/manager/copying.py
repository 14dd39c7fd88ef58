"""Each request is a deep copy of the window, so the caller may edit it. That is most of a turn's cost."""

import gc
from dataclasses import dataclass
from typing import Any

from contextlab.messages import Message


@dataclass
class _Fields:
    """Makes a message's dict. Those made by one class share their keys, and so copy almost twice as fast."""

    role: str
    content: object


class MessageList:
    """It notes where each message's lists and dicts are when it is added, so copying needs no search."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._parts: list[Any] = []  # every list and dict inside a message
        self._contents: list[tuple[int, int]] = []  # (message, part): this part is that message's content
        self._links: list[tuple[int, Any, int]] = []  # (part, key, part): the second stands in the first

    def append(self, message: Message) -> None:
        if not isinstance(message["content"], str):
            self._contents.append((len(self.messages), self._note(message["content"])))
        self.messages.append(vars(_Fields(message["role"], message["content"])))

    def _note(self, part: Any) -> int:
        number = len(self._parts)
        self._parts.append(part)
        for key, value in part.items() if isinstance(part, dict) else enumerate(part):
            if isinstance(value, dict | list):
                self._links.append((number, key, self._note(value)))
        return number

    def deep_copy(self) -> list[Message]:
        # So many new objects would start the garbage collector again and again. It would find nothing,
        # and take ten times as long as the copying.
        was_collecting = gc.isenabled()
        if was_collecting:  # if not, another thread may be about to enable it, and must have the last word
            gc.disable()
        try:
            messages, parts = list(map(dict.copy, self.messages)), [part.copy() for part in self._parts]
            for outer, key, inner in self._links:
                parts[outer][key] = parts[inner]
            for position, content in self._contents:
                messages[position]["content"] = parts[content]
            return messages
        finally:
            if was_collecting:
                gc.enable()
