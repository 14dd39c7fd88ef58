import copy
import random
from typing import get_args, get_type_hints

import anthropic
import pytest
from anthropic.types.beta import BetaContentBlockParam
from anthropic.types.beta.message_create_params import MessageCreateParamsBase

from contextlab.api.shapes import CreateBody
from contextlab.images import image_block
from contextlab.messages import assistant, text_block, tool_result, tool_use, user
from contextlab.models import MAIN_MODEL, OLDER_MODEL
from support.blocks import fetched, holding, server_call
from support.offline_api import (
    RETIRED_MODEL,
    WEATHER,
    filler,
    model_where,
    places,
    refusal,
    send,
    strict_client,
    tool_history,
)

HELLO = [user("hello")]
CALL = assistant([tool_use("c1", "get_weather", city="Oslo")])
SYSTEM_TURN = {"role": "system", "content": "Be brief."}
DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "A memo."}}


BROWSER = {"type": "browser_toolset_20260801"}
WAIT = {"type": "wait_20261101", "name": "wait"}
RUNNING = user([tool_result("c1", "Started.") | {"status": "running"}])
LOADS_WEATHER = user([tool_result("c1", [{"type": "tool_reference", "tool_name": "get_weather"}])])
CODE_WAITS = [
    *HELLO,
    assistant([server_call("s1", "code_execution"), *CALL["content"]]),
    user([tool_result("c1", "ok")]),
]


def marked(ttl):
    return text_block("x") | {"cache_control": {"type": "ephemeral", "ttl": ttl}}


def search_hit(*content):
    return holding("")["search_result"] | {"content": list(content)}


@pytest.mark.parametrize(
    ("messages", "options", "gist"),
    [
        ([*HELLO, assistant([server_call("s1")]), *HELLO], {}, "without a corresponding result"),
        ([*HELLO, CALL, user([tool_result("c1", [search_hit(*[marked("5m")] * 5)])])], {}, "Found 5"),
        ([user([search_hit(marked("5m")), marked("1h")])], {}, "must not come after"),
        (
            [user([marked("5m")]), *HELLO],
            {"cache_control": marked("1h")["cache_control"]},
            "must not come after",
        ),
        (HELLO, {"thinking": {"type": "disabled"}}, "not supported"),
        (HELLO, {"thinking": {"type": "between_tools"}, "model": "claude-sonnet-5"}, "not supported"),
        (HELLO, {"thinking": {"type": "between_tools", "block_binding": {}}}, "block_binding: Extra inputs"),
        (HELLO, {"thinking": {"type": "adaptive", "budget_tokens": 2_000}}, "budget_tokens: Extra inputs"),
        (
            HELLO,
            {"tools": [WEATHER], "tool_choice": {"type": "any"}, "model": "claude-opus-5-5"},
            "tool_choice",
        ),
        ([user([image_block(1, 1)] * 20), user([image_block(2001, 1)])], {}, "many-image requests: 2000"),
        (CODE_WAITS, {}, "container_id is required"),
        (HELLO, {"tools": [WEATHER | {"defer_loading": True}]}, "All tools cannot be deferred"),
        ([*HELLO, CALL, LOADS_WEATHER], {}, "'get_weather' not found"),
        ([*HELLO, CALL, RUNNING], {}, "`wait` tool"),
        ([user([text_block("hi") | {"pinned": True}])], {}, "text.pinned: Extra inputs"),
        ([user("hi") | {"clear_at": "never"}], {}, "messages.0.clear_at: Extra inputs"),
        ([user([tool_result("c1", "ok")])], {}, "messages.0.content.0: unexpected `tool_use_id`"),
        ([*HELLO, CALL, user("well?")], {}, "without `tool_result` blocks immediately after: c1"),
        ([*HELLO, CALL, user([text_block("so"), tool_result("c1", "ok")])], {}, "immediately after"),
        ([*HELLO, *[CALL, user([tool_result("c1", "ok")])] * 2], {}, "ids must be unique"),
        ([], {}, "at least one message"),
        ([user("")], {}, "non-empty content"),
        ([user([text_block("")])], {}, "text content blocks must be non-empty"),
        ([*HELLO, assistant("Well")], {}, "prefill"),
        ([*HELLO, assistant("Well ")], {"model": OLDER_MODEL}, "trailing whitespace"),
        (HELLO, {"max_tokens": 128_001, "timeout": 9}, "max_tokens: 128001 > 128000"),
        (HELLO, {"max_tokens": -1}, "max_tokens: Input should be greater"),
        ([user([marked("5m")] * 5)], {}, "Found 5"),
        ([user([marked("5m")] * 4), *HELLO], {"cache_control": {"type": "ephemeral"}}, "Found 5"),
        ([user([marked("5m"), marked("1h")])], {}, "must not come after"),
        (HELLO, {"thinking": {"type": "enabled", "budget_tokens": 1024}}, "not supported"),
        (HELLO, {"thinking": {"type": "adaptive"}, "model": OLDER_MODEL}, "not supported"),
        (
            HELLO,
            {"thinking": {"type": "enabled", "budget_tokens": 1024}, "model": OLDER_MODEL},
            "greater than",
        ),
        (
            HELLO,
            {"thinking": {"type": "disabled"}, "model": model_where(thinking_types=("adaptive",))},
            "not supp",
        ),
        ([*HELLO, SYSTEM_TURN], {"model": OLDER_MODEL}, "not supported"),
        ([SYSTEM_TURN, *HELLO], {"model": model_where(system_role=True)}, "not supported"),
        (HELLO, {"extra_body": {"temperature": 0}}, "temperature: Extra inputs"),
        ([*HELLO, assistant([DOCUMENT]), *HELLO], {}, "only be in `user`"),
        (HELLO, {"tools": [WEATHER], "tool_choice": {"type": "any"}}, "tool_choice"),
        (HELLO, {"tool_choice": {"type": "tool", "name": "x"}, "model": OLDER_MODEL}, "no such tool"),
        (HELLO, {"tools": [WEATHER, WEATHER]}, "unique"),
        (HELLO, {"tools": [{"name": "bare"}]}, "input_schema: Field required"),
        ([user("hi") | {"pinned": True}], {}, "messages.0.pinned: Extra inputs"),
        ([user([{"type": "text"}])], {}, "messages.0.content.0.text.text: Field required"),
        ([user(["bare string"])], {}, "messages.0.content.0"),
        ([user([image_block(8001, 1)])], {}, "8000 pixels"),
        ([user([image_block(1, 1)] * 101)], {"model": OLDER_MODEL}, "101 > 100"),
        ([user([{"type": "image", "source": {"type": "base64", "data": "AAAA"}}])], {}, "Could not process"),
    ],
)
def test_refused_with_400(messages, options, gist):
    assert gist in refusal(strict_client(), messages, **options)


