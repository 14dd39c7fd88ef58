"""The spending cap. A request's worst case is set aside before it is sent, and settled from its usage."""

import json
import threading
from dataclasses import dataclass
from math import ceil
from typing import Any

from anthropic import AnthropicError

from contextlab.api.accounts import Call, Ledger
from contextlab.api.caching import breakpoints
from contextlab.api.counting import prompt_size
from contextlab.api.refusals import Refusal
from contextlab.api.request import lay_out
from contextlab.api.shapes import check_shape
from contextlab.errors import ContextLabError
from contextlab.models import MODELS
from contextlab.tokenizer import count_tokens

ESTIMATE_MARGIN = 1.25  # the offline count of a prompt is not Claude's own


class SpendCapError(ContextLabError, AnthropicError):
    """A live request was not sent. As an AnthropicError it passes through the SDK without a retry."""


@dataclass(eq=False)
class Hold:
    worst: Call


class SpendCap:
    def __init__(self, cap_dollars: float) -> None:
        self.ledger = Ledger()
        self._cap_dollars = cap_dollars
        self._holds: set[Hold] = set()
        self._lock = threading.RLock()  # the garbage collector may close a stream at any moment

    def hold(self, method: str, path: str, content: bytes) -> Hold | None:
        """Set aside the most that this request could cost. None if it is free."""
        if method == "GET" or path.endswith("/v1/messages/count_tokens"):
            return None
        if not path.endswith("/v1/messages"):
            raise SpendCapError(f"the spending cap cannot price {method} {path}; use anthropic.Anthropic()")
        hold = Hold(_worst_case(json.loads(content), self.ledger))
        with self._lock:
            used = self.ledger.dollars + sum(other.worst.dollars for other in list(self._holds))
            if used + hold.worst.dollars > self._cap_dollars:
                raise SpendCapError(
                    f"this request could cost ${hold.worst.dollars:.4f}, and ${used:.4f} of the "
                    f"${self._cap_dollars:g} cap is spent or in flight; "
                    "lower max_tokens or raise spend_cap_dollars"
                )
            self._holds.add(hold)
        return hold

    def release(self, hold: Hold) -> None:
        """The request was refused or never arrived, so it cost nothing."""
        with self._lock:
            self._holds.discard(hold)

    def settle(self, hold: Hold, response: bytes) -> None:
        """Book what the response reports. If it broke off before its final usage, book the worst case."""
        usage = _final_usage(response)
        with self._lock:
            if hold in self._holds:
                self._holds.remove(hold)
                self.ledger.calls.append(Call(hold.worst.model, usage) if usage else hold.worst)


def _worst_case(body: dict[str, Any], ledger: Ledger) -> Call:
    model = MODELS.get(str(body.get("model")))
    if model is None:
        raise SpendCapError(
            f"the spending cap has no price for {body.get('model')!r}; use one of {', '.join(MODELS)}"
        )
    try:
        check_shape(body, counting=False)
        request = lay_out(body, model)
        tokens, lifetimes = prompt_size(request), {ttl for _, ttl in breakpoints(request)}
        compacts = any(edit["type"].startswith("compact") for edit in request.edits)
    except Refusal:  # the real API knows more shapes than the offline one, so let it judge
        tokens, lifetimes, compacts = count_tokens(json.dumps(body), model.id), {"1h"}, False
    tokens = ceil(tokens * ESTIMATE_MARGIN)
    if (body.get("thread") or {}).get("type") == "continue":  # the server holds the rest of the prompt
        sizes = (call.prompt_tokens + call.output_tokens for call in ledger.calls)
        tokens += max(sizes, default=model.window_tokens)
    max_tokens = body.get("max_tokens")
    usage: dict[str, Any] = {
        "cache_creation_input_tokens" if lifetimes else "input_tokens": tokens,
        "cache_creation": {"ephemeral_1h_input_tokens": tokens if "1h" in lifetimes else 0},
        "output_tokens": max(max_tokens, 0) if isinstance(max_tokens, int) else 0,
    }
    return Call(model.id, usage | {"iterations": [usage, usage]} if compacts else usage)


def _final_usage(response: bytes) -> dict[str, Any] | None:
    """From a JSON reply, or from a stream, whose message_delta completes what message_start began."""
    try:
        if response.lstrip().startswith(b"{"):
            return dict(json.loads(response)["usage"])
        data = (
            line[5:] for line in response.splitlines() if line.startswith(b"data:") and b'"usage"' in line
        )
        events = {event["type"]: event for event in map(json.loads, data)}
        reports = (events["message_start"]["message"]["usage"], events["message_delta"]["usage"])
        return {key: value for usage in reports for key, value in usage.items() if value is not None}
    except (ValueError, KeyError, TypeError):
        return None
