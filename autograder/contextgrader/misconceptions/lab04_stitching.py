"""Usual mistakes in lab 04."""

from typing import Any

from contextgrader.misconceptions.shared import EXACT_FIT
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.sessions import Session, fit_sessions
from contextkeeper.stitching import render, stitch

ESCAPED = 'SUMMARY_TAG.sub("&lt;", summary)'
USUAL: Usual = {}

USUAL[stitch] = {
    "The model would read the text after a false closing tag as the user's own words.": {
        "does not escape the summary": edit(ESCAPED, "summary")
    },
    'Replace each "<" that SUMMARY_TAG matches, and no other.': {
        'escapes every "<", not only those of the marker': edit(ESCAPED, 'summary.replace("<", "&lt;")'),
        "escapes only the first match of SUMMARY_TAG": edit("summary)", "summary, count=1)"),
    },
    "The new summary takes the old one's place. Otherwise each stitch adds one more.": {
        "keeps the old summary beside the new one": edit("messages[1:]", "messages")
    },
    "An old summary is the first message, from the user, with a marker at each end. Anything else stays.": {
        "tests only the start of the first message": edit(" and first.endswith(SUMMARY_CLOSE)", ""),
        "takes any first message that holds the marker for a summary": edit(
            "if stitched", 'if messages and SUMMARY_OPEN in messages[0]["content"]'
        ),
        "does not test the role of the first message": edit(' and messages[0]["role"] == "user"', ""),
    },
}

USUAL[render] = {
    "A call and a result have origins of their own, with the tool's name.": {
        "labels every block by its message's role": edit("{origin}", "{message['role']}")
    },
    "A result finds its tool by id, and its call is in an earlier message. Keep one dict for all messages.": {
        "looks for a result's call only in the same message": lambda messages: "\n".join(
            filter(None, (render([message]) for message in messages))
        ),
        "labels a result with its call's id, not the tool's name": edit(
            "names.get(block['tool_use_id'], 'unknown')", "block['tool_use_id']"
        ),
    },
    "A result travels in a user message, but a tool wrote it.": {
        "labels a tool result as the user's words": edit('block["type"].endswith("tool_result")', "False")
    },
    "It still gets a line, with its type in brackets.": {
        "leaves out a block that has no words": edit("[{block['type']}]", "")
    },
    "Leave out both thinking and redacted_thinking.": {
        "includes thinking": edit('"thinking", "redacted_thinking"', '"redacted_thinking",'),
        "includes redacted_thinking": edit('"thinking", "redacted_thinking"', '"thinking",'),
    },
}


def _skipping(sessions: list[Session], budget: int, count: Any, merge: Any) -> list[Session]:
    if sum(map(count, sessions)) <= budget:
        return list(sessions)
    kept: list[Session] = []
    for session in reversed(sessions):
        if sum(map(count, [session, *kept])) <= budget / 2:
            kept.insert(0, session)
    return [merge([each for each in sessions if each not in kept], budget - sum(map(count, kept))), *kept]


USUAL[fit_sessions] = {
    "Skip no session between the kept ones, or the days would be out of order.": {
        "skips a large session and keeps older ones": _skipping
    },
    "The newest sessions may use half of the budget, so that the merged session always has room.": {
        "lets the newest sessions fill the whole budget": edit("budget_tokens / 2", "budget_tokens")
    },
    "The merged session gets all the room that the newest sessions do not use.": {
        "offers merge half the budget, not all the room that is left": edit("- kept_tokens", "// 2")
    },
    "Choose them newest first, but return them oldest first.": {
        "keeps the newest sessions in reverse order": edit("*sessions[cut:]", "*reversed(sessions[cut:])")
    },
    EXACT_FIT: {
        "treats exactly half the budget as too much": edit("<= budget_tokens / 2", "< budget_tokens / 2")
    },
}
