"""Compare the offline API with the real one. It spends real money, five cents at most.

Opt-in: set CONTEXTLAB_COMPARE_LIVE=1 as well as ANTHROPIC_API_KEY. A key alone never runs it.
"""

import os

import anthropic
import pytest

from contextlab.api import client
from contextlab.messages import assistant, text_block, tool_result, tool_use, user
from contextlab.models import CHEAP_MODEL, OLDER_MODEL
from contextlab.samples import sample
from support.offline_api import RETIRED_MODEL, send

pytestmark = pytest.mark.skipif(
    os.environ.get("CONTEXTLAB_COMPARE_LIVE") != "1", reason="spends money; set CONTEXTLAB_COMPARE_LIVE=1"
)

HISTORIES = {
    "valid": [user("Say hello.")],
    "one role twice": [user("Hello."), user("Anyone there?")],
    "assistant first": [assistant("Welcome."), user("Hello.")],
    "prefill": [user("Hello."), assistant("Well")],
    "empty text": [user([text_block("")])],
    "orphan result": [user([tool_result("toolu_1", "ok")])],
    "unanswered call": [user("Go."), assistant([tool_use("toolu_1", "run")]), user("Well?")],
}


@pytest.fixture(scope="module")
def live():
    return client(live=True, spend_cap_dollars=0.05)


def status(call):
    try:
        call()
    except anthropic.APIStatusError as error:
        return error.status_code
    return 200


@pytest.mark.parametrize("name", HISTORIES)
def test_both_accept_or_both_refuse(live, name):
    def verdict(api):
        return status(lambda: send(api, HISTORIES[name], model=CHEAP_MODEL, max_tokens=16))

    assert verdict(client()) == verdict(live)


def test_both_have_retired_the_retired_model(live):
    def verdict(api):
        return status(lambda: api.messages.count_tokens(model=RETIRED_MODEL, messages=HISTORIES["valid"]))

    assert verdict(client()) == verdict(live)


@pytest.mark.parametrize("model", [CHEAP_MODEL, OLDER_MODEL])
def test_windows_match_and_counts_are_within_15_percent(live, model):
    talk = sample(exchanges=10)
    request = {"system": talk.system, "tools": talk.tools, "messages": [*talk.messages, user("Thanks.")]}
    ours, theirs = (
        api.messages.count_tokens(model=model, **request).input_tokens for api in (client(), live)
    )
    assert ours == pytest.approx(theirs, rel=0.15)
    assert client().models.retrieve(model).max_input_tokens == live.models.retrieve(model).max_input_tokens
