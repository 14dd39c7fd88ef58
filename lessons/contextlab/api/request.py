"""A request laid out as the model reads it: one row of blocks, tools first, then system, then messages."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any

from contextlab.messages import Block, blocks
from contextlab.models import Model


@dataclass(frozen=True)
class Part:
    role: str  # "tools", "system", "user" or "assistant"
    block: Block
    index: int = -1  # of its message; -1 for tools and the system prompt
    place: int = 0  # within its message

    @property
    def kind(self) -> str:
        return "tool" if self.role == "tools" else str(self.block["type"])

    @property
    def path(self) -> str:
        return f"messages.{self.index}.content.{self.place}"

    @property
    def nested(self) -> list[Block]:
        """What a tool result holds; for any other content block, itself."""
        if self.kind == "tool_result":
            return blocks(self.block)
        return [] if self.kind == "tool" else [self.block]

    @property
    def is_thinking(self) -> bool:
        return self.kind in ("thinking", "redacted_thinking")

    @property
    def is_compaction(self) -> bool:
        return self.kind == "compaction" and bool(self.block.get("content"))


@dataclass(frozen=True)
class Request:
    body: dict[str, Any]
    model: Model  # with the window that the client was given
    betas: frozenset[str]
    parts: list[Part]

    def setting(self, name: str) -> dict[str, Any]:
        return self.body.get(name) or {}

    def with_parts(self, parts: list[Part]) -> "Request":
        return replace(self, parts=parts)

    def images(self) -> list[tuple[str, Block]]:
        """Every image with its path, those inside tool results included."""
        return [
            (part.path, block) for part in self.parts for block in part.nested if block["type"] == "image"
        ]

    @property
    def tools(self) -> list[Block]:
        return self.body.get("tools") or []

    @property
    def forces_tool(self) -> bool:
        return self.setting("tool_choice").get("type") in ("any", "tool")

    @property
    def edits(self) -> list[dict[str, Any]]:
        return self.setting("context_management").get("edits") or []


def lay_out(body: dict[str, Any]) -> list[Part]:
    parts = [Part("tools", tool) for tool in body.get("tools") or []]
    parts += [Part("system", block) for block in blocks({"content": body.get("system")})]
    for index, message in enumerate(body["messages"]):
        parts += [Part(message["role"], block, index, place) for place, block in enumerate(blocks(message))]
    return parts


def since_compaction(parts: list[Part]) -> list[Part]:
    """The newest compaction block stands for every message before it."""
    start = max((position for position, part in enumerate(parts) if part.is_compaction), default=0)
    return [part for part in parts[:start] if part.index < 0] + parts[start:]


def exchange_start(parts: list[Part]) -> int:
    """Where the person's newest turn begins. A message of tool results continues an exchange."""
    start, was_speaking = 0, False
    for position, part in enumerate(parts):
        speaking = part.role == "user" and part.kind != "tool_result"
        if speaking and not was_speaking and part.place == 0:
            start = position
        was_speaking = speaking
    return start


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode("ascii")).hexdigest()[:24]


def extend(prefix: str, part: Part) -> str:
    """The fingerprint of a prefix with one more part. Caching and thinking both compare these."""
    return digest(prefix, part.role, _essence(part.block))


def _essence(block: Block) -> Any:
    """A block without what leaves its meaning alone: cache markers, null fields, a string for a list."""
    if block.get("type") == "text" and "text" in block:
        return block["text"]
    essence = {key: value for key, value in block.items() if value and key not in ("cache_control", "caller")}
    if block.get("type") == "tool_result" and "tool_use_id" in block:
        essence["content"] = [_essence(inner) for inner in blocks(block)]
    return essence
