"""Why the Messages API would refuse a history. The offline API, the checks and the widgets all ask here."""

from collections.abc import Iterator
from dataclasses import dataclass

from contextlab.messages import Block, Message, blocks


@dataclass(frozen=True)
class Violation:
    kind: str  # such as "orphan_result", "unanswered_call" or "empty_text"
    index: int  # of the message at fault
    text: str  # in the API's manner


def violations(messages: list[Message], *, prefill: bool = False) -> list[Violation]:
    """Everything wrong with these messages as a request. With prefill, it may end with the assistant."""
    if not messages:
        return [Violation("no_messages", 0, "messages: at least one message is required")]
    found = [*_content_faults(messages), *_pairing_faults(messages)]
    if messages[-1]["role"] == "assistant" and not prefill:
        text = (
            "This model does not support assistant message prefill. "
            "The conversation must end with a user message."
        )
        found.append(Violation("prefill", len(messages) - 1, text))
    return found


def _content_faults(messages: list[Message]) -> Iterator[Violation]:
    for index, message in enumerate(messages):
        role, content = message["role"], blocks(message)
        if role not in ("user", "assistant"):
            yield Violation("bad_role", index, f'messages.{index}: role "{role}" is not supported')
        if not content and (role, index) != ("assistant", len(messages) - 1):
            text = "all messages must have non-empty content except for the optional final assistant message"
            yield Violation("empty_content", index, f"messages.{index}: {text}")
        if any(block["type"] == "text" and not block["text"].strip() for block in content):
            yield Violation("empty_text", index, "messages: text content blocks must be non-empty")


def _merged_turns(messages: list[Message]) -> list[list[tuple[int, int, Block]]]:
    """Neighbours with one role count as one turn. Each block keeps its message's index and its own."""
    turns: list[list[tuple[int, int, Block]]] = []
    for index, message in enumerate(messages):
        if index == 0 or message["role"] != messages[index - 1]["role"]:
            turns.append([])
        turns[-1] += [(index, place, block) for place, block in enumerate(blocks(message))]
    return turns


def _pairing_faults(messages: list[Message]) -> Iterator[Violation]:
    seen: set[str] = set()
    waiting: dict[str, int] = {}
    for turn in _merged_turns(messages):
        calls: dict[str, int] = {}
        answered: set[str] = set()
        in_time: set[str] = set()  # results that come before any other content
        for position, (index, place, block) in enumerate(turn):
            path = f"messages.{index}.content.{place}"
            if block["type"] == "tool_use":
                if block["id"] in seen:
                    yield Violation("repeated_id", index, f"{path}: `tool_use` ids must be unique")
                seen.add(block["id"])
                calls[block["id"]] = index
            elif block["type"] == "tool_result":
                call_id = block["tool_use_id"]
                if call_id not in waiting or call_id in answered:
                    yield _orphan(index, path, call_id)
                elif position == len(in_time):
                    in_time.add(call_id)
                answered.add(call_id)
        yield from _unanswered({key: index for key, index in waiting.items() if key not in in_time})
        waiting = calls
    yield from _unanswered(waiting)


def _orphan(index: int, path: str, call_id: str) -> Violation:
    text = (
        f"{path}: unexpected `tool_use_id` found in `tool_result` blocks: {call_id}. "
        "Each `tool_result` block must have a corresponding `tool_use` block in the previous message."
    )
    return Violation("orphan_result", index, text)


def _unanswered(calls: dict[str, int]) -> Iterator[Violation]:
    if calls:
        index = min(calls.values())
        text = (
            f"messages.{index}: `tool_use` ids were found without `tool_result` blocks immediately after: "
            f"{', '.join(calls)}. Each `tool_use` block must have a corresponding `tool_result` block "
            "in the next message."
        )
        yield Violation("unanswered_call", index, text)
