"""Three edits to a history: mark a prefix, clear old tool results, and strip thinking."""

from collections.abc import Iterator
from random import Random
from typing import Any

from contextgrader.answer import Answer
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import calls, history, words
from contextkeeper import caching
from contextlab.messages import (
    Block,
    Message,
    assistant,
    blocks,
    plain,
    text_block,
    tool_result,
    tool_use,
    user,
)

CLEARED = "[cleared]"
REDACTED = {"type": "redacted_thinking", "data": "opaque"}


def thought(rng: Random) -> Block:
    return {"type": "thinking", "thinking": rng.choice(["", words(rng, 2)]), "signature": "signed"}


def thoughtful(rng: Random, size: int, tools: float = 0.3) -> list[Message]:
    """A history in which every reply starts with thinking."""
    return [
        assistant([thought(rng), *blocks(message)]) if message["role"] == "assistant" else message
        for message in history(rng, size, tools=tools, longest=2)
    ]


def odd_thinking(rng: Random) -> Iterator[list[Message]]:
    question, answer = user(words(rng, 2)), text_block(words(rng, 2))
    yield [question, assistant([REDACTED, answer]), user("Go on.")]
    yield [question, assistant([answer, thought(rng), REDACTED]), user("Go on.")]
    yield [question, assistant([thought(rng)]), user("Go on."), assistant([thought(rng), answer])]
    yield [assistant([thought(rng)]), question, assistant("Done.")]


def prefixes(rng: Random) -> Iterator[Case]:
    for messages in (history(rng, 1), history(rng, 2), thoughtful(rng, 1, 0), thoughtful(rng, 3, 0.5)):
        for stable in range(1, min(len(messages), 7) + 1):
            yield {"messages": messages, "stable": stable}
    results = [tool_result(i, words(rng, 1)) for i in "ab"]
    yield {"messages": [user("Look."), calls("a", "b"), user(results)], "stable": 3}


def awkward_prefixes(rng: Random) -> Iterator[Case]:
    for messages in ([], history(rng, 1), *odd_thinking(rng)):
        for stable in range(len(messages) + 1):
            yield {"messages": messages, "stable": stable}


def marks_the_prefix(place_breakpoint: Answer, messages: list[Message], stable: int) -> None:
    sent = plain(place_breakpoint(messages, stable))
    marks = {
        (index, place): block.pop("cache_control")
        for index, message in enumerate(sent)
        for place, block in enumerate(blocks(message))
        if "cache_control" in block
    }
    if any("cache_control" in message for message in sent):
        raise Mistake("marked a message, not a block", concept="cache_control is a field of a content block.")
    wanted = [
        (index, place)
        for index, message in enumerate(messages[:stable])
        for place, block in enumerate(blocks(message))
        if block["type"] not in caching.UNCACHEABLE_TYPES
    ][-1:]
    detail = f"As (message, block), counting from 0: expected marks at {wanted}, got them at {[*marks]}."
    if any(blocks(sent[index])[place]["type"] in caching.UNCACHEABLE_TYPES for index, place in marks):
        concept = (
            "A thinking block cannot have cache_control. Go further back, into an earlier message if needed."
        )
        raise Mistake("marked a thinking block", detail, concept=concept)
    if any(index >= stable for index, _ in marks):
        concept = "A prefix with changing text in it is paid for as a write, and never read."
        raise Mistake("marked something that will change", detail, concept=concept)
    if [*marks] != wanted:
        fault = (
            "marked several blocks" if len(marks) > 1 else "did not mark the last block that can be cached"
        )
        concept = "One mark covers everything before it. Put it as late as you can, and then stop."
        raise Mistake(fault, detail, concept=concept)
    if any(mark != {"type": "ephemeral"} for mark in marks.values()):
        raise Mistake("wrote the mark wrongly", f"Expected {{'type': 'ephemeral'}}, got {marks[wanted[0]]}.")
    expected = list(messages)
    for index, _ in wanted:
        expected[index] = messages[index] | {"content": blocks(messages[index])}
    if sent != expected:
        concept = "Only the marked message changes form. Everything else is sent as it came."
        raise Mistake("changed more than the mark", f"Got {brief(sent)}.", concept=concept)


