import pytest
from anthropic import beta_tool

from contextlab.api import ledger
from contextlab.messages import assistant, reply_text, user
from contextlab.models import MAIN_MODEL, OLDER_MODEL
from support.offline_api import filler, refusal, send, strict_client, tool_history

ON_DEMAND = {"betas": ["compact-2026-09-04"], "compaction": {"type": "summarize"}}
LONG = [user("My locker code is 4471."), assistant(filler(120)), user("What is my locker code?")]


def clearing(**settings):
    edit = {"type": "clear_tool_uses_20250919", "trigger": {"type": "tool_uses", "value": 4}} | settings
    return {"betas": ["context-management-2025-06-27"], "context_management": {"edits": [edit]}}


def compacting(value=1_500, **settings):
    edit = {"type": "compact_20260112", "trigger": {"type": "input_tokens", "value": value}} | settings
    return {"betas": ["compact-2026-01-12"], "context_management": {"edits": [edit]}}


@pytest.mark.parametrize(
    ("calls", "settings", "cleared"),
    [
        (4, {}, []),
        (5, {}, [2]),
        (5, {"keep": {"type": "tool_uses", "value": 0}}, [5]),
        (5, {"keep": {"type": "tool_uses", "value": 9}}, []),
        (5, {"exclude_tools": ["read_file"]}, []),
        (5, {"clear_at_least": {"type": "input_tokens", "value": 5_000}}, []),
        (4, {"trigger": {"type": "input_tokens", "value": 500}}, [1]),
    ],
)
def test_how_many_results_are_cleared(calls, settings, cleared):
    reply = send(strict_client(), tool_history(calls), **clearing(**settings))
    assert [edit.cleared_tool_uses for edit in reply.context_management.applied_edits] == cleared


def test_clearing_makes_a_request_fit_and_its_facts_are_gone():
    api, history = strict_client(window_tokens=2_000), tool_history(8)
    assert "too long" in refusal(api, history)
    assert "Depot7" in reply_text(send(api, [*history, user("What about Depot7?")], **clearing()))
    assert "cannot find" in reply_text(send(api, [*history, user("What about Depot0?")], **clearing()))


def test_counting_shows_before_and_after():
    api, history = strict_client(), tool_history(8)
    count = api.beta.messages.count_tokens(model=MAIN_MODEL, messages=history, **clearing())
    assert count.input_tokens == send(api, history, **clearing()).usage.input_tokens
    assert count.context_management.original_input_tokens == send(api, history).usage.input_tokens
    assert send(api, history, **clearing(clear_tool_inputs=True)).usage.input_tokens < count.input_tokens


def test_server_side_clearing_leaves_thinking_valid_through_a_tool_loop():
    @beta_tool
    def read_file(path: str) -> str:
        """Return a file's text."""
        return filler(20)

    ask = user("Read " + ", ".join(f"{name}.log" for name in "abcdefgh"))
    api = strict_client(window_tokens=2_500)
    request = {"model": MAIN_MODEL, "max_tokens": 300, "messages": [ask], "tools": [read_file]}
    assert api.beta.messages.tool_runner(**request, **clearing()).until_done().stop_reason == "end_turn"
    assert len(ledger(api).calls) == 9


def test_threshold_compaction_answers_from_the_summary_and_bills_it_in_iterations():
    api = strict_client(window_tokens=5_000)
    reply = send(api, LONG, thinking={"type": "adaptive"}, **compacting())
    assert [block.type for block in reply.content] == ["compaction", "thinking", "text"]
    assert "4471" in reply_text(reply)
    compaction, message = reply.usage.iterations
    assert compaction.input_tokens > 1_500 > 700 > message.input_tokens == reply.usage.input_tokens
    after = [reply.to_param(), user("Thanks.")]
    with_past, without = send(api, LONG + after, **compacting()), send(api, after, **compacting())
    assert with_past.usage.input_tokens == without.usage.input_tokens < 700
    assert with_past.usage.iterations is None


def test_compaction_can_pause_and_resume():
    api, options = strict_client(window_tokens=5_000), compacting(pause_after_compaction=True)
    paused = send(api, LONG, **options)
    assert (paused.stop_reason, len(paused.content)) == ("compaction", 1)
    assert "4471" in reply_text(send(api, [*LONG, paused.to_param()], **options))


@pytest.mark.parametrize("options", [ON_DEMAND, compacting()])
def test_compaction_streams(options):
    api = strict_client(window_tokens=5_000)
    with api.beta.messages.stream(model=MAIN_MODEL, max_tokens=500, messages=LONG, **options) as stream:
        streamed = stream.get_final_message()
    whole = send(api, LONG, **options)
    assert streamed.content[0].to_dict(exclude_none=True) == whole.content[0].to_dict(exclude_none=True)
    assert streamed.usage.iterations == whole.usage.iterations


def test_on_demand_compaction_is_one_signed_block():
    api, betas = strict_client(), ON_DEMAND["betas"]
    reply = send(api, LONG[:2], **ON_DEMAND)
    (block,) = reply.to_dict()["content"]
    assert reply.stop_reason == "compaction"
    assert "4471" in reply_text(send(api, [assistant([block]), LONG[2]], betas=betas))
    assert "signature" in refusal(api, [assistant([block | {"content": "Edited."}]), LONG[2]], betas=betas)


def test_the_tool_runner_can_compact_between_turns():
    @beta_tool
    def read_file(path: str) -> str:
        """Return a file's text."""
        return f"{filler(40)} The locker code is 4471."

    runner = strict_client().beta.messages.tool_runner(
        model=MAIN_MODEL,
        max_tokens=300,
        messages=[user("Read a.log. What is the locker code?")],
        tools=[read_file],
        betas=ON_DEMAND["betas"],
    )
    replies = []
    for reply in runner:
        replies.append(reply)
        if reply.stop_reason == "tool_use":
            runner.compact_before_next_turn()
    assert [reply.stop_reason for reply in replies] == ["tool_use", "compaction", "end_turn"]
    assert "4471" in reply_text(replies[-1])


@pytest.mark.parametrize(
    ("window_tokens", "options", "gist"),
    [
        (None, compacting(49_999), "at least 50000"),
        (5_000, compacting(1_249), "at least 1250"),
        (None, compacting(50_000) | {"model": OLDER_MODEL}, "does not support compaction"),
        (None, clearing() | {"betas": []}, "context-management-2025-06-27"),
        (
            None,
            clearing() | ON_DEMAND | {"betas": clearing()["betas"] + ON_DEMAND["betas"]},
            "cannot be combined",
        ),
        (None, clearing(keep=3), "keep"),
    ],
)
def test_refused(window_tokens, options, gist):
    assert gist in refusal(strict_client(window_tokens=window_tokens), LONG, **options)
