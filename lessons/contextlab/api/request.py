"""A request laid out as the model reads it: one row of blocks, tools first, then system, then messages."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any

from contextlab.messages import Block, blocks, nested_blocks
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
        """The block itself, after every block that it holds."""
        return [self.block] if self.kind == "tool" else list(nested_blocks(self.block))

    @property
    def tool_references(self) -> list[str]:
        """The names of the deferred tools that this block loads."""
        if not self.kind.endswith("tool_result"):
            return []
        found = (inner for block in self.nested for inner in (block, *block.get("tool_references", ())))
        return [block["tool_name"] for block in found if "tool_name" in block]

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
            (part.path, block) for part in self.parts for block in part.nested if block.get("type") == "image"
        ]

    @property
    def declared_tools(self) -> dict[str, Block]:
        return {tool["name"]: tool for tool in self.body.get("tools", []) if "name" in tool}

    @property
    def tools(self) -> list[Block]:
        """Those that the model can see, toolsets aside. A deferred tool must have been loaded."""
        loaded = {name for part in self.parts for name in part.tool_references}
        return [
            tool
            for name, tool in self.declared_tools.items()
            if name in loaded or not tool.get("defer_loading")
        ]

    @property
    def forces_tool(self) -> bool:
        return self.setting("tool_choice").get("type") in ("any", "tool")

    @property
    def edits(self) -> list[dict[str, Any]]:
        return self.setting("context_management").get("edits") or []


def lay_out(body: dict[str, Any], model: Model, betas: frozenset[str] = frozenset()) -> Request:
    parts = [Part("tools", tool) for tool in body.get("tools", []) if not tool.get("defer_loading")]
    parts += [Part("system", block) for block in blocks({"content": body.get("system")})]
    last_user = max((n for n, message in enumerate(body["messages"]) if message["role"] == "user"), default=0)
    for index, message in enumerate(body["messages"]):
        if message.get("clear_at") == "next_user_message" and index < last_user:
            continue
        parts += [Part(message["role"], block, index, place) for place, block in enumerate(blocks(message))]
    return Request(body, model, betas, parts)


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
    for key in essence.keys() & {"content", "source"}:
        inner = essence[key]
        items = inner if isinstance(inner, list) else [inner]
        essence[key] = [_essence(item) if isinstance(item, dict) else item for item in items]
    return essence