def tool_loop(rng: Random, steps: str) -> list[Message]:
    """`steps` has a word for each step and a letter for each call: r for read_file, n for notes."""
    messages, made = [user("Find the fault.")], 0
    for step in steps.split():
        names = {f"c{made + n}": {"r": "read_file", "n": "notes"}[letter] for n, letter in enumerate(step, 1)}
        made += len(step)
        results = [tool_result(call_id, words(rng, 1), is_error=call_id == "c2") for call_id in names]
        remark = [text_block("Hurry.")] * (made == 3)
        messages += [assistant([tool_use(*call) for call in names.items()]), user(results + remark)]
    return messages


def loops(rng: Random) -> Iterator[Case]:
    for steps in ("r r", "r", "rr", "r rr r", "", "rrr rn r"):
        for keep in (1, 0, 2, 3, 9):
            yield {"messages": tool_loop(rng, steps), "keep": keep, "exclude": []}


def loops_with_notes(rng: Random) -> Iterator[Case]:
    mixed = " ".join(rng.choices(["r", "n", "rn", "rr"], k=5))
    for steps in ("n r", "r n", "rn r n", mixed):
        for keep in (1, 0, 2):
            messages = tool_loop(rng, steps)
            yield {
                "messages": messages,
                "keep": keep,
                "exclude": ["notes"],
                "tool of each call": tool_names(messages),
            }


def blocks_of(messages: list[Message], *types: str) -> list[Block]:
    return [block for message in messages for block in blocks(message) if block["type"] in types]


def tool_names(messages: list[Message]) -> dict[str, str]:
    return {call["id"]: call["name"] for call in blocks_of(messages, "tool_use")}


def as_the_api_reads(messages: list[Message]) -> list[tuple[str, list[Block]]]:
    """To the API, a string and one text block are the same."""
    return [(message["role"], blocks(message)) for message in messages]


def clear_results(messages: list[Message], keep: int, exclude: list[str]) -> list[Message]:
    clearable = [call_id for call_id, name in tool_names(messages).items() if name not in exclude]
    old = clearable[: max(len(clearable) - keep, 0)]
    sent: list[Message] = plain(messages)
    for result in blocks_of(sent, "tool_result"):
        if result["tool_use_id"] in old:
            result["content"] = CLEARED
    return sent


def clears_the_oldest(
    answer: Answer, messages: list[Message], keep: int, exclude: list[str], **_: object
) -> None:
    def contents(of: list[Message]) -> dict[str, Any]:
        return {result["tool_use_id"]: result.get("content") for result in blocks_of(of, "tool_result")}

    sent, expected = answer(messages, keep, exclude), clear_results(messages, keep, exclude)
    if contents(sent).keys() != contents(messages).keys():
        concept = "Every call needs its result, or the API refuses. Empty the result and leave it there."
        raise Mistake("removed a result", f"Got {brief(sent)}.", concept=concept)
    for call_id, content in contents(sent).items():
        if content not in (CLEARED, contents(messages)[call_id]):
            raise Mistake("put a text that is not CLEARED in a result", versus(CLEARED, content))
    old, cleared = ([i for i, text in contents(side).items() if text == CLEARED] for side in (expected, sent))
    detail = f"Expected it to clear {old}, and it cleared {cleared}."
    if any(tool_names(messages)[call_id] in exclude for call_id in cleared):
        raise Mistake("cleared the result of an excluded tool", detail)
    if cleared != old:
        raise Mistake("did not keep exactly the newest results", detail)
    if as_the_api_reads(sent) != as_the_api_reads(expected):
        concept = "Only `content` changes. A result keeps its is_error, and a message its other blocks."
        raise Mistake("changed more than the results' content", f"Got {brief(sent)}.", concept=concept)


def cuts(rng: Random) -> Iterator[Case]:
    for size, tools in ((1, 0), (2, 0), (2, 0.5), (4, 0.5)):
        messages = thoughtful(rng, size, tools)
        for before in (None, len(messages), 2, len(messages) - 1):
            yield {"messages": messages, "before": before}


