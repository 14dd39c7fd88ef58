"""A conversation as JSON: versioned, and checked before any of it is believed.

Version 2 adds "learned" and "index" to the state of version 1. The index only saves time: it is built
again if it is missing, or was made by other rules.
"""

from copy import copy
from typing import Any

from contextkeeper.manager import thinking
from contextkeeper.manager.archive import Archive
from contextkeeper.manager.folding import bound
from contextkeeper.manager.meter import Meter, Sent, fingerprint
from contextkeeper.manager.planner import Planner
from contextkeeper.manager.recall import NO_RECALL, Recall
from contextkeeper.manager.window import REPAIR, Entry, Window
from contextkeeper.storage import JsonFiles

HEADER = {"format": "contextkeeper session"}
VERSION = 2


def session_files() -> JsonFiles:
    return JsonFiles("a manager's session", HEADER, versions=(1, VERSION))


def as_json(window: Window, planner: Planner) -> dict[str, Any]:
    messages, meter, recall = planner.archive.messages, planner.meter, window.recall

    def row(entry: Entry) -> dict[str, Any]:
        if entry.index != REPAIR and entry.message is messages[entry.index]:
            return {"index": entry.index}
        return {"index": entry.index, "message": entry.message, "shortened": entry.shortened}

    state = {
        "prompt": window.prompt,
        "summary": window.summary,
        "summary_sent": bool(window.summary_tokens),
        "pins": sorted(meter.pins),
        "pruned": window.pruned,
        "overflowed_at": window.overflowed_at,
        "recall": {"for": recall.question, "text": recall.text, "sources": recall.sources},
        "learned": {"with": _counter(meter), "scale": meter.scale},
        "window": [row(entry) for entry in window.entries],
        "messages": messages,
        "index": planner.archive.saved_index() if window.pruned and meter.recall_tokens != 0 else None,
    }
    return HEADER | {"version": VERSION, "sha256": fingerprint(state), "state": state}


def from_json(saved: dict[str, Any], like: Planner) -> tuple[Window, Planner]:
    """The window, counted anew for the settings of `like`, and its planner."""
    state, meter = saved["state"], copy(like.meter)
    meter.pins, meter.sent, meter.retry_tokens = {}, Sent(), None  # they belong to the old conversation
    if saved["sha256"] != fingerprint(state):
        raise ValueError("its checksum does not match, so it may have been edited")
    messages = state["messages"]
    entries = [
        meter.entry(row["index"], row.get("message") or messages[row["index"]], row.get("shortened", False))
        for row in state["window"]
    ]
    if (learned := state.get("learned")) and learned["with"] == _counter(meter):
        meter.scale = learned["scale"]

    summary = bound(state["summary"], meter)
    summary_tokens = meter.summary_tokens(summary) if state["summary_sent"] else 0
    text, sources, question = (state["recall"][name] for name in ("text", "sources", "for"))
    recall = Recall(text, meter.count(text) if text else 0, tuple(sources), question)
    if recall.tokens > meter.limits().recall:  # saved under a larger limit: search again
        recall = NO_RECALL
    meter.pins = {index: meter.message_tokens(messages[index]) for index in state["pins"]}
    window = Window(entries, summary, summary_tokens, recall, state["pruned"])
    window.overflowed_at, window.prompt = state.get("overflowed_at", 0), state["prompt"]
    if (summary, recall.text) != (state["summary"], text):
        window = thinking.dropped(window, meter)
    return window, Planner(meter, like.policy, Archive(like.archive.embed, messages, state.get("index")))


def _counter(meter: Meter) -> list[Any]:
    """What `observe` learned holds only for the same model and the same way of counting."""
    return [meter.model, meter.count("How many tokens is this? 1234567890, ação, 你好. " * 10)]
