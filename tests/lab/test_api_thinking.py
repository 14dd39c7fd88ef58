import pytest

from contextlab.messages import assistant, text_block, user
from contextlab.models import MAIN_MODEL, OLDER_MODEL
from support.offline_api import WEATHER, model_where, refusal, send, strict_client

THINK = {"thinking": {"type": "adaptive"}}
DROP = {
    "betas": ["thinking-binding-controls-2026-08-01"],
    "thinking": {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}},
}


def conversation(**options):
    """Three thoughtful replies, at 1, 3 and 5, and a last user message."""
    messages = [user("Turn 0.")]
    for n in (1, 2, 3):
        reply = send(strict_client(), messages, **THINK | options)
        messages += [assistant(reply.to_dict()["content"]), user(f"Turn {n}.")]
    return messages


def stripped(messages, *indexes):
    return [assistant(m["content"][1:]) if n in indexes else m for n, m in enumerate(messages)]


@pytest.mark.parametrize("indexes", [(), (1,), (1, 3), (1, 3, 5)])
def test_stripping_from_the_oldest_is_allowed(indexes):
    assert send(strict_client(), stripped(conversation(), *indexes)).stop_reason == "end_turn"


def test_stripping_from_the_middle_is_not():
    assert refusal(strict_client(), stripped(conversation(), 3)).startswith("messages.5.content.0: Invalid")


@pytest.mark.parametrize("change", [{"system": "New."}, {"tools": [WEATHER]}, {"messages": slice(2, None)}])
def test_a_changed_prefix_voids_later_thinking(change):
    request = change | {"messages": conversation()[change.get("messages", slice(None))]}
    assert "bound to a different conversation" in refusal(strict_client(), **request)


def test_cache_markers_and_null_fields_are_no_change():
    messages = conversation()
    messages[0] = user([text_block("Turn 0.") | {"cache_control": {"type": "ephemeral"}, "citations": None}])
    assert send(strict_client(), messages).stop_reason == "end_turn"


def test_a_model_without_binding_takes_a_sliding_window():
    model = model_where(binds_thinking=False, thinks_by_default=True)
    assert send(strict_client(), conversation(model=model)[2:], model=model).stop_reason == "end_turn"


def test_drop_block_reports_its_drops_and_the_conversation_goes_on():
    api, messages = strict_client(), conversation()[2:]
    for _ in range(3):
        reply = send(api, messages, **DROP)
        assert [drop.path for drop in reply.input_transformations] == [
            "messages.1.content.0",
            "messages.3.content.0",
        ]
        messages += [reply.to_param(), user("More.")]
    assert "anthropic-beta" in refusal(api, messages, thinking=DROP["thinking"])


def test_thinking_cannot_be_edited_moved_or_made_up():
    *before, latest, last = conversation()
    thought, text = latest["content"]
    for content, gist in [
        ([thought | {"thinking": "shorter"}, text], "cannot be modified"),
        ([text, thought], "cannot be modified"),
        ([thought | {"signature": "made-up"}, text], "Invalid `signature`"),
    ]:
        assert gist in refusal(strict_client(), [*before, assistant(content), last])


def test_hidden_thinking_is_billed_again_except_on_older_models():
    def thinking_tokens(messages, model):
        count = strict_client().messages.count_tokens
        sizes = [count(model=model, messages=m).input_tokens for m in (messages, stripped(messages, 1, 3, 5))]
        return sizes[0] - sizes[1]

    reply = send(strict_client(), "hello", **THINK)
    assert reply.content[0].thinking == ""
    assert (
        thinking_tokens(conversation(), MAIN_MODEL)
        == 3 * reply.usage.output_tokens_details.thinking_tokens
        > 0
    )
    manual = {
        "thinking": {"type": "enabled", "budget_tokens": 1024},
        "max_tokens": 2_000,
        "model": OLDER_MODEL,
    }
    assert thinking_tokens(conversation(**manual), OLDER_MODEL) == 0


def test_the_server_clears_old_thinking():
    edit = {"type": "clear_thinking_20251015", "keep": {"type": "thinking_turns", "value": 1}}
    options = {"betas": ["context-management-2025-06-27"], "context_management": {"edits": [edit]}}
    api, messages = strict_client(), conversation()
    reply = send(api, messages, **options)
    (applied,) = reply.context_management.applied_edits
    assert applied.cleared_thinking_turns == 2
    assert applied.cleared_input_tokens == send(api, messages).usage.input_tokens - reply.usage.input_tokens
