"""Read a conversation of your own from a file, to replay it in the scrubber."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from contextlab.errors import ContextLabError
from contextlab.facts import Conversation
from contextlab.messages import Block, Message, block_text, blocks

MAX_FILE_BYTES = 64_000_000  # twice the largest request that the API takes
MAX_MESSAGES = 20_000
MAX_NESTING = 64

_FORMS = "Give a list of messages, a whole request body, or JSON Lines with one message or reply a line."
_NOT_SPACE = re.compile(r"\S")
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_FIELDS: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "thinking": {"thinking": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str},
    "image": {"source": dict},
    "document": {"source": dict},
}


class LoadError(ContextLabError, ValueError):
    """The file does not hold a conversation in the Messages API's form."""


def load_conversation(path: str | Path) -> Conversation:
    """Read a JSON list of messages, a whole request body, or JSON Lines with one message or reply a line.

    A message keeps its role and content; a body also gives `system` and `tools`, and opening messages with
    the role "system" join the system prompt. Cache breakpoints and empty messages are left out.
    The file may have MAX_FILE_BYTES, MAX_MESSAGES and MAX_NESTING levels. Nothing is sent anywhere.
    """
    path = Path(path).expanduser()
    try:
        return _conversation(path.name, _values(_read(path)))
    except LoadError as error:
        raise LoadError(f"Cannot load {path.name}: {error}") from None


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise LoadError(f"it is over the limit of {MAX_FILE_BYTES:,} bytes. Save a part of it.")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise LoadError(f"{error.strerror}. Check the path, {path}.") from None
    except UnicodeDecodeError as error:
        raise LoadError(f"byte {error.start:,} is not {error.encoding}. Save it as UTF-8.") from None


def _values(text: str) -> list[tuple[int, Any]]:
    """Each JSON value, with the line on which it starts. A JSON file is the case of just one."""
    values: list[tuple[int, Any]] = []
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise LoadError(f"{place} is not JSON ({error.msg}). {_FORMS}") from None
        except (RecursionError, ValueError):
            raise LoadError(
                f"the JSON from line {line} is nested too deeply, or has a huge number."
            ) from None
        values.append((line, value))
        _check_count(len(values))
    return values


def _conversation(title: str, values: list[tuple[int, Any]]) -> Conversation:
    whole = values[0][1] if len(values) == 1 else None
    body = whole if isinstance(whole, dict) and "messages" in whole else {"messages": whole}
    if isinstance(body["messages"], list):
        items = [(f"message {number}", item) for number, item in enumerate(body["messages"], 1)]
    elif body is whole:
        raise LoadError(f'"messages" is {body["messages"]!r:.40}, but must be a list.')
    else:
        items = [(f"line {line}", value) for line, value in values]
    _check_count(len(items))
    if _depth([value for _, value in values]) > MAX_NESTING:
        raise LoadError(f"it is nested more than {MAX_NESTING} levels deep. Flatten the deepest tool input.")

    system = blocks({"content": _content("the system prompt", body.get("system"))})
    messages: list[Message] = []
    for place, item in items:
        message = _message(place, item, may_be_system=not messages)
        if message["role"] == "system":
            system += blocks(message)
        elif message["content"]:
            messages.append(message)
    if not any(message["role"] == "user" for message in messages):
        raise LoadError(f"it has no message from the user, so there is no request to show. {_FORMS}")
    return Conversation(title, "\n".join(map(block_text, system)), _tools(body), messages, facts=[])


def _message(place: str, item: Any, *, may_be_system: bool) -> Message:
    if not isinstance(item, dict) or not {"role", "content"} <= item.keys():
        found = f"has the keys {list(item)!r:.80}" if isinstance(item, dict) else f"is {item!r:.40}"
        raise LoadError(f'{place} {found}, but a message has a "role" and a "content". {_FORMS}')
    role = item["role"]
    if role == "tool" or item.get("tool_calls"):
        raise LoadError(f"{place} is in another provider's form. Use tool_use and tool_result blocks.")
    if role not in ("user", "assistant") and not (role == "system" and may_be_system):
        raise LoadError(
            f'{place} has the role {role!r:.40}. Use "user" or "assistant"; "system" may only come first.'
        )
    if _HALF_CHARACTER.search(json.dumps(item["content"], ensure_ascii=False)):
        raise LoadError(f"{place} holds half of a character, as when an emoji is cut in two. Remove it.")
    return {"role": role, "content": _content(place, item["content"])}


def _content(place: str, content: Any) -> str | list[Block]:
    if isinstance(content, str):
        return content if content.strip() else []
    if not isinstance(content, list | None):
        raise LoadError(f"{place} has the content {content!r:.40}. Use a string or a list of blocks.")
    return [*_blocks(place, content or [])]


def _blocks(place: str, content: list[Any]) -> Iterator[Block]:
    for given in content:
        if not isinstance(given, dict) or not isinstance(kind := given.get("type"), str):
            raise LoadError(f'{place} holds {given!r:.40}, but a block is an object with a "type".')
        for field, expected in _FIELDS.get(kind, {}).items():
            if not isinstance(given.get(field), expected):
                raise LoadError(f'{place} has a {kind} block without "{field}" as a {expected.__name__}.')
        block = _as_sent(given)
        if kind == "tool_result" and not isinstance(block.get("content", ""), str):
            block["content"] = _content(place, block["content"])
        if kind != "text" or block["text"].strip():
            yield block


def _tools(body: dict[str, Any]) -> list[dict[str, Any]]:
    tools = body.get("tools") or []
    if not isinstance(tools, list) or not all(isinstance(tool, dict) and "name" in tool for tool in tools):
        raise LoadError(f'"tools" is {tools!r:.60}, but must be a list of objects, each with a "name".')
    return [*map(_as_sent, tools)]


def _as_sent(fields: dict[str, Any]) -> dict[str, Any]:
    """Without the nulls that the SDK's `model_dump` writes, or a breakpoint set for some other request."""
    return {key: value for key, value in fields.items() if value is not None and key != "cache_control"}


def _check_count(messages: int) -> None:
    if messages > MAX_MESSAGES:
        raise LoadError(f"it has more than {MAX_MESSAGES:,} messages, which is the limit. Save a part of it.")


def _depth(values: list[Any]) -> int:
    depth = 0
    while values := [value for value in values if isinstance(value, dict | list)]:
        values = [item for each in values for item in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth
