"""A thinking block is signed for everything before it. Once that changes, the API refuses the block."""

from dataclasses import replace
from typing import Any

from contextkeeper.caching import THINKING_TYPES, has_thinking, strip_thinking
from contextkeeper.manager.meter import Meter
from contextkeeper.manager.window import REPAIR, Entry, Window
from contextlab.messages import Message, blocks, plain, result_ids

BINDING_BETA = "thinking-binding-controls-2026-08-01"


def is_voided(old: Window, new: Window) -> bool:
    """Has anything changed before the last thinking block?"""
    end = new.sent_position(new.thinking_ends)
    return new.thinking_ends > 0 and _signed_part(old, end) != _signed_part(new, end)


def _signed_part(window: Window, end: int) -> list[object]:
    messages = window.assemble(list(window.history.messages))[:end]
    content = blocks(messages[-1])
    while content and content[-1]["type"] not in THINKING_TYPES:
        content.pop()
    return [*messages[:-1], content]


def dropped(window: Window, meter: Meter) -> Window:
    """The window with no thinking, since the API lets none be removed from the middle of a history.

    Older models do not check what came before. In a tool loop, they need the last reply's thinking.
    """
    needed = window.last_reply if not meter.binds_thinking and _ends_with_results(window) else []
    older = window.entries[: len(window.entries) - len(needed)]
    return replace(window, entries=stripped(older, meter) + needed, prompt=meter.prompt)


def stripped(entries: list[Entry], meter: Meter) -> list[Entry]:
    return [meter.changed(entry, message) for entry in entries for message in strip_thinking([entry.message])]


def send_back(request: dict[str, Any], window: Window, meter: Meter, originals: list[Message]) -> None:
    """In a tool loop, the API wants the last reply with its thinking, even if pruning made that invalid.

    So put it back into the request, and tell the API to ignore a block whose signature does not match.
    """
    mode = request.get("thinking") or {"type": "adaptive"}
    takes_binding = mode["type"] in ("adaptive", "enabled")
    if not takes_binding or not (window.waiting or _ends_with_results(window)):
        return
    step, restored, tokens = window.last_reply, {}, meter.window_tokens(window)
    for position, entry in enumerate(step, window.sent_position(len(window.entries) - len(step))):
        if entry.index != REPAIR and has_thinking(originals[entry.index]) and not has_thinking(entry.message):
            content, original = blocks(request["messages"][position]), blocks(originals[entry.index])
            for place, block in enumerate(original):
                if block["type"] in THINKING_TYPES:
                    content.insert(place, plain(block))
            if len(content) == len(original):
                restored[position] = {"role": "assistant", "content": content}
                tokens += meter.message_tokens(restored[position]) - entry.tokens
    if not restored or tokens > meter.limits().room:
        return
    request["messages"] = [restored.get(n, message) for n, message in enumerate(request["messages"])]
    request["thinking"] = {**mode, "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    if "betas" in request:
        request["betas"] = [*request["betas"], BINDING_BETA]
    else:
        headers = request["extra_headers"] = dict(request.get("extra_headers") or {})
        headers["anthropic-beta"] = ",".join(filter(None, [headers.get("anthropic-beta"), BINDING_BETA]))


def _ends_with_results(window: Window) -> bool:
    return bool(window.entries and result_ids(window.entries[-1].message))
