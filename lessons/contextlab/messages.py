"""Messages and content blocks, in the plain-dict form that the Messages API takes."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

Block = dict[str, Any]
Message = dict[str, Any]
CountText = Callable[[str], int]
CountMessage = Callable[[Message], int]
Summarize = Callable[[list[Message]], str]

CALL_TYPES = ("tool_use", "server_tool_use", "mcp_tool_use")  # the API itself runs the last two
_TEXT_FIELDS = (
    *("title", "url", "context", "source", "text", "thinking", "content"),
    *("stdout", "stderr", "lines", "error_code", "error_message"),
)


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


def rewrite_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a block, with `change` applied to each text in it, at any depth.

    Blocks of every type keep their words in the same few fields, so no type needs its own rule.
    Ids, signatures, encoded files and the arguments of a call are left as they are.
    """
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [rewrite_text(item, change) for item in value]
    if (
        not isinstance(value, dict)
        or value.get("type") == "image"
        or value.get("file_type", "text") != "text"
    ):
        return value
    names = ("data",) if value.get("media_type") == "text/plain" else _TEXT_FIELDS
    return value | {name: rewrite_text(value[name], change) for name in names if name in value}


def block_text(block: Block) -> str:
    """The words in a block of any type: text, thinking, a call's arguments, a result or a document."""
    if block["type"] == "text":
        return str(block["text"])
    if block["type"] in CALL_TYPES:
        return json.dumps(block["input"], ensure_ascii=False)
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    rewrite_text(block, note)
    return "\n".join(filter(None, found))


def nested_blocks(value: Any) -> Iterator[Block]:
    """Every block in a message, a block or a list of them, at any depth. A block follows those inside it."""
    if isinstance(value, list):
        for item in value:
            yield from nested_blocks(item)
    elif isinstance(value, dict):
        source = value.get("source")
        yield from nested_blocks((source if isinstance(source, dict) else value).get("content"))
        if "type" in value:
            yield value


def rewrite_blocks(value: Any, change: Callable[[Block], Block]) -> Any:
    """A copy of a message, a block or a list of them, with `change` applied to each block at any depth."""
    if isinstance(value, list):
        return [rewrite_blocks(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    copy = dict(value)
    if "content" in value:
        copy["content"] = rewrite_blocks(value["content"], change)
    if isinstance(source := value.get("source"), dict) and "content" in source:
        copy["source"] = source | {"content": rewrite_blocks(source["content"], change)}
    return change(copy) if "type" in value else copy


def join_blank_text(content: list[Block]) -> list[Block]:
    """The API refuses a blank text. White space between two texts is part of what was said, so it is kept."""
    kept: list[Block] = []
    for block in content:
        if block["type"] != "text" or block["text"].strip():
            kept.append(block)
        elif kept and kept[-1]["type"] == "text":
            kept[-1] = kept[-1] | {"text": kept[-1]["text"] + block["text"]}
    return kept


def text_of(messages: Iterable[Message]) -> str:
    """Every word that a model could read in these messages, one block a line."""
    return "\n".join(block_text(block) for message in messages for block in blocks(message))


def plain(value: Any) -> Any:
    """A deep copy in which the SDK's objects have become dicts, so it can be compared and saved."""
    if isinstance(value, str):
        return value
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (dict, Mapping)):  # naming dict first makes the usual case several times quicker
        return {key: item if type(item) is str else plain(item) for key, item in value.items()}
    if hasattr(value, "to_dict"):
        is_model = hasattr(value, "model_dump") and type(value).__module__.startswith("anthropic.")
        return _without_nulls(value.to_dict(mode="json")) if is_model else plain(value.to_dict())
    return value


def _without_nulls(value: Any) -> Any:
    """The API sends empty fields that it does not take back. But a citation must keep an empty title."""
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: item if name == "input" else _without_nulls(item)
        for name, item in value.items()
        if name != "parsed_output"
        and (item is not None or (name.endswith("title") and "cited_text" in value))
    }


def reply_text(reply: Any) -> str:
    """The text of an SDK reply. `content[0]` may be a thinking block, or missing altogether."""
    return "".join(block.text for block in reply.content if block.type == "text")
