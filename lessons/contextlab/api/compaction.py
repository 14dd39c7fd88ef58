"""Compaction: the server summarises the history into one block, which then stands for all of it."""

from functools import partial
from typing import Any

from contextlab.api.counting import prompt_size
from contextlab.api.editing import scaled
from contextlab.api.refusals import Refusal
from contextlab.api.request import Request, digest
from contextlab.api.standin.reading import PENDING, read
from contextlab.extractive import summarize_text
from contextlab.messages import Block
from contextlab.tokenizer import count_tokens

MINIMUM_TRIGGER_TOKENS = 50_000
DEFAULT_TRIGGER_TOKENS = 150_000
LONGEST_SUMMARY_TOKENS = 2_000


def due_compaction(request: Request) -> dict[str, Any] | None:
    """The settings of the compaction that this request sets off, if it does."""
    if request.setting("compaction"):
        return {"pause_after_compaction": True}
    for edit in request.edits:
        if edit["type"] == "compact_20260112":
            trigger_tokens = (edit.get("trigger") or {}).get("value", scaled(DEFAULT_TRIGGER_TOKENS, request))
            if trigger_tokens < (minimum := scaled(MINIMUM_TRIGGER_TOKENS, request)):
                raise Refusal(f"context_management.edits: trigger.value must be at least {minimum}")
            if prompt_size(request) > trigger_tokens and not request.parts[-1].is_compaction:
                return edit
    return None


def compaction_block(request: Request) -> Block:
    """A summary a fifth the size of the history, then the request that is still to be answered."""
    reading = read(request)
    count = partial(count_tokens, model=request.model.id)
    history = "\n".join(map(str, reading.history))
    summary = summarize_text(history, min(max(count(history) // 5, 100), LONGEST_SUMMARY_TOKENS), count)
    if reading.ask and request.parts[-1].role == "user":
        summary += f"\n{PENDING}{summarize_text(reading.ask, 200, count).replace(chr(10), ' ')}"
    block = {"type": "compaction", "content": summary.strip() or "Nothing has been said yet."}
    return block | {"signature": digest(block["content"])} if request.setting("compaction") else block


def check_compactions(request: Request) -> None:
    for part in request.parts:
        if part.is_compaction and part.block.get("signature") not in (None, digest(part.block["content"])):
            raise Refusal(f"{part.path}: Invalid `signature` in `compaction` block")
