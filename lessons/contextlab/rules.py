"""Why the Messages API would refuse a history. The offline API, the checks and the widgets all ask here."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any

from contextlab.messages import CALL_TYPES, Block, Message, blocks, nested_blocks

MAX_REQUEST_BYTES = 32_000_000
MAX_IMAGE_PIXELS = 8_000  # a side
MAX_IMAGE_BYTES = 10 * 1024 * 1024
MANY_IMAGES = 20  # with more than this in a request, resent history included, ...
MANY_IMAGES_PIXELS = 2_000  # ... each may be only this large
MAX_NESTING = 64  # our own limit, well above any real message

_REQUIRED: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "thinking": {"thinking": str},
    "image": {"source": dict},
    "document": {"source": dict},
    "tool_reference": {"tool_name": str},
    "tool_result": {"tool_use_id": str},
    **{kind: {"id": str, "name": str, "input": dict} for kind in CALL_TYPES},
}
# What a citation can point at, and its field for that source's title.
CITED = {"document": "document_title", "search_result": "title"}


@dataclass(frozen=True)
class Violation:
    kind: str  # such as "orphan_result", "unanswered_call" or "empty_text"
    index: int  # of the message at fault
    text: str  # in the API's manner
    call_id: str = ""  # of a result with no call, or of a server tool's call with no result


def violations(
    messages: list[Message], *, prefill: bool = False, system_role: bool = False
) -> list[Violation]:
    """Everything wrong with these messages as a request.

    With prefill, it may end with the assistant. With system_role, it may hold system messages.
    """
    if not messages:
        return [Violation("no_messages", 0, "messages: at least one message is required")]
    checks = (_content_faults, _pairing_faults, _result_faults, server_faults, _citation_faults)
    found = [*_role_faults(messages, system_role), *(fault for check in checks for fault in check(messages))]
    if messages[-1]["role"] == "assistant" and not prefill and not _is_paused(messages[-1]):
        text = (
            "This model does not support assistant message prefill. "
            "The conversation must end with a user message."
        )
        found.append(Violation("prefill", len(messages) - 1, text))
    return found


def shape_fault(block: Any) -> str:
    """What this block lacks, of the fields that our code reads. "" if nothing."""
    if not isinstance(block, dict) or not isinstance(kind := block.get("type"), str):
        return f'a block is an object with a "type", not {block!r:.80}'
    for field, expected in _REQUIRED.get("tool_result" if is_server_result(block) else kind, {}).items():
        if not isinstance(block.get(field), expected):
            return f'a {kind} block needs "{field}" as a {expected.__name__}; got {block!r:.80}'
    return ""


def is_too_deep(value: Any, levels: int = MAX_NESTING) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return not levels or any(is_too_deep(item, levels - 1) for item in inside)


def is_server_call(block: Block) -> bool:
    return block["type"] in CALL_TYPES and block["type"] != "tool_use"


def is_server_result(block: Block) -> bool:
    return bool(block["type"].endswith("_tool_result"))


def _is_paused(message: Message) -> bool:
    """Only a turn with server tools stops with `pause_turn`. Sent back as it is, it is resumed."""
    return any(is_server_call(block) or is_server_result(block) for block in blocks(message))


def _placed_blocks(messages: list[Message]) -> Iterator[tuple[int, str, Block]]:
    """Each block, after its message's index and its own path."""
    for index, message in enumerate(messages):
        for place, block in enumerate(blocks(message)):
            yield index, f"messages.{index}.content.{place}", block


def _role_faults(messages: list[Message], system_role: bool) -> Iterator[Violation]:
    for index, message in enumerate(messages):
        role = message["role"]
        if role in ("user", "assistant"):
            continue
        if role != "system" or not system_role or index == 0:
            text = f'role "{role}" is not supported'
        elif messages[index - 1]["role"] == "assistant" and not _is_paused(messages[index - 1]):
            text = "role 'system' must follow a 'user' message"
        elif any(after["role"] == "user" for after in messages[index + 1 : index + 2]):
            text = "role 'system' must precede an 'assistant' message or end the array"
        else:
            continue
        yield Violation("bad_role", index, f"messages.{index}: {text}")


def _content_faults(messages: list[Message]) -> Iterator[Violation]:
    for index, message in enumerate(messages):
        content = blocks(message)
        is_final_reply = (message["role"], index) == ("assistant", len(messages) - 1)
        if not (content or is_final_reply or message.get("output_config")):
            text = "all messages must have non-empty content except for the optional final assistant message"
            yield Violation("empty_content", index, f"messages.{index}: {text}")
        texts = [block["text"] for block in content if block["type"] == "text"]
        # Claude itself puts blank blocks between cited passages and beside its thinking.
        has_words = any(map(str.strip, texts)) or any("thinking" in block["type"] for block in content)
        if any(block["type"] == "text" and not block["text"] for block in nested_blocks(content)):
            yield Violation("empty_text", index, "messages: text content blocks must be non-empty")
        elif texts and not has_words:
            text = "messages: text content blocks must contain non-whitespace text"
            yield Violation("empty_text", index, text)


