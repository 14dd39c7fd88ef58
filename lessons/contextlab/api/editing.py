"""Context editing: the server clears old tool results or old thinking from its own copy of the history."""

from dataclasses import replace
from typing import Any

from contextlab.api.counting import prompt_size
from contextlab.api.request import Part, Request

CLEARED = "[This tool result was cleared to save context.]"
_SMALLEST_REAL_WINDOW_TOKENS = 200_000
Edit = dict[str, Any]


def scaled(tokens: int, request: Request) -> int:
    """A threshold of the real API, shrunk in proportion when the window is smaller than any real one."""
    return min(tokens, tokens * request.model.window_tokens // _SMALLEST_REAL_WINDOW_TOKENS)


def apply_edits(request: Request) -> tuple[Request, list[Edit]]:
    """The request after its clearing edits, and the report of those that cleared something."""
    applied: list[Edit] = []
    for edit in request.edits:
        if edit["type"] not in _CLEARERS:
            continue
        clear, counted = _CLEARERS[edit["type"]]
        parts, cleared = clear(request, edit)
        saved_tokens = prompt_size(request) - prompt_size(request.with_parts(parts))
        if cleared and saved_tokens >= (edit.get("clear_at_least") or {}).get("value", 0):
            request = request.with_parts(parts)
            applied.append({"type": edit["type"], counted: cleared, "cleared_input_tokens": saved_tokens})
    return request, applied


def _clear_tool_uses(request: Request, edit: Edit) -> tuple[list[Part], int]:
    calls = [part.block for part in request.parts if part.kind == "tool_use"]
    trigger = edit.get("trigger") or {"type": "input_tokens", "value": scaled(100_000, request)}
    if (len(calls) if trigger["type"] == "tool_uses" else prompt_size(request)) <= trigger["value"]:
        return request.parts, 0
    clearable = [call for call in calls if call["name"] not in (edit.get("exclude_tools") or [])]
    keep = edit.get("keep", {"value": 3})["value"]
    old = {call["id"] for call in clearable[: max(0, len(clearable) - keep)]}
    inputs = edit.get("clear_tool_inputs") or []

    def cleared(part: Part) -> Part:
        block = part.block
        if part.kind == "tool_result" and block["tool_use_id"] in old:
            return replace(part, block=block | {"content": CLEARED})
        if part.kind == "tool_use" and block["id"] in old and (inputs is True or block["name"] in inputs):
            return replace(part, block=block | {"input": {}})
        return part

    return [cleared(part) for part in request.parts], len(old)


def _clear_thinking(request: Request, edit: Edit) -> tuple[list[Part], int]:
    keep = edit.get("keep", {"value": 1})
    if keep == "all" or keep.get("type") == "all":
        return request.parts, 0
    old = set(sorted({part.index for part in request.parts if part.is_thinking})[: -keep["value"]])
    return [part for part in request.parts if not (part.is_thinking and part.index in old)], len(old)


_CLEARERS = {
    "clear_tool_uses_20250919": (_clear_tool_uses, "cleared_tool_uses"),
    "clear_thinking_20251015": (_clear_thinking, "cleared_thinking_turns"),
}
