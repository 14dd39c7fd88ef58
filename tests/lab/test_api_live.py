"""client(live=True), over real HTTP to a loopback server that the offline API answers."""

import asyncio
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic
import pytest

from contextlab.api import async_client, client, ledger
from contextlab.api.spending import SpendCapError
from contextlab.errors import ContextLabError
from contextlab.messages import reply_text, user
from contextlab.models import MAIN_MODEL
from support.offline_api import RETIRED_MODEL, filler, refusal, send

REQUEST = {"model": MAIN_MODEL, "max_tokens": 500, "messages": [user(filler(60))]}  # at most $0.0072


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.keys.append(self.headers["authorization"])
        body, backend = self.rfile.read(int(self.headers["content-length"])), self.server.backend
        response = backend._client.post(f"{backend.base_url}{self.path}", content=body)
        self.send_response(response.status_code)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.backend, server.keys = client(), []
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "a-test-key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def create(api):
    return api.messages.create(**REQUEST)


def stream(api):
    with api.messages.stream(**REQUEST, cache_control={"type": "ephemeral"}) as events:
        return events.get_final_message()


def test_a_key_alone_sends_nothing(server):
    create(client())
    assert server.keys == []


def test_no_key_is_a_clear_error(server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(ContextLabError, match="ANTHROPIC_API_KEY is not set"):
        client(live=True)


@pytest.mark.parametrize(
    "options", [{"window_tokens": 9}, {"replies": ["x"]}, {"spend_cap_dollars": float("nan")}]
)
def test_options_that_make_no_sense_live(server, options):
    with pytest.raises(ContextLabError, match=next(iter(options))):
        client(live=True, **options)


@pytest.mark.parametrize("call", [create, stream])
def test_spending_stops_before_the_cap(server, call):
    api = client(live=True, spend_cap_dollars=0.012)
    with pytest.raises(SpendCapError, match="raise spend_cap_dollars"):
        for _ in range(99):
            assert reply_text(call(api.with_options(timeout=9))) == "Noted."
    assert server.keys == ["Bearer a-test-key"] * len(ledger(api).calls)
    assert 0.003 < ledger(api).dollars <= 0.012
    assert ledger(api).dollars == pytest.approx(ledger(server.backend).dollars)
    assert api.messages.count_tokens(model=MAIN_MODEL, messages=[user("Still free.")]).input_tokens


def test_async_streams_are_booked_and_concurrent_requests_share_the_cap(server):
    async def spend():
        async with async_client(live=True, spend_cap_dollars=0.02) as api:
            async with api.messages.stream(**REQUEST) as events:
                await events.until_done()
            outcomes = await asyncio.gather(*(create(api) for _ in range(30)), return_exceptions=True)
            return ledger(api), outcomes

    book, outcomes = asyncio.run(spend())
    assert any(isinstance(outcome, SpendCapError) for outcome in outcomes)
    assert len(book.calls) > 1
    assert book.dollars == pytest.approx(ledger(server.backend).dollars)
    assert book.dollars <= 0.02


def test_an_abandoned_stream_is_booked_at_its_worst(server):
    api = client(live=True)
    with api.messages.stream(**REQUEST):
        pass
    assert ledger(api).calls[0].output_tokens == 500


def test_refusals_and_retries_cost_nothing(server):
    server.backend = client(replies=[529, 429])
    api = client(live=True, spend_cap_dollars=0.008)
    for _ in range(3):
        assert "non-empty" in refusal(api, "")
    create(api)
    assert (len(server.keys), len(ledger(api).calls)) == (6, 1)


def test_a_request_that_never_connects_costs_nothing(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        api = client(live=True).with_options(
            base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}", max_retries=0
        )
        with pytest.raises(anthropic.APIConnectionError):
            create(api)
    assert ledger(api).calls == []


def test_a_continued_thread_is_priced_with_the_history_that_the_server_holds(server):
    api = client(live=True, spend_cap_dollars=0.02)
    first = send(api, filler(300), max_tokens=5)
    thread = {"type": "continue", "previous_message_id": first.id}
    with pytest.raises(SpendCapError):
        send(api, "More.", betas=[], thread=thread)
    assert send(api, "More.").stop_reason == "end_turn"


def test_what_cannot_be_priced_is_not_sent(server):
    api = client(live=True)
    with pytest.raises(SpendCapError, match="no price"):
        send(api, "hello", model=RETIRED_MODEL)
    with pytest.raises(SpendCapError, match="cannot price"):
        api.messages.batches.create(requests=[])
    assert server.keys == []