def _merged_turns(messages: list[Message]) -> list[list[tuple[int, str, Block]]]:
    """Neighbours with one role count as one turn."""
    roles = [message["role"] for message in messages]
    turns = groupby(_placed_blocks(messages), key=lambda placed: roles[placed[0]])
    return [list(turn) for _, turn in turns]


def _pairing_faults(messages: list[Message]) -> Iterator[Violation]:
    seen: set[str] = set()
    waiting: dict[str, int] = {}  # the calls of the turn before, each with its message's index
    running: set[str] = set()  # calls whose latest result promised another
    for turn in _merged_turns(messages):
        calls: dict[str, int] = {}
        late: dict[str, int] = {}  # calls whose result comes after other content
        only_results = True
        for index, path, block in turn:
            only_results = only_results and block["type"] == "tool_result"
            if block["type"] == "tool_use":
                if block["id"] in seen:
                    yield Violation("repeated_id", index, f"{path}: `tool_use` ids must be unique")
                seen.add(block["id"])
                calls[block["id"]] = index
            elif block["type"] == "tool_result":
                call_id = block["tool_use_id"]
                if call_id not in waiting and call_id not in running:
                    yield _orphan(index, path, block, "`tool_use` block in the previous message")
                elif (called_at := waiting.pop(call_id, None)) is not None and not only_results:
                    late[call_id] = called_at
                (running.add if block.get("status") == "running" else running.discard)(call_id)
        yield from _unanswered(late | waiting)
        waiting = calls
    yield from _unanswered(waiting)


def _result_faults(messages: list[Message]) -> Iterator[Violation]:
    toolsets: dict[str, str | None] = {}
    for index, path, block in _placed_blocks(messages):
        if block["type"] == "tool_use":
            toolsets[block["id"]] = block.get("toolset_name")
        if block["type"] != "tool_result":
            continue
        toolset = toolsets.get(block["tool_use_id"])
        for is_wrong, text in (
            (toolset and block.get("toolset_name") != toolset, f"`toolset_name` must be {toolset!r}"),
            (block.get("is_error") and not blocks(block), "content cannot be empty if `is_error` is true"),
            ("status" in block and "is_error" in block, "`status` and `is_error` cannot be sent together"),
        ):
            if is_wrong:
                yield Violation("bad_result", index, f"{path}.tool_result: {text}")


def server_faults(messages: list[Message]) -> Iterator[Violation]:
    """A server tool's result may come in a later reply, but must come before the person speaks again."""
    waiting: dict[str, tuple[int, str]] = {}
    for index, path, block in _placed_blocks(messages):
        if is_server_call(block):
            waiting[block["id"]] = (index, block["name"])
        elif is_server_result(block):
            if waiting.pop(block["tool_use_id"], None) is None:
                yield _orphan(index, path, block, "`server_tool_use` block before it")
        elif messages[index]["role"] == "user" and block["type"] != "tool_result":
            for call_id, (called_at, name) in waiting.items():
                text = f"`{name}` tool use with id `{call_id}` was found without a corresponding result block"
                yield Violation("unanswered_call", called_at, f"messages.{called_at}: {text}", call_id)
            waiting = {}


def _citation_faults(messages: list[Message]) -> Iterator[Violation]:
    """A citation finds its source by position: among the request's documents, or its search results."""
    sources: Counter[str] = Counter()
    for index, path, block in _placed_blocks(messages):
        sources.update(inner["type"] for inner in nested_blocks(block))
        citations = block.get("citations") or [] if block["type"] == "text" else []
        for citation, (kind, title) in product(citations, CITED.items()):
            if (position := citation.get(f"{kind}_index")) is None:
                continue
            if title not in citation:
                yield Violation("bad_citation", index, f"{path}.citations.{title}: Field required")
            elif position not in range(sources[kind]):
                yield Violation("bad_citation", index, f"{path}.citations: Invalid {kind} index {position}")


def _orphan(index: int, path: str, result: Block, partner: str) -> Violation:
    text = (
        f"{path}: unexpected `tool_use_id` found in `{result['type']}` blocks: {result['tool_use_id']}. "
        f"Each `{result['type']}` block must have a corresponding {partner}."
    )
    return Violation("orphan_result", index, text, result["tool_use_id"])


def _unanswered(calls: dict[str, int]) -> Iterator[Violation]:
    if calls:
        index = min(calls.values())
        text = (
            f"messages.{index}: `tool_use` ids were found without `tool_result` blocks immediately after: "
            f"{', '.join(calls)}. Each `tool_use` block must have a corresponding `tool_result` block "
            "in the next message."
        )
        yield Violation("unanswered_call", index, text)
