"""The SDK's own HTTP client, with every request and response passed by the spending cap."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from anthropic import DefaultAsyncHttpxClient, DefaultHttpxClient

from contextlab.api.accounts import Ledger
from contextlab.api.spending import Hold, SpendCap
from contextlab.errors import ContextLabError


def live_options(cap_dollars: float, asynchronous: bool) -> tuple[dict[str, Any], Ledger]:
    if not (isinstance(cap_dollars, int | float) and cap_dollars > 0):
        raise ContextLabError(f"spend_cap_dollars is {cap_dollars!r}; it must be a number above 0")
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    if not key:
        raise ContextLabError(
            "live=True needs a key, but ANTHROPIC_API_KEY is not set; set it before you start Python "
            "or JupyterLab, or leave out live=True to work offline"
        )
    http_client = _AsyncClient() if asynchronous else _Client()
    http_client.cap = SpendCap(cap_dollars)
    return {"api_key": key, "http_client": http_client}, http_client.cap.ledger


class _Client(DefaultHttpxClient):
    cap: SpendCap

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        with _Meter(self.cap, request).sending() as meter:
            return meter.watch(super().send(request, **options))


class _AsyncClient(DefaultAsyncHttpxClient):
    cap: SpendCap

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        with _Meter(self.cap, request).sending() as meter:
            return meter.watch(await super().send(request, **options))


class _Meter(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """Follows one request. For a streamed response it stands in as the body, and settles when that closes."""

    def __init__(self, cap: SpendCap, request: httpx2.Request) -> None:
        self._cap = cap
        self._hold: Hold | None = cap.hold(request.method, request.url.path, request.read())
        self._body: Any = None
        self._received = bytearray()
        request.headers["accept-encoding"] = "identity"  # so that the usage can be read as it passes

    @contextmanager
    def sending(self) -> Iterator["_Meter"]:
        try:
            yield self
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout):
            self._release()
            raise
        except BaseException:  # a timeout or an interrupt: the server may have done the work
            self._settle()
            raise

    def watch(self, response: httpx2.Response) -> httpx2.Response:
        if not response.is_success:
            self._release()
        elif response.is_closed:
            self._received += response.content
            self._settle()
        elif self._hold:
            self._body, response.stream = response.stream, self
        return response

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._body:
            self._received += chunk
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._body:
            self._received += chunk
            yield chunk

    def close(self) -> None:
        self._settle()
        self._body.close()

    async def aclose(self) -> None:
        self._settle()
        await self._body.aclose()

    def _release(self) -> None:
        if self._hold:
            self._cap.release(self._hold)

    def _settle(self) -> None:
        if self._hold:
            self._cap.settle(self._hold, bytes(self._received))
