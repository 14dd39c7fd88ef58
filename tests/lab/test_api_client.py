import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anthropic
import pytest

from contextlab.api import Reply, async_client, client, ledger
from contextlab.errors import ContextLabError
from contextlab.images import image_block
from contextlab.messages import assistant, reply_text, text_block, tool_result, tool_use, user
from contextlab.models import CHEAP_MODEL, MAIN_MODEL, MODELS, OLDER_MODEL
from contextlab.pricing import dollars
from support.offline_api import WEATHER, filler, send, strict_client

HELLO = {"model": MAIN_MODEL, "max_tokens": 500, "messages": [user("hello")]}


def count(messages, model=MAIN_MODEL, **options):
    return strict_client().messages.count_tokens(model=model, messages=messages, **options).input_tokens


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, contextlab.api, contextlab.tokenizer, contextlab.images, contextlab.extractive;"
        "print({'anthropic', 'httpx2', 'pydantic', 'tiktoken', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "set()"


def test_it_is_the_real_client_and_a_key_does_not_make_it_live(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-test-key")
    api = client()
    assert type(api) is anthropic.Anthropic
    assert send(api, "hello")._request_id.startswith("req_offline")


def test_models_report_the_window_that_was_set():
    assert strict_client(window_tokens=5_000).models.retrieve(MAIN_MODEL).max_input_tokens == 5_000
    assert strict_client().models.retrieve(OLDER_MODEL).max_input_tokens == 200_000
    assert [model.id for model in strict_client().models.list()] == list(MODELS)


def test_counts():
    assert count([user("hello")], OLDER_MODEL) == 8  # as recorded from the real API
    assert (
        count([user("hello")], tools=[WEATHER]) == send(client(), "hello", tools=[WEATHER]).usage.input_tokens
    )
    assert count([user("hello")], OLDER_MODEL, tools=[WEATHER]) > 8 + 496


def test_an_image_inside_a_result_costs_its_pixels():
    def history(content):
        return [user("Look."), assistant([tool_use("c", "shot")]), user([tool_result("c", content)])]

    assert count(history([image_block(1000, 1000)])) - count(history([])) == 1296


def test_stop_reasons():
    api = strict_client(replies=["one two END three", filler(9), [tool_use("c", "f", path="a")]])
    stopped = send(api, "Go.", stop_sequences=["three", "END"])
    assert (reply_text(stopped), stopped.stop_reason, stopped.stop_sequence) == (
        "one two ",
        "stop_sequence",
        "END",
    )
    cut = send(api, "Go.", max_tokens=5)
    assert (cut.stop_reason, cut.usage.output_tokens) == ("max_tokens", 5)
    assert filler(9).startswith(reply_text(cut))
    half_a_call = send(api, "Go.", max_tokens=5)
    assert (half_a_call.stop_reason, half_a_call.content[0].input) == ("max_tokens", {})


@pytest.mark.parametrize(
    "text", ["What is the weather in Oslo?", f"Summarise this: {filler(9)} 我对花生过敏。"]
)
def test_a_stream_adds_up_to_the_same_reply(text):
    request = HELLO | {"messages": [user(text)], "tools": [WEATHER]}
    request["thinking"] = {"type": "adaptive", "display": "summarized"}
    with strict_client().messages.stream(**request) as stream:
        streamed = stream.get_final_message()
    whole = strict_client().messages.create(**request)
    assert streamed.to_dict(exclude_none=True) == whole.to_dict(exclude_none=True)


def test_async_create_and_stream():
    async def talk():
        api = async_client(replies=["first", filler(3)])
        reply = await api.messages.create(**HELLO)
        async with api.messages.stream(**HELLO) as stream:
            return reply_text(reply), [piece async for piece in stream.text_stream], ledger(api)

    first, pieces, book = asyncio.run(talk())
    assert (first, "".join(pieces), len(book.calls)) == ("first", filler(3), 2)
    assert len(pieces) > 1


def test_a_script_runs_in_order_and_then_the_stand_in_answers():
    api = strict_client(replies=[429, [], None, Reply([text_block("No.")], stop_reason="refusal")])
    with pytest.raises(anthropic.RateLimitError):
        send(api, "hello")
    replies = [send(api, "hello") for _ in range(4)]
    assert [reply_text(reply) for reply in replies] == ["", "Noted.", "No.", "Noted."]
    assert replies[2].stop_reason == "refusal"


def test_the_sdk_retries_scripted_failures_when_told_to():
    api = client(replies=[529, 500, "Back."]).with_options(max_retries=2)
    assert reply_text(send(api, "hello")) == "Back."
    assert len(ledger(api).calls) == 1


def test_an_interrupted_reply():
    api, pieces = client(replies=[Reply(filler(3), interrupted=True)] * 2), []
    with pytest.raises(anthropic.APIStatusError, match="Overloaded"), api.messages.stream(**HELLO) as stream:
        pieces.extend(stream.text_stream)
    assert len(pieces) == 1
    with pytest.raises(anthropic.OverloadedError):
        send(api, "hello")


def test_the_ledger_adds_up_every_model_and_thread():
    api = client()
    with ThreadPoolExecutor(4) as pool:
        replies = list(
            pool.map(lambda model: send(api, "hello", model=model), [MAIN_MODEL, CHEAP_MODEL] * 10)
        )
    assert len(ledger(api).calls) == 20
    assert ledger(api).dollars == pytest.approx(sum(dollars(reply.usage, reply.model) for reply in replies))
    assert ledger(client()).calls == []


@pytest.mark.parametrize(
    "options",
    [
        {"window_tokens": 0},
        {"window_tokens": "5000"},
        {"replies": "hi"},
        {"replies": [200]},
        {"live": "False"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ContextLabError, match=r"window_tokens|replies|cannot script|live is"):
        client(**options)
