"""The live client and the manager, against a Messages API server that we did not write.

Opt-in: start llama.cpp's server with a 2,048-token context, as docs/offline-api.md shows, and set
CONTEXTLAB_TEST_SERVER to its URL.
"""

import asyncio
import os

import pytest

from contextkeeper.chat import Chat
from contextkeeper.manager import ContextManager
from contextlab.api import async_client, client, ledger
from contextlab.messages import assistant, reply_text, user
from contextlab.models import MAIN_MODEL
from contextlab.pricing import prompt_tokens
from support.offline_api import READ_FILE, filler, tool_history

SERVER = os.environ.get("CONTEXTLAB_TEST_SERVER")
QUESTION = {"model": MAIN_MODEL, "messages": [user("What is the capital of France?")]}

pytestmark = pytest.mark.skipif(not SERVER, reason="set CONTEXTLAB_TEST_SERVER to the URL of a local server")


@pytest.fixture(autouse=True)
def point_at_the_server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", SERVER)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not-a-real-key")


def test_create_and_count_agree_with_the_ledger():
    api = client(live=True)
    reply = api.messages.create(**QUESTION, max_tokens=8)
    (call,) = ledger(api).calls
    assert call.prompt_tokens == api.messages.count_tokens(**QUESTION).input_tokens
    assert call.output_tokens == reply.usage.output_tokens > 0


def test_an_async_stream_is_booked_from_its_events():
    async def talk():
        async with async_client(live=True) as api, api.messages.stream(**QUESTION, max_tokens=8) as stream:
            return await stream.get_final_message(), ledger(api)

    reply, book = asyncio.run(talk())
    assert reply_text(reply)
    assert [call.prompt_tokens for call in book.calls] == [prompt_tokens(reply.usage)]


def test_a_managed_chat_outlasts_its_limit():
    api, pieces = client(live=True), []
    chat = Chat(api, ContextManager(700, system="Be brief.", reply_tokens=8))
    for turn in range(8):
        chat.send(filler(10, f"parcel {turn}"), on_text=pieces.append if turn % 2 else None)
    assert pieces
    assert len(ledger(api).calls) == 8
    assert max(call.prompt_tokens for call in ledger(api).calls) <= 700 - 8


def test_a_history_of_tool_calls_is_accepted():
    manager = ContextManager(1_200, tools=[READ_FILE], reply_tokens=8)
    for message in tool_history(8, sentences=5):
        manager.add(message)
    assert Chat(client(live=True), manager).send().stop_reason in ("end_turn", "max_tokens")


def test_the_chat_recovers_when_the_server_has_a_smaller_window():
    manager = ContextManager(6_000, reply_tokens=8)
    for turn in range(10):
        manager.add(user(filler(16, f"crate {turn}")))
        manager.add(assistant("Noted."))
    api = client(live=True)
    assert api.messages.count_tokens(model=MAIN_MODEL, messages=manager.context()).input_tokens > 2_048
    assert prompt_tokens(Chat(api, manager).send("Hello.").usage) < 2_048
