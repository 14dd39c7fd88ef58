"""Mending a history in which a tool call never got its result."""

from itertools import groupby

from contextlab.messages import Message, call_ids, result_ids, tool_result, user

INTERRUPTED = "The call was interrupted and returned no result."


def answer_interrupted(messages: list[Message]) -> list[Message]:
    """Return the messages with an error result for every tool call that has none.

    Neighbouring messages with one role count as one turn, and a turn's calls are answered in the next
    turn. Straight after an assistant turn with unanswered calls, even the last turn, insert one user
    message that holds `tool_result(call_id, INTERRUPTED, is_error=True)` for each, in the order of
    the calls. Assume that ids are unique, and that any result is already in its right place.
    Change nothing else. Return a new list and do not modify messages.
    Example: [user, call(c1, c2), result(c2)] becomes [user, call(c1, c2), error(c1), result(c2)].
    """
    ### BEGIN SOLUTION
    answered = {call_id for message in messages for call_id in result_ids(message)}
    repaired: list[Message] = []
    for _, group in groupby(messages, key=lambda message: message["role"]):
        turn = list(group)
        repaired += turn
        missing = [call_id for message in turn for call_id in call_ids(message) if call_id not in answered]
        if missing:
            repaired.append(user([tool_result(call_id, INTERRUPTED, is_error=True) for call_id in missing]))
    return repaired
    ### END SOLUTION