@pytest.mark.parametrize(
    ("messages", "options"),
    [
        ([*HELLO, *HELLO], {}),
        ([*HELLO, assistant([text_block("Searching."), server_call("s1")])], {}),
        (HELLO, {"tools": [BROWSER, {"type": "computer_toolset_20260801"}]}),
        (CODE_WAITS, {"container": "container_1"}),
        ([*HELLO, CALL, RUNNING], {"tools": [WAIT]}),
        (HELLO, {"thinking": {"type": "between_tools"}}),
        ([user([image_block(2001, 1)] * 20)], {}),
        ([user([image_block(2000, 1)] * 21)], {}),
        ([*HELLO, SYSTEM_TURN | {"clear_at": "next_user_message"}, assistant("Hi."), *HELLO], {}),
        ([assistant("Welcome."), *HELLO], {}),
        ([user([marked("1h"), marked("5m")])], {}),
        ([*HELLO, assistant("Well")], {"model": OLDER_MODEL}),
        ([*HELLO, SYSTEM_TURN], {"model": model_where(system_role=True)}),
        ([user([DOCUMENT, image_block(30, 30)])], {"system": ""}),
    ],
)
def test_accepted(messages, options):
    assert send(strict_client(), messages, **options).stop_reason == "end_turn"


def test_every_field_and_block_type_of_the_sdk_is_known():
    in_headers = {"betas", "user_profile_id", "workspace_id"}
    assert MessageCreateParamsBase.__annotations__.keys() - in_headers <= CreateBody.__annotations__.keys()
    for shape in filter(lambda shape: hasattr(shape, "__required_keys__"), get_args(BetaContentBlockParam)):
        (kind,) = get_args(get_type_hints(shape)["type"])
        assert "does not match any" not in refusal(strict_client(), [user([{"type": kind}]), user("")])


