"""What the stand-in says: a summary, a tool call, a quotation, or that it cannot find the answer."""

import json
import re
from dataclasses import replace

from contextlab.api.request import Request
from contextlab.api.standin.arguments import fill
from contextlab.api.standin.matching import best_sentences
from contextlab.api.standin.reading import NOT_FOUND, NOTED, QUOTING, Reading, read
from contextlab.api.standin.summaries import before_summary, summary, summary_request
from contextlab.api.standin.tools import Call, fitting_call, forced_call, memory_call
from contextlab.extractive import Statement, sentences, statements
from contextlab.messages import Block, block_text, text_block, tool_use
from contextlab.tokenizer import count_tokens

THOUGHT = (
    "This is simulated thinking. It does no work, but like the real thing it comes before the text, "
    "is billed as output and uses up part of max_tokens."
)
ENOUGH_TO_ANSWER = 0.4  # the share of a question's words, weighted by rarity, that a sentence must hold
ENOUGH_TO_SKIP_TOOLS = 0.6


def draft_reply(request: Request, call_id: str) -> list[Block]:
    """The whole reply, before max_tokens has its say. If it calls a tool, the call has this id."""
    reading = read(request)
    quotes, share = best_sentences(reading.question, _visible(reading))
    if call := _next_call(request, reading, share):
        name, arguments = call
        return [*_thinking(request, hard=True), tool_use(call_id, name, **arguments)]
    if asked := summary_request(reading, has_tools=bool(request.tools)):
        thinking = _thinking(request, hard=True)
        room_tokens = request.body["max_tokens"] - len(thinking) * count_tokens(THOUGHT, request.model.id)
        return [*thinking, _summary_block(*asked, room_tokens, request)]
    answer = _from_results(reading) or (quotes if share >= ENOUGH_TO_ANSWER else [])
    text = QUOTING + "\n".join(answer) if answer else NOT_FOUND if reading.question else NOTED
    if _schema(request):
        text = _as_json("\n".join(answer) or reading.turn, request)
    return [*_thinking(request, hard=False), text_block(text)]


def _visible(reading: Reading) -> list[Statement]:
    """Every sentence that could be an answer: not the person's questions, nor the stand-in's own calls."""
    asked = set(sentences(reading.question))
    visible = statements(reading.system)
    for one in reading.history:
        if one.label == "tool result (memory): ":  # only the numbered lines of a file are notes
            visible += [Statement(one.label, note) for note in re.findall(r"^\d+\t(.*)", one.text)]
        elif one.label.lower() == "user: " and (one.text in asked or one.text.endswith(("?", "？"))):
            continue
        elif not one.label.startswith("tool call"):
            visible.append(one)
    return visible


def _next_call(request: Request, reading: Reading, share: float) -> Call | None:
    """`share` is how much of the question the context answers already."""
    if request.forces_tool:
        return forced_call(request, reading)
    if share >= ENOUGH_TO_SKIP_TOOLS and not reading.calls:
        return None
    # A summary does not say which calls were made, so calling again could go on for ever.
    if reading.compacted or request.setting("tool_choice").get("type") == "none":
        return None
    reading = replace(reading, ask=before_summary(reading.ask))
    from_memory = memory_call(request, reading) if share < ENOUGH_TO_ANSWER else None
    return from_memory or fitting_call(request, reading)


def _from_results(reading: Reading) -> list[str]:
    """The part of this exchange's tool results that is nearest the request, or else how the last begins."""
    ids = {call["id"] for call in reading.calls if call["name"] != "memory"}
    texts = [sentences(block_text(result)) for result in reading.results if result["tool_use_id"] in ids]
    found, _ = best_sentences(
        reading.ask, [Statement(str(n), one) for n, text in enumerate(texts) for one in text]
    )
    return found or (texts[-1][:2] if texts else [])


def _thinking(request: Request, *, hard: bool) -> list[Block]:
    """Asked to think, it always does. By default it thinks only before a summary or a tool call."""
    kind = request.setting("thinking").get("type")
    thinks = kind in ("adaptive", "enabled") or (kind is None and hard and request.model.thinks_by_default)
    return [{"type": "thinking", "thinking": THOUGHT}] if thinks else []


def _summary_block(instruction: str, material: list[Statement], room_tokens: int, request: Request) -> Block:
    if not _schema(request):
        return text_block(summary(instruction, material, room_tokens, request.model.id))
    return text_block(_as_json(summary(instruction, material, room_tokens // 3, request.model.id), request))


def _schema(request: Request) -> object:
    return (request.setting("output_config").get("format") or {}).get("schema")


def _as_json(text: str, request: Request) -> str:
    return json.dumps(fill(_schema(request), text, guess=True), ensure_ascii=False)
