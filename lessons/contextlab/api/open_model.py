"""Requests for OPEN_MODEL: answered from the recordings, or sent to a server that the learner runs."""

import json
from typing import Any

import httpx2

from contextlab.api.refusals import Refusal
from contextlab.api.request import digest
from contextlab.errors import ContextLabError
from contextlab.recordings import OPEN_MODEL
from contextlab.recordings.store import request_key, shipped_replies

_HOW_TO_RUN = (
    "To try your own prompts, start llama.cpp's server as docs/open-model.md shows, "
    "and use client(open_model_url='http://127.0.0.1:8080')."
)
NO_COUNTS = f"Token counts for {OPEN_MODEL} were not recorded; read a reply's usage. {_HOW_TO_RUN}"


def is_for_open_model(body: Any) -> bool:
    return isinstance(body, dict) and body.get("model") == OPEN_MODEL


def recorded_message(body: dict[str, Any]) -> dict[str, Any]:
    key = request_key(body)
    if key not in shipped_replies():
        raise Refusal(
            f"There is no recording of this request to {OPEN_MODEL}. Only the lessons' own requests were "
            f"recorded, with exactly their text and max_tokens. {_HOW_TO_RUN}",
            404,
        )
    message = {"type": "message", "id": f"msg_{digest(key)}", "role": "assistant", "model": OPEN_MODEL}
    return message | shipped_replies()[key]


class ServerTransport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """Sends requests for OPEN_MODEL to the server at `url`, and leaves all others to `offline`."""

    def __init__(self, url: str, offline: httpx2.MockTransport) -> None:
        if not (isinstance(url, str) and url.startswith(("http://", "https://"))):
            raise ContextLabError(f"open_model_url is {url!r}; give an address like 'http://127.0.0.1:8080'")
        self._url = url.rstrip("/").removesuffix("/v1")  # the SDK's paths begin with /v1
        self._offline = offline
        self._network = httpx2.HTTPTransport()
        self._async_network = httpx2.AsyncHTTPTransport()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if not _names_open_model(request.read()):
            return self._offline.handle_request(request)
        try:
            return self._network.handle_request(self._readdressed(request))
        except httpx2.ConnectError:
            return self._no_server()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not _names_open_model(await request.aread()):
            return await self._offline.handle_async_request(request)
        try:
            return await self._async_network.handle_async_request(self._readdressed(request))
        except httpx2.ConnectError:
            return self._no_server()

    def close(self) -> None:
        self._network.close()

    async def aclose(self) -> None:
        await self._async_network.aclose()

    def _readdressed(self, request: httpx2.Request) -> httpx2.Request:
        headers = {name: value for name, value in request.headers.items() if name != "host"}
        url = self._url + request.url.path
        return httpx2.Request(
            "POST", url, headers=headers, content=request.content, extensions=request.extensions
        )

    def _no_server(self) -> httpx2.Response:
        refusal = Refusal(f"No server answers at {self._url}. Start it as docs/open-model.md shows.", 500)
        return httpx2.Response(refusal.status, json=refusal.body())


def _names_open_model(content: bytes) -> bool:
    try:
        return is_for_open_model(json.loads(content))
    except (ValueError, RecursionError):
        return False  # the offline API says what is wrong with it
