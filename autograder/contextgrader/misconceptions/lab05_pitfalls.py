"""Usual mistakes in lab 05."""

from typing import Any

from contextgrader.misconceptions.shared import EXACT_FIT
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.errors import SummaryError
from contextkeeper.pruning import answer_interrupted, safe_cut, shrink_to_fit
from contextkeeper.stitching import render
from contextlab.messages import Message, call_ids, reply_text

IS_RESULT, IS_USER = "result_ids(messages[cut])", 'messages[cut]["role"] == "user"'
USUAL: Usual = {}

USUAL[safe_cut] = {
    "Results can fill several messages. Ask whether the first kept message holds a result.": {
        "looks only at whether the message before the cut has calls": lambda messages, target: (
            target - any(map(call_ids, messages[:target][-1:]))
        )
    },
    "A call and its results are one unit. The API refuses a result that has no call.": {
        "leaves the cut on a tool result": lambda messages, target: target
    },
    "One call message can be followed by several result messages.": {
        "steps back only once": edit("while", "if")
    },
    "Tool results have the user role too. Test with result_ids(message).": {
        "goes back to any user message": edit(IS_RESULT, f"not {IS_USER}")
    },
    "Only a tool result depends on the message before it. A cut before anything else is safe.": {
        "goes back to the start of the exchange": edit(IS_RESULT, f"({IS_RESULT} or not {IS_USER})"),
        "takes every user message for a tool result": edit(IS_RESULT, IS_USER),
        "takes any list of blocks for a tool result": edit(
            IS_RESULT, f'{IS_USER} and isinstance(messages[cut]["content"], list)'
        ),
    },
    "The cut may only go back. Going forward drops results that the model is waiting for.": {
        "moves the cut forward, not back": edit("-=", "+=")
    },
}


def whole_summary(messages: list[Message], ask: Any, max_tokens: int) -> str:
    reply = ask(render(messages), max_tokens)
    if reply.stop_reason == "max_tokens":
        reply = ask(render(messages), 2 * max_tokens)
    if not (reply.stop_reason == "end_turn" and reply_text(reply).strip()):
        raise SummaryError("not finished")
    return reply_text(reply)


USUAL[whole_summary] = {
    "The first block may be thinking, and the text may be in several blocks. Use reply_text(reply).": {
        "reads only content[0] of the reply": edit("reply_text(reply)", "reply.content[0].text")
    },
    'After "max_tokens", ask once more with twice the room.': {
        "does not retry a reply that was cut off": edit('reply.stop_reason == "max_tokens"', "False")
    },
    'More room helps only after "max_tokens", and each call costs money.': {
        "retries after any stop_reason but end_turn": edit('== "max_tokens"', '!= "end_turn"')
    },
    "The reply would be cut off again. Double it.": {"retries with the same max_tokens": edit("2 * ", "")},
    'A reply that is cut off or refused is not an API error. Accept only "end_turn" with some text.': {
        "does not test the reply's stop_reason at the end": edit('reply.stop_reason == "end_turn" and ', ""),
        'refuses only "max_tokens", and accepts other stop reasons': edit('== "end_turn"', '!= "max_tokens"'),
        "does not test for a blank summary": edit(" and reply_text(reply).strip()", ""),
    },
    "Test text.strip(), not text.": {"takes white space for a summary": edit(".strip()", "")},
}

USUAL[shrink_to_fit] = {
    "Repeat each step while it saves tokens. Only then go to the next step.": {
        "tries each step only once": edit("while", "if") | edit("break", "continue")
    },
    EXACT_FIT: {"treats an exact fit as too large": edit("> budget_tokens", ">= budget_tokens")},
    "Move on to the next step, and raise only after the last.": {
        "gives up when the first step stops saving": edit("in steps", "in steps[:1]")
    },
}

BY_MESSAGE = edit('key=lambda message: message["role"]', "key=id")

USUAL[answer_interrupted] = {
    "Neighbouring messages with one role are one turn. Collect its calls, then add one message after it.": {
        "inserts a message for each call, not one for the turn": (
            edit("if missing:", "for call_id in missing:") | edit(" for call_id in missing]", "]")
        ),
        "answers after each assistant message, not after the whole turn": BY_MESSAGE,
    },
    "Without it, the model thinks that the tool returned this text.": {
        "leaves out is_error=True": edit(", is_error=True", "")
    },
    "A turn's results may be in several messages. Collect all the answered ids first.": {
        "looks for results only in the next message": (
            BY_MESSAGE
            | edit("in answered", "in sum(map(result_ids, messages[messages.index(message) + 1 :][:1]), [])")
        )
    },
    "A history can end with a call. Handle that after the loop too.": {
        "does not answer the calls of the last turn": edit(
            "if missing", "if missing and turn[-1] is not messages[-1]"
        )
    },
    "The API looks for a result straight after its call.": {
        "adds its error results at the end of the history": edit(
            "return repaired", "return messages + [added for added in repaired if added not in messages]"
        )
    },
}
