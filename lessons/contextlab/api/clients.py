"""Making a client. The SDK takes over a second to import, so that waits until one is asked for."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from contextlab.api.accounts import Ledger
from contextlab.api.script import Scripted
from contextlab.errors import ContextLabError

if TYPE_CHECKING:
    from anthropic import Anthropic, AsyncAnthropic

    from contextlab.api.service import Service

DEFAULT_SPEND_CAP_DOLLARS = 1.0
_OFFLINE: dict[str, Any] = {"api_key": "offline", "base_url": "http://offline.invalid", "max_retries": 0}
Clock = Callable[[], float]  # seconds

# Keyed by the HTTP client, which the copies from `with_options` share.
_LEDGERS: WeakKeyDictionary[object, Ledger] = WeakKeyDictionary()


def client(
    *,
    window_tokens: int | None = None,
    live: bool = False,
    spend_cap_dollars: float = DEFAULT_SPEND_CAP_DOLLARS,
    clock: Clock | None = None,
    replies: Iterable[Scripted] = (),
    open_model_url: str | None = None,
) -> "Anthropic":
    """A real `anthropic.Anthropic`, answered in this process: no key, no network, no cost.

    window_tokens replaces every model's window. clock gives the seconds by which the cache expires.
    replies scripts the next answers: text, blocks, a Reply, an HTTP status, or None for the stand-in's own.
    Requests for OPEN_MODEL are answered from recordings, or by the server at open_model_url if you give one.
    With live=True it calls the real API instead, and sends nothing that could take it past spend_cap_dollars.
    """
    from anthropic import Anthropic

    return Anthropic(
        **_options(window_tokens, live, spend_cap_dollars, clock, replies, open_model_url, asynchronous=False)
    )


def async_client(
    *,
    window_tokens: int | None = None,
    live: bool = False,
    spend_cap_dollars: float = DEFAULT_SPEND_CAP_DOLLARS,
    clock: Clock | None = None,
    replies: Iterable[Scripted] = (),
    open_model_url: str | None = None,
) -> "AsyncAnthropic":
    """The same as `client`, as an `anthropic.AsyncAnthropic`."""
    from anthropic import AsyncAnthropic

    return AsyncAnthropic(
        **_options(window_tokens, live, spend_cap_dollars, clock, replies, open_model_url, asynchronous=True)
    )


def client_of(service: "Service") -> "Anthropic":
    """An offline client for a service that is already set up, such as one with another model behind it."""
    from anthropic import Anthropic

    return Anthropic(**_offline_options(service))


def ledger(of: "Anthropic | AsyncAnthropic") -> Ledger:
    """The usage and cost of every request that this client has had answered by Claude or the stand-in.

    It stays up to date. OPEN_MODEL costs nothing, and is left out.
    """
    http_client = getattr(of, "_client", None)
    if http_client is None or http_client not in _LEDGERS:
        raise ContextLabError(
            "this client keeps no ledger; make one with contextlab's client() or async_client()"
        )
    return _LEDGERS[http_client]


def _options(
    window_tokens: int | None,
    live: bool,
    spend_cap_dollars: float,
    clock: Clock | None,
    replies: Iterable[Scripted],
    open_model_url: str | None,
    *,
    asynchronous: bool,
) -> dict[str, Any]:
    if not isinstance(live, bool):  # the string "False" must not spend money
        raise ContextLabError(f"live is {live!r}; it must be True or False")
    if live:
        if window_tokens is not None or clock or replies or open_model_url:
            raise ContextLabError(
                "window_tokens, clock, replies and open_model_url are for the offline API; leave them out"
            )
        from contextlab.api.live import live_options

        options, book = live_options(spend_cap_dollars, asynchronous)
        _LEDGERS[options["http_client"]] = book
        return options
    if window_tokens is not None and (not isinstance(window_tokens, int) or window_tokens < 1):
        raise ContextLabError(
            f"window_tokens is {window_tokens!r}; it must be a whole number above 0, or None"
        )
    from contextlab.api.service import Service

    return _offline_options(Service(window_tokens, clock, replies), open_model_url, asynchronous)


def _offline_options(
    service: "Service", open_model_url: str | None = None, asynchronous: bool = False
) -> dict[str, Any]:
    import httpx2

    from contextlab.api.open_model import ServerTransport
    from contextlab.api.transport import OfflineTransport

    offline = OfflineTransport(service)
    transport = offline if open_model_url is None else ServerTransport(open_model_url, offline)
    http_client = (httpx2.AsyncClient if asynchronous else httpx2.Client)(transport=transport)
    _LEDGERS[http_client] = service.ledger
    return _OFFLINE | {"http_client": http_client}
