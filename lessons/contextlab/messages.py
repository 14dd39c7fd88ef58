"""Messages and content blocks, in the plain-dict form that the Messages API takes."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Block = dict[str, Any]
Message = dict[str, Any]
CountText = Callable[[str], int]
CountMessage = Callable[[Message], int]
Summarize = Callable[[list[Message]], str]


def user(content: str | list[Block]) -> Message:
    return {"role": "user", "content": content}


def assistant(content: str | list[Block]) -> Message:
    return {"role": "assistant", "content": content}


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def tool_use(call_id: str, name: str, /, **arguments: Any) -> Block:
    """The block in which the assistant calls a tool."""
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def tool_result(call_id: str, content: str | list[Block], *, is_error: bool = False) -> Block:
    """The block that answers a call. It travels in a *user* message."""
    block: Block = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return block | {"is_error": True} if is_error else block


def blocks(holder: Message | Block) -> list[Block]:
    """The content of a message, or of a tool result, as a new list of blocks. A string is one text block."""
    content = holder.get("content") or []
    return [text_block(content)] if isinstance(content, str) else list(content)


def call_ids(message: Message) -> list[str]:
    """The ids of the tool calls that this message makes."""
    return [block["id"] for block in blocks(message) if block["type"] == "tool_use"]


def result_ids(message: Message) -> list[str]:
    """The ids of the tool calls that this message answers."""
    return [block["tool_use_id"] for block in blocks(message) if block["type"] == "tool_result"]


def starts_exchange(message: Message) -> bool:
    """Is this a person speaking? Tool results have the user role too, but they continue an exchange."""
    return message["role"] == "user" and not result_ids(message)


def exchanges(messages: Iterable[Message]) -> list[list[Message]]:
    """Group messages into exchanges: what a person said, and everything up to their next message."""
    groups: list[list[Message]] = []
    for message in messages:
        if not groups or starts_exchange(message):
            groups.append([])
        groups[-1].append(message)
    return groups


def block_text(block: Block) -> str:
    """The words in a block: its text, its thinking, a call's arguments or a result's content."""
    if block["type"] == "tool_use":
        return json.dumps(block["input"], ensure_ascii=False)
    if block["type"] == "tool_result":
        return "\n".join(map(block_text, blocks(block)))
    return block.get("text") or block.get("thinking") or ""


def text_of(messages: Iterable[Message]) -> str:
    """Every word that a model could read in these messages, one block a line."""
    return "\n".join(block_text(block) for message in messages for block in blocks(message))


def plain(value: Any) -> Any:
    """A deep copy in which the SDK's objects have become dicts, so it can be compared and saved."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "to_dict"):
        return value.to_dict(mode="json", exclude_none=True)
    return value


def reply_text(reply: Any) -> str:
    """The text of an SDK reply. `content[0]` may be a thinking block, or missing altogether."""
    return "".join(block.text for block in reply.content if block.type == "text")
