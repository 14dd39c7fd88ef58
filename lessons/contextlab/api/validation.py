"""The rules that a well-formed request can still break. `contextlab.rules` has those about the history."""

from dataclasses import replace
from typing import Any

from contextlab.api.caching import breakpoints
from contextlab.api.refusals import Refusal
from contextlab.api.request import Part, Request, lay_out
from contextlab.api.shapes import check_shape
from contextlab.images import image_size
from contextlab.messages import CALL_TYPES, blocks
from contextlab.models import MODELS, Model
from contextlab.rules import MANY_IMAGES, MANY_IMAGES_PIXELS, MAX_IMAGE_BYTES, MAX_IMAGE_PIXELS, violations

BINDING_BETA = "thinking-binding-controls-2026-08-01"
_EDIT_BETAS = {
    "clear_tool_uses_20250919": "context-management-2025-06-27",
    "clear_thinking_20251015": "context-management-2025-06-27",
    "compact_20260112": "compact-2026-01-12",
}


def find_model(model_id: str, window_tokens: int | None) -> Model:
    if model_id not in MODELS:
        raise Refusal(f"model: {model_id}", 404)
    return replace(MODELS[model_id], window_tokens=window_tokens or MODELS[model_id].window_tokens)


def read_request(body: Any, betas: frozenset[str], window_tokens: int | None, *, counting: bool) -> Request:
    """The request, if it keeps every rule that does not depend on its size or its thinking."""
    check_shape(body, counting=counting)
    if body.get("thread"):  # on this code, the SDK's tool runner sends the whole history instead
        raise Refusal(
            "thread: the offline API does not hold conversations", code="thread_unsupported_request"
        )
    request = lay_out(body, find_model(body["model"], window_tokens), betas)
    if body.get("max_tokens", 0) > request.model.max_output_tokens:
        raise Refusal(
            f"max_tokens: {body['max_tokens']} > {request.model.max_output_tokens}, which is the maximum "
            f"allowed number of output tokens for {request.model.id}"
        )
    _check_history(request, counting=counting)
    _check_blocks(request)
    _check_images(request)
    _check_tools(request)
    _check_tool_choice(request)
    _check_thinking(request)
    _check_cache(request)
    _check_edits(request)
    return request


def _check_history(request: Request, *, counting: bool) -> None:
    messages, model = request.body["messages"], request.model
    resumes = bool(request.parts) and request.parts[-1].kind == "compaction"
    no_reply_follows = counting or bool(request.setting("compaction"))
    prefill = model.prefill or resumes or no_reply_follows
    if faults := violations(messages, prefill=prefill, system_role=model.system_role):
        raise Refusal(faults[0].text)
    for index, message in enumerate(messages):
        if message["role"] != "system" and (extra := message.keys() - {"role", "content"}):
            raise Refusal(f"messages.{index}.{min(extra)}: Extra inputs are not permitted")
    if messages[-1]["role"] == "assistant" and not no_reply_follows:
        for block in blocks(messages[-1])[-1:]:
            if block["type"] == "text" and block["text"][-1:].isspace():
                raise Refusal("messages: final assistant content cannot end with trailing whitespace")


def _check_blocks(request: Request) -> None:
    for part in request.parts:
        if part.role == "system" and part.kind == "text" and not part.block["text"]:
            raise Refusal("system: text content blocks must be non-empty")
        if (only := _only_role(part)) not in (None, part.role):
            raise Refusal(f"{part.path}: `{part.kind}` blocks can only be in `{only}` messages")


def _only_role(part: Part) -> str | None:
    if part.kind in ("tool_result", "image", "document", "search_result"):
        return "user"
    if part.kind in ("tool_addition", "tool_removal"):
        return "system"
    return "assistant" if part.is_thinking or part.kind in CALL_TYPES else None


