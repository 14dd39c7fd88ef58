"""Short ways to call the offline API, with the SDK checking the shape of every reply."""

import anthropic
import pytest

from contextlab.api import client
from contextlab.messages import assistant, tool_result, tool_use, user
from contextlab.models import MAIN_MODEL, MODELS

WEATHER = {
    "name": "get_weather",
    "description": "The forecast for a city.",
    "input_schema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}
READ_FILE = {
    "name": "read_file",
    "description": "Return a file's text.",
    "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}
RETIRED_MODEL = "claude-3-5-sonnet-20241022"  # still in many guides; the API answers 404


def strict_client(**options):
    api = client(**options)
    api._strict_response_validation = True
    return api


def send(api, messages, **options):
    endpoint = api.beta.messages if "betas" in options else api.messages
    messages = [user(messages)] if isinstance(messages, str) else messages
    return endpoint.create(**{"model": MAIN_MODEL, "max_tokens": 500, "messages": messages} | options)


def refusal(api, messages, **options):
    """The message of the 400 that this request must get."""
    with pytest.raises(anthropic.BadRequestError) as caught:
        send(api, messages, **options)
    assert caught.value.type == "invalid_request_error"
    return caught.value.body["error"]["message"]


def model_where(**fields):
    return next(m.id for m in MODELS.values() if all(getattr(m, k) == v for k, v in fields.items()))


def filler(sentences, topic="parcel"):
    return " ".join(f"The {topic} in bay {n} was weighed and then put back." for n in range(sentences))


def tool_history(calls, sentences=20):
    history = [user("Go through the logs.")]
    for n in range(calls):
        result = tool_result(f"c{n}", filler(sentences) + f" Depot{n} closes at noon.")
        history += [assistant([tool_use(f"c{n}", "read_file", path=f"{n}.log")]), user([result])]
    return history


def places(value):
    """Every (container, key) in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])
