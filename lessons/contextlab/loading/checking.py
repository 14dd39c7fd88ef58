"""Check a log's messages, and keep of each only what a new request could send."""

import json
import re
from typing import Any

from contextlab.api.refusals import Refusal
from contextlab.api.validation import read_request
from contextlab.loading.log import LoadError, Record
from contextlab.messages import Block, Message, block_text, blocks, join_blank_text, text_block, user
from contextlab.models import MAIN_MODEL
from contextlab.rules import MAX_NESTING, is_too_deep, shape_fault

MAX_MESSAGES = 20_000

_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")  # left behind where a program cut an emoji in two
_RESULT_FIELDS = ("type", "tool_use_id", "content", "is_error", "toolset_name")


def checked_messages(records: list[Record], tools: list[dict[str, Any]]) -> list[Message]:
    """Without the empty ones."""
    if len(records) > MAX_MESSAGES:
        raise LoadError(f"it has more than {MAX_MESSAGES:,} messages, which is the limit. Save a part of it.")
    tool_names = [tool.get("name") for tool in tools]
    messages = []
    for place, item in records:
        if item["role"] not in ("user", "assistant"):
            raise LoadError(f'{place} has the role {item["role"]!r:.40}. Use "user" or "assistant".')
        if content := _content(place, _sendable(place, item["content"]), tool_names):
            messages.append({"role": item["role"], "content": content})
    return messages


def checked_system(prompts: list[Any]) -> str:
    place = "the system prompt"
    contents = (_content(place, _sendable(place, prompt), []) for prompt in prompts)
    return "\n".join(block_text(block) for content in contents for block in blocks({"content": content}))


def checked_tools(tools: Any) -> list[dict[str, Any]]:
    tools = _sendable('"tools"', tools or [])
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise LoadError(f'"tools" is {tools!r:.60}, but must be a list of objects.')
    body = {"model": MAIN_MODEL, "messages": [user(".")], "tools": [*map(_as_sent, tools)]}
    try:
        return list(read_request(body, frozenset(), None, counting=True).body["tools"])
    except Refusal as refusal:
        raise LoadError(f"the API would refuse its tools. {refusal}") from None


def _sendable(place: str, value: Any) -> Any:
    """The value with whole characters only, unless it is nested too deeply."""
    if is_too_deep(value):
        raise LoadError(
            f"{place} is nested more than {MAX_NESTING} levels deep. Flatten the deepest tool input."
        )
    text, halves = _HALF_CHARACTER.subn("\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(text) if halves else value


def _content(place: str, content: Any, tool_names: list[Any]) -> str | list[Block]:
    if isinstance(content, str):
        return content if content.strip() else []
    if not isinstance(content, list | None):
        raise LoadError(f"{place} has the content {content!r:.40}. Use a string or a list of blocks.")
    return join_blank_text([_block(place, given, tool_names) for given in content or []])


def _block(place: str, given: Any, tool_names: list[Any]) -> Block:
    if fault := shape_fault(given):
        raise LoadError(f"in {place}, {fault}.")
    block, kind = _as_sent(given), given["type"]
    if kind in ("text", "compaction"):  # citations and signatures hold only in the request that they were for
        return text_block(block_text(block))
    if kind == "tool_reference" and block["tool_name"] not in tool_names:
        return text_block(f"[tool loaded: {block['tool_name']}]")
    if kind == "tool_result":
        block = {field: block[field] for field in _RESULT_FIELDS if field in block}
        block["content"] = _content(place, block.get("content"), tool_names) or "(no output)"
    return block


def _as_sent(fields: dict[str, Any]) -> dict[str, Any]:
    """Without the nulls that the SDK's `model_dump` writes, or a breakpoint set for some other request."""
    return {key: value for key, value in fields.items() if value is not None and key != "cache_control"}