def _check_images(request: Request) -> None:
    images = request.images()
    if len(images) > request.model.max_images:
        raise Refusal(f"messages: too many images: {len(images)} > {request.model.max_images} maximum")
    many = len(images) > MANY_IMAGES
    most_pixels, case = (MANY_IMAGES_PIXELS, " for many-image requests") if many else (MAX_IMAGE_PIXELS, "")
    for path, image in images:
        if image["source"]["type"] != "base64":
            continue
        if (size_bytes := len(image["source"].get("data", "")) * 3 // 4) > MAX_IMAGE_BYTES:
            raise Refusal(
                f"{path}: image exceeds 10 MB maximum: {size_bytes} bytes > {MAX_IMAGE_BYTES} bytes"
            )
        if (size := image_size(image)) is None:
            raise Refusal(f"{path}: Could not process image")
        if max(size) > most_pixels:
            raise Refusal(f"{path}: image dimensions exceed max allowed size{case}: {most_pixels} pixels")


def _check_tools(request: Request) -> None:
    tools = request.body.get("tools", [])
    for index, tool in enumerate(tools):
        kind = tool.get("type") or "custom"
        required = ("name", "input_schema") if kind == "custom" else () if "toolset" in kind else ("name",)
        if missing := [field for field in required if field not in tool]:
            raise Refusal(f"tools.{index}.{kind}.{missing[0]}: Field required")
    declared = request.declared_tools
    if len(declared) < sum("name" in tool for tool in tools):
        raise Refusal("tools: Tool names must be unique.")
    if tools and all(tool.get("defer_loading") for tool in tools):
        raise Refusal("At least one tool must have defer_loading=false. All tools cannot be deferred.")
    has_toolset = len(declared) < len(tools)  # whose members we cannot list
    for part in request.parts:
        if not has_toolset and (unknown := set(part.tool_references) - declared.keys()):
            raise Refusal(f"{part.path}: Tool reference '{min(unknown)}' not found in available tools")
        if part.block.get("status") == "running" and "wait" not in declared:
            raise Refusal(f"{part.path}: a `running` result requires the `wait` tool")


def _check_tool_choice(request: Request) -> None:
    if not request.forces_tool:
        return
    choice, names = request.setting("tool_choice"), [tool["name"] for tool in request.tools]
    if not request.model.forced_tool_choice:
        raise Refusal(f'tool_choice: type "{choice["type"]}" is not supported for {request.model.id}')
    if not names or (choice["type"] == "tool" and choice.get("name") not in names):
        raise Refusal(f"tool_choice: no such tool; `tools` has {names}")


def _check_thinking(request: Request) -> None:
    thinking = request.setting("thinking")
    if not thinking:
        return
    kind = thinking["type"]
    if kind not in request.model.thinking_types:
        raise Refusal(f'"thinking.type.{kind}" is not supported for this model.')
    if kind == "enabled" and request.body.get("max_tokens", float("inf")) <= thinking["budget_tokens"]:
        raise Refusal("`max_tokens` must be greater than `thinking.budget_tokens`.")
    if thinking.get("block_binding"):
        _need_beta(request, "thinking.block_binding", BINDING_BETA)


def _check_cache(request: Request) -> None:
    lifetimes = [ttl for _, ttl in breakpoints(request)]
    if len(lifetimes) > 4:
        raise Refusal(f"A maximum of 4 blocks with cache_control may be provided. Found {len(lifetimes)}.")
    if lifetimes != sorted(lifetimes, key=lambda ttl: ttl == "5m"):
        raise Refusal("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block")
    for part in request.parts:
        if part.is_thinking and part.block.get("cache_control"):
            raise Refusal(f"{part.path}.{part.kind}.cache_control: Extra inputs are not permitted")


def _check_edits(request: Request) -> None:
    kinds = [edit["type"] for edit in request.edits]
    for index, kind in enumerate(kinds):
        _need_beta(request, f"context_management.edits.{index}", _EDIT_BETAS[kind])
    if "clear_thinking_20251015" in kinds[1:]:
        raise Refusal("context_management.edits: clear_thinking_20251015 must be the first edit")
    if request.setting("compaction"):
        _need_beta(request, "compaction", "compact-2026-09-04")
        if request.setting("context_management"):
            raise Refusal("compaction: cannot be combined with context_management")
    if (request.setting("compaction") or "compact_20260112" in kinds) and not request.model.compaction:
        raise Refusal(f"{request.model.id} does not support compaction")


def _need_beta(request: Request, path: str, beta: str) -> None:
    if beta not in request.betas:
        raise Refusal(f"{path}: requires the anthropic-beta header {beta}")
