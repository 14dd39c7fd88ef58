"""The offline API as HTTP: routes, statuses and headers. No socket is opened."""

import json
import threading
from typing import Any

import httpx2

from contextlab.api.open_model import NO_COUNTS, is_for_open_model, recorded_message
from contextlab.api.refusals import Refusal
from contextlab.api.service import Answer, Service
from contextlab.api.streaming import event_stream
from contextlab.models import MODELS
from contextlab.rules import MAX_REQUEST_BYTES, is_too_deep

MAX_NESTING = 100  # ours, not the real API's: deeper JSON would exhaust Python's stack


class OfflineTransport(httpx2.MockTransport):
    def __init__(self, service: Service) -> None:
        super().__init__(self._respond)
        self._service = service
        self._lock = threading.Lock()  # a client may be shared between threads
        self._requests = 0

    def _respond(self, request: httpx2.Request) -> httpx2.Response:
        with self._lock:
            self._requests += 1
            request_id = f"req_offline_{self._requests:06}"
            try:
                response = self._route(request)
            except Refusal as refusal:
                response = _json_response(refusal.body() | {"request_id": request_id}, refusal.status)
                response.headers["retry-after-ms"] = "1"
        response.headers["request-id"] = request_id
        return response

    def _route(self, request: httpx2.Request) -> httpx2.Response:
        betas = frozenset(request.headers.get_list("anthropic-beta", split_commas=True))
        match request.method, request.url.path.split("/")[1:]:
            case "POST", ["v1", "messages"]:
                return self._create(_body(request), betas)
            case "POST", ["v1", "messages", "count_tokens"]:
                return self._count(_body(request), betas)
            case "GET", ["v1", "models", model_id]:
                return _json_response(self._service.describe_model(model_id))
            case "GET", ["v1", "models"]:
                return _json_response(
                    {"data": [*map(self._service.describe_model, MODELS)], "has_more": False}
                )
        raise Refusal(f"The offline API does not serve {request.method} {request.url.path}.", 404)

    def _count(self, body: Any, betas: frozenset[str]) -> httpx2.Response:
        if is_for_open_model(body):
            raise Refusal(NO_COUNTS, 404)
        return _json_response(self._service.count_tokens(body, betas))

    def _create(self, body: Any, betas: frozenset[str]) -> httpx2.Response:
        answer = (
            Answer(recorded_message(body)) if is_for_open_model(body) else self._service.create(body, betas)
        )
        if body.get("stream"):
            events = event_stream(answer.message, answer.failure)
            return httpx2.Response(200, content=events, headers={"content-type": "text/event-stream"})
        if answer.failure:
            raise answer.failure
        return _json_response(answer.message)


def _body(request: httpx2.Request) -> Any:
    if len(request.content) > MAX_REQUEST_BYTES:
        raise Refusal(
            f"Request exceeds the maximum size: {len(request.content)} > {MAX_REQUEST_BYTES} bytes", 413
        )
    try:
        body = json.loads(request.content)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The request body is not valid JSON: {error}") from None
    if is_too_deep(body, MAX_NESTING):
        raise Refusal(f"The request body is nested more than {MAX_NESTING} levels deep.")
    return body


def _json_response(body: dict[str, Any], status: int = 200) -> httpx2.Response:
    return httpx2.Response(status, content=json.dumps(body), headers={"content-type": "application/json"})
