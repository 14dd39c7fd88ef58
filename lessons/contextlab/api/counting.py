"""How many tokens a request holds: its text, by the tokenizer, plus what the API wraps around it."""

import base64
import json
import re
from typing import Any

from contextlab.api.request import Part, Request
from contextlab.api.signatures import read_signature
from contextlab.images import image_tokens
from contextlab.messages import Block, blocks
from contextlab.tokenizer import count_tokens

# Fitted to recorded requests; tests/benchmarks/test_token_counts.py measures them on others.
REPLY_OPENING_TOKENS = 4
TURN_TOKENS = 3
TOOL_TOKENS = 8
CALL_TOKENS = 41
RESULT_TOKENS = 15
MANUAL_THINKING_TOKENS = 29
OUTPUT_FORMAT_TOKENS = 130
# Not fitted: round figures for what the offline API cannot see.
BUILT_IN_TOOL_TOKENS = 1_000
PDF_PAGE_TOKENS = 3_800  # its text and a picture of it


def prompt_size(request: Request) -> int:
    return sum(part_sizes(request)) + closing_tokens(request)


def part_sizes(request: Request) -> list[int]:
    """Tokens for each part. The first tool carries the hidden tool prompt; a turn's first block, its role."""
    model = request.model
    openings = {
        "tools": model.forced_tool_prompt_tokens if request.forces_tool else model.tool_prompt_tokens,
        "system": 0,
    }
    sizes: list[int] = []
    role_before = ""
    for part in request.parts:
        opening = openings.get(part.role, TURN_TOKENS) if part.role != role_before else 0
        sizes.append(opening + _part_tokens(part, model.id))
        role_before = part.role
    return sizes


def closing_tokens(request: Request) -> int:
    """What follows the last block, and so is never cached."""
    tokens = REPLY_OPENING_TOKENS
    if request.setting("thinking").get("type") == "enabled":
        tokens += MANUAL_THINKING_TOKENS
    if output_format := request.setting("output_config").get("format"):
        tokens += OUTPUT_FORMAT_TOKENS + _json_tokens(output_format["schema"], request.model.id)
    return tokens


def block_tokens(block: Block, model: str) -> int:
    match block["type"]:
        case "text":
            return count_tokens(block["text"], model)
        case "image":
            return image_tokens(block, model)
        case "document":
            return _document_tokens(block["source"], model)
        case "tool_use":
            return CALL_TOKENS + count_tokens(block["name"], model) + _json_tokens(block["input"], model)
        case "tool_result":
            return RESULT_TOKENS + sum(block_tokens(inner, model) for inner in blocks(block))
        case "compaction":
            return count_tokens(block.get("content") or "", model)
        case "thinking":  # billed in full even when its text is omitted
            signature = read_signature(block.get("signature", ""))
            return signature.tokens if signature else count_tokens(block["thinking"], model)
    return _json_tokens(block, model)


def _part_tokens(part: Part, model: str) -> int:
    if part.kind != "tool":
        return block_tokens(part.block, model)
    if "input_schema" not in part.block:
        return BUILT_IN_TOOL_TOKENS
    shown = {key: part.block.get(key, "") for key in ("name", "description", "input_schema")}
    return TOOL_TOKENS + _json_tokens(shown, model)


def _document_tokens(source: dict[str, Any], model: str) -> int:
    if source["type"] == "text":
        return count_tokens(source.get("data", ""), model)
    if source["type"] == "content":
        return _json_tokens(source.get("content"), model)
    try:
        pages = len(re.findall(rb"/Type\s*/Page\b", base64.b64decode(source.get("data", ""))))
    except ValueError:
        pages = 0
    return max(pages, 1) * PDF_PAGE_TOKENS


def _json_tokens(value: Any, model: str) -> int:
    return count_tokens(json.dumps(value, ensure_ascii=False), model)
