"""When pruning is not enough: shorten what is left, largest first."""

import json
import re
from functools import partial
from typing import Any

from contextkeeper.manager.meter import Meter
from contextkeeper.manager.window import Entry, Step, total_tokens
from contextkeeper.pruning import largest, shorten
from contextkeeper.tokens import TOOL_BLOCK_TOKENS
from contextlab.messages import (
    CALL_TYPES,
    Block,
    block_text,
    blocks,
    rewrite_blocks,
    rewrite_text,
    text_block,
)
from contextlab.pdfs import is_pdf, pdfs_as_text

SMALLEST_BLOCK_TOKENS = 64  # less would leave no head or tail worth reading
_MARKER = re.compile(r"\n\[\.\.\. ([\d,]+) characters left out[^\n]*\]\n")


def fit(entries: list[Entry], budget_tokens: int, meter: Meter) -> list[Entry]:
    """Cap the size of every block that may be shortened, with the highest cap that meets the budget.

    Those are tool results, tool arguments and the assistant's text: never what a person sent, a pinned
    message or thinking. If even the lowest cap is not enough, the result is over the budget.
    """
    excess_tokens = total_tokens(entries) - budget_tokens
    if excess_tokens <= 0:
        return entries
    free = [entry for entry in entries if entry.index not in meter.pins]
    sizes = [meter.block_tokens(b) for entry in free for b in blocks(entry.message) if _may_cut(entry, b)]

    def saves_enough(cap_tokens: int) -> bool:
        return sum(max(size - cap_tokens, 0) for size in sizes) >= excess_tokens

    cap_tokens = max(largest(saves_enough, max(sizes, default=0)) or 0, SMALLEST_BLOCK_TOKENS)
    return [_capped(entry, cap_tokens, meter) for entry in entries]


def fit_with_room_to_spare(entries: list[Entry], budget_tokens: int, meter: Meter) -> list[Entry] | None:
    """If something must be cut, leave room for the next few steps as well. None if nothing is enough."""
    if total_tokens(entries) <= budget_tokens:
        return entries
    for tokens in (budget_tokens * 7 // 8, budget_tokens):
        if total_tokens(fitted := fit(entries, tokens, meter)) <= tokens:
            return fitted
    return None


def cap_pinned_steps(steps: list[Step], meter: Meter) -> list[Step]:
    """A pinned call keeps its result beside it for good, but not at any size."""
    cap_tokens = max(meter.limits().room // 20, SMALLEST_BLOCK_TOKENS)

    def slimmed(step: Step) -> Step:
        is_pinned = any(entry.index in meter.pins for entry in step)
        return [_capped(entry, cap_tokens, meter) for entry in step] if is_pinned else step

    return [*map(slimmed, steps[:-1]), *steps[-1:]]


def _capped(entry: Entry, cap_tokens: int, meter: Meter) -> Entry:
    if entry.tokens <= cap_tokens or entry.index in meter.pins:
        return entry
    before = blocks(entry.message)
    content = [_cut(block, cap_tokens, meter) if _may_cut(entry, block) else block for block in before]
    return entry if content == before else meter.changed(entry, entry.message | {"content": content}, True)


def _may_cut(entry: Entry, block: Block) -> bool:
    is_reply = block["type"] == "text" and entry.message["role"] == "assistant"
    return is_reply or block["type"] in CALL_TYPES or "tool_use_id" in block


def _cut(block: Block, cap_tokens: int, meter: Meter) -> Block:
    """Keep the block's shape and its small values, such as a path, and cut the middle of each long text."""
    marker = partial(_marker, meter=meter)

    def middle_out(text: str, kept: int) -> str:
        head, tail = text[:kept], text[len(text) - kept :]
        # Half a line of a log or a table is easy to misread, so cut between lines where one ends nearby.
        head = head[: head.rfind("\n")] if "\n" in head[kept // 2 :][-200:] else head
        tail = tail.partition("\n")[2] if "\n" in tail[: kept // 2][:200] else tail
        short = head + marker(text[len(head) : len(text) - len(tail)]) + tail
        return short if len(text) > 2 * kept and len(short) < len(text) else text

    def argument(value: Any, kept: int) -> Any:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return value if (short := middle_out(text, kept)) is text else short

    def keeping(kept: int) -> Block:
        if block["type"] in CALL_TYPES:
            return block | {"input": {name: argument(value, kept) for name, value in block["input"].items()}}
        cut: Block = rewrite_text(block, lambda text: middle_out(text, kept))
        return cut

    if meter.block_tokens(block) <= cap_tokens:
        return block
    block = _without_large_files(block, cap_tokens, meter)
    kept = largest(lambda kept: meter.block_tokens(keeping(kept)) <= cap_tokens, len(block_text(block)))
    if kept is not None:
        return keeping(kept)

    # It has thousands of small parts, or parts that only the API can read. Its shape cannot stay.
    budget_tokens = cap_tokens - TOOL_BLOCK_TOKENS
    if block["type"] in CALL_TYPES:
        budget_tokens -= meter.count(block["name"] + '{"shortened": ""}')
        text = shorten(block_text(block), budget_tokens, lambda text: meter.count(json.dumps(text)), marker)
        return block | {"input": {"shortened": text}}
    if block["type"] in ("tool_result", "mcp_tool_result"):
        return block | {"content": shorten(block_text(block), budget_tokens, meter.count, marker) or "..."}
    return text_block(f"[{block['type']} left out: too large]")


def _without_large_files(block: Block, cap_tokens: int, meter: Meter) -> Block:
    """An image cannot be shortened, so one that leaves no room is named. A PDF leaves its text."""
    left_tokens = cap_tokens - TOOL_BLOCK_TOKENS - SMALLEST_BLOCK_TOKENS

    def affordable(inner: Block) -> Block:
        nonlocal left_tokens
        if inner["type"] != "image" and not is_pdf(inner):
            return inner
        if (tokens := meter.block_tokens(inner)) <= left_tokens:
            left_tokens -= tokens
            return inner
        return pdfs_as_text(inner) if is_pdf(inner) else text_block("[image left out: too large]")

    smaller: Block = rewrite_blocks(block, affordable)
    return smaller


def _marker(cut: str, meter: Meter) -> str:
    """How much is missing, earlier cuts included, and how to get it."""
    earlier = _MARKER.finditer(cut) if len(cut) < 1_000_000 else ()
    characters = len(cut) + sum(int(found[1].replace(",", "")) - len(found[0]) for found in earlier)
    way_back = "; call recall to search them" if meter.offers_recall else "; a question can recall them"
    return f"\n[... {characters:,} characters left out{way_back if meter.recall_tokens != 0 else ''} ...]\n"
