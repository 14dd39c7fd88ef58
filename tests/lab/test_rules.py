from random import Random

import pytest

from contextgrader.labs.histories import history
from contextlab.messages import assistant, result_ids, text_block, tool_result, tool_use, user
from contextlab.rules import violations

ASK = user("Look it up.")
CALLS = assistant([tool_use("a", "find"), tool_use("b", "find")])
A, B = tool_result("a", "1"), tool_result("b", "2")


@pytest.mark.parametrize(
    ("messages", "kinds"),
    [
        ([ASK, ASK], []),
        ([assistant("Hello."), ASK], []),
        ([ASK, CALLS, user([B, A, text_block("And?")])], []),
        ([ASK, CALLS, user([A]), user([B])], []),
        ([], ["no_messages"]),
        ([ASK, assistant("Well")], ["prefill"]),
        ([user("")], ["empty_content"]),
        ([user(" ")], ["empty_text"]),
        ([{"role": "tool", "content": "1"}], ["bad_role"]),
        ([user([A])], ["orphan_result"]),
        ([ASK, CALLS, user([A, B, A])], ["orphan_result"]),
        ([ASK, CALLS, user([A])], ["unanswered_call"]),
        ([ASK, CALLS, user([text_block("Here:"), A, B])], ["unanswered_call"]),
        ([ASK, CALLS, user([A, B]), CALLS, user([A, B])], ["repeated_id", "repeated_id"]),
    ],
)
def test_violations(messages, kinds):
    assert [violation.kind for violation in violations(messages)] == kinds


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_is_refused_exactly_when_it_lands_on_a_result(seed):
    messages = history(Random(seed), 8, tools=0.6, pending=True)
    for cut, first in enumerate(messages):
        assert bool(violations(messages[cut:])) == bool(result_ids(first))
