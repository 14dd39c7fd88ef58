"""`safe_cut` and `answer_interrupted`: every result has its call, and every call its result."""

from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import calls, history, words
from contextkeeper.pruning import answer_interrupted, safe_cut
from contextlab.messages import Message, assistant, result_ids, text_block, tool_result, user
from contextlab.rules import violations


def results(*ids: str) -> Message:
    return user([tool_result(call_id, "ok") for call_id in ids])


def cuts(rng: Random) -> Iterator[Case]:
    yield {"messages": [user("Q1"), calls("c1"), results("c1")], "target": 2}
    opening = [user("Q0"), calls("c0"), results("c0"), assistant("A0")]
    for size in (0, 1, 3):
        messages = opening + history(rng, size, tools=0.5)
        yield from ({"messages": messages, "target": target} for target in range(1, len(messages)))


def awkward_cuts(rng: Random) -> Iterator[Case]:
    ids = [f"c{number}" for number in range(1, rng.randint(4, 6))]
    with_text = user([tool_result("c1", "ok"), text_block(words(rng, 1))])
    for messages in (
        [],
        [user([text_block("Q1")]), assistant("A1"), user([text_block("Q2")])],
        [user("Q1"), calls("c1"), with_text],
        [user("Q1"), calls(*ids), *map(results, ids)],
    ):
        yield from ({"messages": messages, "target": target} for target in range(len(messages) + 1))


def cuts_safely(answer: Answer, messages: list[Message], target: int) -> None:
    cut, expected = answer(messages, target), safe_cut(messages, target)
    detail = f"Expected {expected}, got {cut}"
    if 0 <= cut < len(messages) and result_ids(messages[cut]):
        detail += f": what is kept would open with {brief(messages[cut])}."
        raise Mistake("kept a tool result but dropped its call", detail)
    if cut > target:
        concept = "A later cut can drop the result that the model is waiting for. Move the cut back."
        raise Mistake("cut later than the target", f"{detail}.", concept=concept)
    if cut != expected:
        raise Mistake("moved back further than it had to", f"{detail}.")


def interruptions(rng: Random) -> Iterator[Case]:
    yield {"messages": [user("Q1"), calls("c1"), user(f"Q2: {words(rng, 1)}")]}
    yield {"messages": [user("Q1"), calls("c1")]}
    yield {"messages": [user("Q1"), calls("c1"), results("c1"), assistant("A1")]}
    yield {"messages": [user("Q1"), calls("c1"), user("Q2"), calls("c2"), user("Q3")]}
    yield {"messages": [user("Q0"), calls("c0"), *history(rng, 4, tools=0.5)]}


def partial_interruptions(rng: Random) -> Iterator[Case]:
    yield {"messages": []}
    yield {"messages": [user("Q1"), calls("c1", "c2"), results("c2")]}
    yield {"messages": [user("Q1"), calls("c1", "c2"), results("c1"), results("c2")]}
    yield {"messages": [user("Q1"), calls("c1"), calls("c2"), results("c1")]}
    yield {"messages": [user("Q1"), calls("c1"), assistant(words(rng, 2)), user("Q2")]}
    for size in (3, 6):
        ids = [f"c{number}" for number in rng.sample(range(1, 10), size)]
        yield {
            "messages": [user("Q1"), calls(*sorted(ids, reverse=True)), results(rng.choice(ids)), user("Q2")]
        }


def repairs(answer: Answer, messages: list[Message]) -> None:
    sent, expected = answer(messages), answer_interrupted(messages)
    if sent == expected:
        return
    detail = versus(expected, sent)
    if [message for message in sent if message in messages] != messages:
        concept = "The call may have had effects. If you hide it, the model may make the call again."
        raise Mistake("removed or changed a message", detail, concept=concept)
    if any(result_ids(message) and message["role"] != "user" for message in sent):
        concept = "Tool results always go in a message with the role `user`."
        raise Mistake("put results in a message that is not the user's", detail, concept=concept)
    kinds = {fault.kind for fault in violations(sent, prefill=True)}
    if "unanswered_call" in kinds:
        raise Mistake("left a call unanswered", detail)
    if "orphan_result" in kinds:
        raise Mistake("answered a call that already had a result", detail)
    added = [block for message in sent if message not in messages for block in message["content"]]
    if not all(block.get("is_error") for block in added):
        concept = "Without is_error=True, the model thinks that the tool returned this text."
        raise Mistake("did not mark its results as errors", concept=concept)
    concept = "One message after the whole assistant turn, saying INTERRUPTED for each call, in their order."
    raise Mistake("did not insert the message that the contract describes", detail, concept=concept)


SAFE_CUT = Exercise(
    "safe_cut",
    returns=int,
    parts=(
        Part("pairs", "keeps each result with its call", cuts, cuts_safely),
        Part("edges", "handles both ends, and results in several messages", awkward_cuts, cuts_safely),
    ),
    hints=(
        "Read only the messages that you keep. Does the first of them answer something that is gone?",
        "result_ids(message) can tell you; the role cannot. Which way does the contract let you move, and "
        "is one step always enough?",
        "Start at target and step back while the message there holds a result. When target is "
        "len(messages) there is no message to look at, and no result is kept.",
    ),
    why="Results directly follow their call, so a cut is unsafe exactly when it lands on one. Stepping back "
    "over all of them reaches the call, and keeps more than was asked for, never less.",
    library=(safe_cut,),
)

ANSWER_INTERRUPTED = Exercise(
    "answer_interrupted",
    returns=list[dict],  # type: ignore[type-arg]
    returns_a_new_list=True,
    parts=(
        Part("answers", "gives an interrupted call an error result", interruptions, repairs),
        Part("partial", "handles half-answered calls and split turns", partial_interruptions, repairs),
    ),
    hints=(
        "Two questions are easier than one: which calls have no result, and where does each one's turn end?",
        "Collect every id that result_ids finds before you build anything. Then copy the messages across, "
        "keeping a list of the calls that still need an answer.",
        "groupby(messages, key=the role) gives the turns. Copy each turn, list its call_ids that are not "
        "among the answered ones, and if there are any, append one user message with their error results.",
    ),
    why="The error goes first in the next user turn, which is where the API looks for results. Real results "
    "and the call itself stay, so the model knows what was tried and what is still uncertain.",
    library=(answer_interrupted,),
)
