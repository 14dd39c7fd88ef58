"""Taking messages out of a conversation for good: one of them, or all from some point on.

Each function makes the new window first. Counting can fail, and then nothing must have changed.
"""

from dataclasses import replace

from contextkeeper.errors import MessageError
from contextkeeper.manager import thinking
from contextkeeper.manager.archive import Archive, is_quotation
from contextkeeper.manager.meter import Sent
from contextkeeper.manager.planner import Planner
from contextkeeper.manager.recall import NO_RECALL
from contextkeeper.manager.window import REPAIR, Window
from contextlab.messages import Block, Message, blocks, text_block

REMOVED = "[This was removed from the conversation.]"
_PAIRING_FIELDS = ("type", "id", "name", "tool_use_id", "toolset_name", "is_error")


def forget(index: int, window: Window, planner: Planner) -> Window:
    """A note takes the message's place, so that numbers stay the same and calls keep their results."""
    old, meter = planner.archive.messages, planner.meter
    index = _position(index, len(old))
    messages = [*old[:index], _emptied(old[index]), *map(_without_quotations, old[index + 1 :])]
    changed = {number for number, message in enumerate(messages) if message != old[number]}
    if changed - {entry.index for entry in window.entries}:
        new = _from_the_start(messages, window, planner)
    else:
        entries = [
            meter.entry(e.index, messages[e.index]) if e.index in changed else e for e in window.entries
        ]
        new = thinking.dropped(replace(window, entries=entries, recall=NO_RECALL), meter)
    planner.archive, meter.sent = Archive(planner.archive.embed, messages), Sent()
    meter.pins.pop(index, None)
    return new


def rewind(index: int, window: Window, planner: Planner) -> Window:
    """Where it can, the window before the index stays exactly as it was, and so stays in the cache."""
    messages, meter = planner.archive.messages, planner.meter
    index = _position(index, len(messages))
    # The message before the index may be the question to answer again, so it is needed too.
    needed = {number for number in range(max(index - 1, 0), len(messages)) if messages[number]["content"]}
    if needed - {entry.index for entry in window.entries}:
        new = _from_the_start(messages[:index], window, planner)
    else:
        entries = list(window.entries)
        while entries and (entries[-1].index >= index or entries[-1].index == REPAIR):
            entries.pop()
        question_goes = (window.recall.question or 0) >= index
        new = replace(window, entries=entries, recall=NO_RECALL if question_goes else window.recall)
    new.overflowed_at = min(new.overflowed_at, index)
    planner.archive.truncate(index)
    meter.pins, meter.sent = {pin: tokens for pin, tokens in meter.pins.items() if pin < index}, Sent()
    return new


def _position(index: object, length: int) -> int:
    """A negative index counts from the end, as in a list."""
    if isinstance(index, bool) or not isinstance(index, int) or not -length <= index < length:
        raise MessageError(f"there is no message {index!r:.40}; there are {length:,}, numbered from 0.")
    return index % length


def _from_the_start(messages: list[Message], old: Window, planner: Planner) -> Window:
    """The summary has seen what is removed, and may say it in other words. So it is written again."""
    window = Window(overflowed_at=old.overflowed_at)
    for index, message in enumerate(messages):
        for entry in planner.entries_for(window, planner.meter.entry(index, message)):
            window.append(entry)
    return thinking.dropped(window, planner.meter)


def _emptied(message: Message) -> Message:
    content = [_emptied_block(b) for b in blocks(message) if b["type"] in ("tool_use", "tool_result")]
    return message | {"content": content or [text_block(REMOVED)]}


def _emptied_block(block: Block) -> Block:
    kept = {name: block[name] for name in _PAIRING_FIELDS if name in block}
    return kept | {"input": {}} if block["type"] == "tool_use" else kept | {"content": REMOVED}


def _without_quotations(message: Message) -> Message:
    """What the recall tool returned may quote the message."""
    if not any(map(is_quotation, blocks(message))):
        return message
    return message | {"content": [_emptied_block(b) if is_quotation(b) else b for b in blocks(message)]}
