"""Checking what the caller gives, so that a mistake shows where it is made and not forty turns later."""

import json
import re
from typing import Any

from contextkeeper.caching import THINKING_TYPES
from contextkeeper.errors import MessageError, SettingError, check_whole
from contextkeeper.manager.archive import Archive
from contextkeeper.manager.window import Window
from contextlab.messages import (
    CALL_TYPES,
    Block,
    Message,
    blocks,
    call_ids,
    join_blank_text,
    plain,
    result_ids,
)
from contextlab.rules import MAX_NESTING, MAX_REQUEST_BYTES, is_too_deep, shape_fault

_OTHER_PROVIDERS = ("image_url", "input_text", "input_image", "output_text", "function_call", "tool_call")
_ONLY_FROM = {"tool_use": "assistant", "thinking": "assistant", "tool_result": "user"}
_TOOL_NAME = re.compile(r"[\w.:/-]{1,128}")


def is_discarded(reply: Any) -> bool:
    """The API says not to send these replies back, and not to run their tool calls."""
    reason = reply.get("stop_reason") if isinstance(reply, dict) else getattr(reply, "stop_reason", None)
    return reason in ("refusal", "schema_enforcement_failed")


def clean(given: Any) -> Message:
    """A private copy in plain dicts: role and content only, no empty text, tool results first."""
    try:
        message = plain(given)
        if is_message := isinstance(message, dict) and {"role", "content"} <= message.keys():
            size_bytes = len(json.dumps(message["content"], ensure_ascii=False, allow_nan=False).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise MessageError(f"the message cannot be sent as JSON: {error}.") from error
    if not is_message:
        raise MessageError(f"a message is a dict with a role and content, not {given!r:.80}.")
    role, content = message["role"], message["content"]
    if is_too_deep(content):
        raise MessageError(f"the message is nested more than {MAX_NESTING} levels deep; flatten it.")
    if role not in ("user", "assistant"):
        advice = " Give the system prompt to ContextManager(system=...)." if role == "system" else ""
        raise MessageError(f'the role is {role!r:.40}, but must be "user" or "assistant".{advice}')
    if message.get("tool_calls") or message.get("function_call"):
        raise MessageError("these tool calls are in another provider's format; give them as tool_use blocks.")
    if size_bytes > MAX_REQUEST_BYTES:
        raise MessageError(
            f"the message has {size_bytes:,} bytes; the most is {MAX_REQUEST_BYTES:,}. Split it."
        )
    return {"role": role, "content": _clean_content(content, role)}


def paired(message: Message, window: Window, archive: Archive) -> Message:
    """The message, with its results given the fields that they must repeat from their calls.

    Each result must answer a call that is still waiting, and each call must have a new id.
    """
    if isinstance(message["content"], str):
        return message
    waiting, used_ids = set(window.waiting), archive.tool_names
    for call_id in result_ids(message):
        if call_id not in waiting:
            cause = "was already answered or interrupted" if call_id in used_ids else "was never made"
            raise MessageError(
                f"this is a result for the tool call {call_id!r}, which {cause}. "
                "Add the assistant's message first, and its results straight after it."
            )
        waiting.remove(call_id)
    new_ids: set[str] = set()
    for call_id in call_ids(message):
        if call_id in used_ids or call_id in new_ids:
            raise MessageError(f"the tool call id {call_id!r} is used twice; was this message added before?")
        new_ids.add(call_id)
    content = [
        b | window.waiting[b["tool_use_id"]] if b["type"] == "tool_result" else b for b in blocks(message)
    ]
    return message | {"content": content}


def _clean_content(content: Any, role: str) -> str | list[Block]:
    if isinstance(content, str):
        return content if content.strip() else []
    if not isinstance(content, list | None):
        raise MessageError(f"content is a string or a list of blocks, not {content!r:.80}.")
    cleaned = [_clean_block(block, role) for block in content or []]
    return sorted(_without_blank_text(cleaned), key=lambda block: block["type"] != "tool_result")


def _without_blank_text(content: list[Block]) -> list[Block]:
    """Thinking is signed for its place. So it goes if a block before it must, and otherwise nothing moves."""
    thoughts = [place for place, block in enumerate(content) if block["type"] in THINKING_TYPES]
    if thoughts and all(block.get("text") != "" for block in content[: thoughts[-1]]):
        return [block for block in content if block["type"] != "text" or block["text"]]
    return join_blank_text([block for block in content if block["type"] not in THINKING_TYPES])


def _clean_block(block: Block, role: str) -> Block:
    if fault := shape_fault(block):
        raise MessageError(f"{fault}.")
    if (kind := block["type"]) in _OTHER_PROVIDERS:
        raise MessageError(f"a block of type {kind!r} is another provider's; use the Messages API's blocks.")
    if kind == "thinking" and not isinstance(block.get("signature"), str):
        raise MessageError(f"a thinking block needs its 'signature'; got {block!r:.80}.")
    if _ONLY_FROM.get(kind, role) != role:
        raise MessageError(f"a {kind} block belongs directly in a message of the {_ONLY_FROM[kind]}.")
    if kind in CALL_TYPES and not _TOOL_NAME.fullmatch(block["name"]):
        raise MessageError(f"{block['name']!r:.80} is no tool name; use letters, digits, _ and -.")
    if kind == "tool_result" and not isinstance(block.get("content", ""), str):
        block["content"] = _clean_content(block["content"], "tool")
    if kind == "tool_result" and block.get("is_error") and not blocks(block):
        block["content"] = "The tool failed."  # the API refuses an error that says nothing
    return block


def check_options(options: dict[str, Any], reply_tokens: int) -> None:
    if taken := sorted(options.keys() & {"messages", "system", "tools", "max_tokens"}):
        raise SettingError(
            f"{', '.join(taken)} must be counted: set system, tools and reply_tokens on the manager."
        )
    check_whole("reply_tokens", reply_tokens, 1)


def clean_system(given: Any) -> list[Block]:
    """A private copy, as text blocks."""
    system = plain(given or [])
    if isinstance(system, str):
        system = [{"type": "text", "text": system}]
    if not isinstance(system, list) or not all(_has(block, "text") for block in system):
        raise SettingError(f"system is {given!r:.80}, but must be a string or a list of text blocks.")
    return [block for block in system if block["text"].strip()]


def clean_tools(given: Any) -> list[dict[str, Any]]:
    tools: list[dict[str, Any]] = plain(given or [])
    try:
        json.dumps(tools)
    except (TypeError, ValueError) as error:
        raise SettingError(
            f"tools must be definitions that JSON can hold, not functions: {error}."
        ) from error
    if not isinstance(tools, list) or not all(_has(tool, "name") or _has(tool, "type") for tool in tools):
        raise SettingError(f"tools is {given!r:.80}, but must be a list of definitions, each with a name.")
    return tools


def _has(item: Any, field: str) -> bool:
    return isinstance(item, dict) and isinstance(item.get(field), str)