@pytest.mark.parametrize("streamed", [False, True])
def test_a_reply_that_runs_code_names_the_container_that_the_next_request_needs(streamed):
    api = strict_client(replies=[CODE_WAITS[1]["content"]])
    if streamed:
        with api.messages.stream(model=MAIN_MODEL, max_tokens=500, messages=HELLO) as stream:
            reply = stream.get_final_message()
    else:
        reply = send(api, HELLO)
    assert send(api, CODE_WAITS, container=reply.container.id).container.id == reply.container.id


def test_the_window_is_exact_and_the_error_has_the_numbers():
    messages = [user(filler(30))]
    size = (
        strict_client(window_tokens=10)
        .messages.count_tokens(model=MAIN_MODEL, messages=messages)
        .input_tokens
    )
    assert send(strict_client(window_tokens=size), messages).stop_reason == "model_context_window_exceeded"
    message = refusal(strict_client(window_tokens=size - 1), messages)
    assert message == f"prompt is too long: {size} tokens > {size - 1} maximum"


def test_a_retired_model_is_not_found():
    with pytest.raises(anthropic.NotFoundError, match=f"model: {RETIRED_MODEL}") as caught:
        send(strict_client(), "hello", model=RETIRED_MODEL)
    assert caught.value.request_id == caught.value.body["request_id"]


def test_an_oversized_body_is_413():
    with pytest.raises(anthropic.ContentTooLargeError):
        send(strict_client(), "x" * 32_000_001)


def test_absurd_nesting_is_refused():
    arguments = {}
    for _ in range(100):
        arguments = {"inner": arguments}
    messages = [*HELLO, assistant([tool_use("c1", "f", **arguments)]), user([tool_result("c1", "ok")])]
    assert "100 levels" in refusal(strict_client(), messages)


def test_a_damaged_body_is_answered_or_refused_but_never_crashes():
    api, rng = strict_client(window_tokens=3_000), random.Random(0)
    thought = send(api, "hello", thinking={"type": "adaptive"}).to_dict()["content"]
    amount = {"type": "input_tokens", "value": 750}
    edits = [
        {"type": "clear_thinking_20251015", "keep": {"type": "thinking_turns", "value": 1}},
        {"type": "clear_tool_uses_20250919", "trigger": amount, "keep": {"type": "tool_uses", "value": 1}},
        {"type": "compact_20260112", "trigger": amount | {"value": 2_500}},
    ]
    citation = {"type": "char_location", "document_index": 0, "document_title": None}
    served = [server_call("s1"), fetched("s1", "A page."), text_block("So.") | {"citations": [citation]}]
    last = user(
        [
            search_hit(text_block("A hit.")),
            DOCUMENT,
            image_block(9, 9),
            marked("5m"),
            text_block("Weather in Oslo?"),
        ]
    )
    body = {
        "model": MAIN_MODEL,
        "max_tokens": 200,
        "system": [text_block("Be brief.")],
        "tools": [WEATHER, {"type": "memory_20250818", "name": "memory"}],
        "tool_choice": {"type": "auto"},
        "thinking": {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}},
        "output_config": {
            "format": {"type": "json_schema", "schema": copy.deepcopy(WEATHER["input_schema"])}
        },
        "stop_sequences": ["END"],
        "context_management": {"edits": edits},
        "messages": [*HELLO, assistant(thought), *HELLO, assistant(served), *tool_history(2, 1), last],
    }
    betas = "context-management-2025-06-27,compact-2026-01-12,thinking-binding-controls-2026-08-01"
    junk = [
        None,
        True,
        -1,
        0,
        1.5,
        "",
        " ",
        "text",
        "assistant",
        "compaction",
        [],
        [[]],
        [{}],
        {},
        {"type": []},
    ]
    statuses = []
    for _ in range(1_500):
        damaged = copy.deepcopy(body)
        holder, key = rng.choice(list(places(damaged)))
        holder[key] = rng.choice(junk)
        if rng.random() < 0.2:
            del holder[key]
        response = api._client.post(
            f"{api.base_url}/v1/messages", json=damaged, headers={"anthropic-beta": betas}
        )
        statuses.append(response.status_code)
    assert set(statuses) - {404} == {200, 400}


@pytest.mark.parametrize("content", [b"", b"[]", b"{", b"\xff", b"[" * 100_000], ids=len)
def test_a_body_that_is_no_request_is_400(content):
    api = strict_client()
    assert api._client.post(f"{api.base_url}/v1/messages", content=content).status_code == 400