def awkward_cuts(rng: Random) -> Iterator[Case]:
    for messages in ([], thoughtful(rng, 1, 0), *odd_thinking(rng)):
        for before in (None, *range(len(messages) + 1)):
            yield {"messages": messages, "before": before}


def strips_whole_blocks(strip_thinking: Answer, messages: list[Message], before: int | None) -> None:
    sent, expected = strip_thinking(messages, before), caching.strip_thinking(messages, before)
    detail = versus(expected, sent)
    left, needed = (blocks_of(side, *caching.THINKING_TYPES) for side in (sent, expected))
    if len(left) > len(needed):
        raise Mistake("left thinking behind", detail)
    if left != needed:
        raise Mistake("touched thinking that should stay", detail)
    if not all(map(blocks, sent)):
        raise Mistake("left an empty message", detail, concept="The API refuses a message with no content.")
    if as_the_api_reads(sent) != as_the_api_reads(expected):
        concept = "Text and tool calls share a message with the thinking, and they stay."
        fault = "dropped a whole message" if len(sent) < len(expected) else "changed more than the thinking"
        raise Mistake(fault, detail, concept=concept)


PLACE_BREAKPOINT = Exercise(
    "place_breakpoint",
    returns=list[dict],  # type: ignore[type-arg]
    returns_a_new_list=True,
    parts=(
        Part("marks", "marks the end of the stable messages", prefixes, marks_the_prefix),
        Part("skips", "steps back over what cannot be marked", awkward_prefixes, marks_the_prefix),
    ),
    hints=(
        "The caller will send this history again. What happens after five turns if your marks stay in it?",
        "Search backwards from message stable - 1, and backwards within each message. Copy only the message "
        "that you mark.",
        "For each index in reversed(range(stable)), take content = blocks(messages[index]) and look from its "
        "end for a type not in UNCACHEABLE_TYPES. Put a marked copy of that block in content, and return the "
        "list with a copy of the message in its place. If the loops finish, return list(messages).",
    ),
    why="The mark goes as late as it can, so the most is cached. It goes on a copy, so marks do not pile up "
    "in the history until the API refuses the fifth.",
    library=(caching.place_breakpoint,),
)

CLEAR_RESULTS = Exercise(
    "clear_results",
    returns=list[dict],  # type: ignore[type-arg]
    parts=(
        Part("clears", "empties all but the newest results", loops, clears_the_oldest),
        Part("excludes", "spares the excluded tools", loops_with_notes, clears_the_oldest),
    ),
    hints=(
        "A result says which call it answers, but not which tool made it. Where is the tool's name?",
        "Use two passes: decide which call ids are to be cleared, then rebuild the messages.",
        "List the ids of the tool_use blocks whose name is not excluded, and take all but the last `keep`, "
        "counting from the front. Then copy each message, giving each result with one of those ids a copy "
        'with "content": CLEARED.',
    ),
    why="Deciding by id handles parallel calls and finds each result's tool. The emptied block stays, so "
    "every call is still answered, and the model can see what it asked for and ask again.",
)

STRIP_THINKING = Exercise(
    "strip_thinking",
    returns=list[dict],  # type: ignore[type-arg]
    returns_a_new_list=True,
    parts=(
        Part("strips", "removes the older thinking and nothing else", cuts, strips_whole_blocks),
        Part("valid", "handles redacted and lone thinking", awkward_cuts, strips_whole_blocks),
    ),
    hints=(
        "A reply that was cut off while thinking has nothing else in it. What is left when the thinking "
        "goes?",
        "Split the list at `before`, filter the blocks of the first part, and join the two again.",
        "older = messages[:before] works for None too, and the rest is messages[len(older):]. For each older "
        "message, keep the blocks whose type is not in THINKING_TYPES, and leave it out if none remain.",
    ),
    why="Blocks go whole and from the oldest onward, which the API allows; an edited block would fail its "
    "signature. A message left with nothing is dropped, and the API merges the user turns around it.",
    library=(caching.strip_thinking,),
)
