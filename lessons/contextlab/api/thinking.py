"""Thinking blocks are signed, and bound to the history that they were written in."""

from functools import reduce
from typing import Any

from contextlab.api.counting import block_tokens
from contextlab.api.refusals import Refusal
from contextlab.api.request import Part, Request, digest, exchange_start, extend, since_compaction
from contextlab.api.signatures import Signature, read_signature
from contextlab.messages import Block, blocks

_MODIFIED = (
    "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "
    "These blocks must remain as they were in the original response."
)
_INVALID = "Invalid `signature` in `thinking` block"
_UNBOUND = f"{_INVALID}. The block is bound to a different conversation."


def check_thinking(request: Request) -> tuple[Request, list[dict[str, Any]]]:
    """Refuse thinking that was edited or whose history has changed, or drop the latter if asked to."""
    if not any(part.kind == "thinking" for part in request.parts):
        return request, []
    binding = request.setting("thinking").get("block_binding") or {}
    latest = max((part.index for part in request.parts if part.role == "assistant"), default=-1)
    kept: list[Part] = []
    dropped: list[dict[str, Any]] = []
    prefix = before_message = previous = ""
    for part in request.parts:
        if part.place == 0:
            before_message = prefix
        if part.kind == "thinking":
            signature = _intact_signature(part, request, is_latest=part.index == latest)
            # With no thinking left before it, the older blocks were stripped from the start: that is allowed.
            bound = signature.prefix == before_message and previous in ("", signature.previous)
            if request.model.binds_thinking and not bound:
                if binding.get("prefix_mismatch_behavior") != "drop_block":
                    raise Refusal(f"{part.path}: {_UNBOUND}")
                dropped.append(
                    {"type": "thinking_dropped", "path": part.path, "reason": "prefix_binding_mismatch"}
                )
                continue
            previous = digest(part.block["signature"])
        elif not part.is_thinking:
            prefix = extend(prefix, part)
            if part.is_compaction:
                before_message = prefix
        kept.append(part)
    return request.with_parts(kept), dropped


def without_old_thinking(request: Request) -> Request:
    """Older models forget their thinking once the person speaks again."""
    if request.model.keeps_thinking:
        return request
    start = exchange_start(request.parts)
    return request.with_parts([p for n, p in enumerate(request.parts) if n >= start or not p.is_thinking])


def signed(content: list[Block], request: Request) -> list[Block]:
    """The reply's content, with its thinking signed and, where the request's display says so, hidden."""
    if not any(block["type"] == "thinking" for block in content):
        return content
    compaction = [Part("assistant", block, 0) for block in content if block["type"] == "compaction"]
    history = since_compaction(request.parts + compaction)
    prefix = reduce(extend, (part for part in history if not part.is_thinking), "")
    previous = next((digest(p.block["signature"]) for p in reversed(history) if p.kind == "thinking"), "")
    default = "omitted" if request.model.tokenizer == "newer" else "summarized"  # both changed with 4.7
    omitted = (request.setting("thinking").get("display") or default) == "omitted"
    result: list[Block] = []
    for block in content:
        if block["type"] == "thinking":
            text = "" if omitted else block["thinking"]
            tokens = block_tokens(block, request.model.id)
            signature = str(Signature(digest(text), prefix, previous, _layout(content), tokens))
            block, previous = block | {"thinking": text, "signature": signature}, digest(signature)
        result.append(block)
    return result


def _intact_signature(part: Part, request: Request, *, is_latest: bool) -> Signature:
    signature = read_signature(part.block["signature"])
    if signature is None:
        raise Refusal(f"{part.path}: {_INVALID}")
    if signature.text != digest(part.block["thinking"]):
        raise Refusal(f"{part.path}: {_MODIFIED if is_latest else _INVALID}")
    if is_latest and signature.layout != _layout(blocks(request.body["messages"][part.index])):
        raise Refusal(f"{part.path}: {_MODIFIED}")
    return signature


def _layout(content: list[Block]) -> str:
    kinds = [block["type"] for block in content if block["type"] != "compaction"]
    return digest([(place, kind) for place, kind in enumerate(kinds) if kind.endswith("thinking")])
