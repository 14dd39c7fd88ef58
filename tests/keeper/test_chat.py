"""The Claude summariser and the chat loop, through the real SDK and the offline API."""

import asyncio
import os
import threading

import anthropic
import pytest

from contextkeeper.caching import has_thinking
from contextkeeper.chat import MAX_RETRIES, AsyncChat, Chat
from contextkeeper.claude import ClaudeSummarizer
from contextkeeper.errors import BudgetError, ContextOverflowError, SettingError, SummaryError, ToolLoopError
from contextkeeper.manager import ContextManager
from contextkeeper.stitching import stitch, unstitch
from contextkeeper.summaries import SUMMARY_BUDGET
from contextlab.api import Reply, async_client, client, ledger
from contextlab.images import image_block
from contextlab.messages import assistant, blocks, reply_text, text_of, tool_use, user
from contextlab.models import CHEAP_MODEL
from contextlab.pricing import prompt_tokens
from contextlab.rules import violations
from support.blocks import fetched, server_call
from support.managed import TOOLS, feed, prose, quarter, small_talk, tool_step

THINKING = {"type": "thinking", "thinking": "Which command comes next?"}


@pytest.fixture(params=["sync", "async", "sync stream", "async stream"])
def start(request):
    """Makes (client, send) for each way of running the loop; `send.streamed` collects the text."""

    def start(manager, functions=None, *, replies=(), window_tokens=None, **options):
        asynchronous = "async" in request.param
        api = (async_client if asynchronous else client)(replies=replies, window_tokens=window_tokens)
        chat = (AsyncChat if asynchronous else Chat)(api, manager, functions, **options)

        def send(content=None):
            reply = chat.send(content, on_text=None if send.streamed is None else send.streamed.append)
            return asyncio.run(reply) if asynchronous else reply

        send.streamed = [] if "stream" in request.param else None
        return api, send

    return start


def test_the_summariser_folds_in_the_previous_summary_and_reads_tool_results():
    api = client()
    messages = stitch(
        "user: The vault code is 7741.", [user("Check."), *tool_step("c1", "Disk 3 has failed.")]
    )
    summary = ClaudeSummarizer(api)(messages)
    assert "user: The vault code is 7741." in summary and "tool result (run): Disk 3 has failed." in summary
    assert [call.model for call in ledger(api).calls] == [CHEAP_MODEL]
    assert asyncio.run(ClaudeSummarizer(async_client())(messages)) == summary


@pytest.mark.parametrize(
    "reply", [Reply("Half a", "max_tokens"), Reply("No.", "refusal"), Reply([], "end_turn")]
)
def test_the_summariser_refuses_anything_but_a_whole_summary(reply):
    with pytest.raises(SummaryError):
        ClaudeSummarizer(client(replies=[reply]))([user("Hi")])


def test_the_summariser_works_inside_the_manager_s_own_window():
    manager = ContextManager(2_000, summarize=ClaudeSummarizer(client(window_tokens=2_000)), recall_tokens=0)
    sent = feed(manager, [user("The vault code is ZX-90417."), *small_talk(30)])[-1]
    assert "ZX-90417" in unstitch(sent)[0]
    assert manager.status().summary_calls > 0 == manager.status().summary_failures


def test_a_turn_runs_its_tools_and_reports_their_failures_to_the_model(start):
    calls = [tool_use("c1", "run", n=2), tool_use("c2", "run", n=0), tool_use("c3", "walk")]
    manager = ContextManager(5_000, tools=TOOLS)
    _, send = start(manager, {"run": lambda n: {"share": 1 / n}}, replies=[calls, "All done."])
    assert reply_text(send("Go.")) == "All done."
    results = [(block["content"][:17], block.get("is_error")) for block in blocks(manager.history()[2])]
    assert results == [('{"share": 0.5}', None), ("ZeroDivisionError", True), ("LookupError: Ther", True)]
    assert send.streamed is None or "".join(send.streamed) == "All done."


def test_a_long_thinking_loop_is_pruned_midway_and_never_refused(start):
    replies = [[THINKING, tool_use(f"c{n}", "run", n=n)] for n in range(14)]
    manager = ContextManager(3_000, tools=TOOLS)
    api, send = start(
        manager, {"run": lambda n: prose(150, n)}, replies=[*replies, "Done."], window_tokens=3_000
    )
    assert reply_text(send("Go.")) == "Done." and manager.status().prunings > 1
    assert max(call.prompt_tokens for call in ledger(api).calls) <= 2_500


def test_voided_thinking_of_an_open_loop_is_sent_for_the_api_to_drop():
    api = client(replies=[[THINKING, tool_use("c1", "run")], "Done."])
    manager = ContextManager(3_000, tools=TOOLS, recall_tokens=0)
    feed(manager, [*small_talk(10), user("Go.")])
    manager.add(api.messages.create(**manager.request()))
    manager.add(tool_step("c1", prose(600))[1])
    request = manager.request()
    assert has_thinking(request["messages"][-2]) and not has_thinking(manager.context()[-2])
    assert api.messages.create(**request).input_transformations[0]["type"] == "thinking_dropped"


def test_all_but_the_recalled_text_is_read_from_the_cache():
    api, manager = client(), ContextManager(20_000, "Be brief.")
    feed(manager, [role(f"Wombat {n}.") for n in range(200) for role in (user, assistant)] + small_talk(190))
    chat = Chat(api, manager)
    chat.send("Which invoice?")
    usage = chat.send("Which wombat?").usage
    recalled_tokens = manager.status().parts["recalled"]
    assert recalled_tokens > 1_000 and usage.input_tokens <= recalled_tokens + 20
    assert usage.cache_read_input_tokens > 5_000 and usage.cache_creation_input_tokens < 300


def test_the_cache_survives_a_long_tool_loop_under_recalled_text():
    api = client(replies=[[tool_use(f"c{n}", "run")] for n in range(15)])
    manager = ContextManager(20_000, "Be brief.", TOOLS, 500)
    feed(manager, small_talk(140))
    chat = Chat(api, manager, {"run": lambda: "ok"})
    chat.send("Which invoice?")
    assert ledger(api).calls[5].cache_read_tokens > 0.95 * ledger(api).calls[5].prompt_tokens
    steps = len(ledger(api).calls)
    chat.send("Thanks.")
    assert (
        ledger(api).calls[steps].cache_read_tokens
        == ledger(api).calls[0].prompt_tokens - (ledger(api).calls[0].usage["input_tokens"])
    )


def test_usage_corrects_a_counter_that_runs_low():
    api, manager = client(), ContextManager(3_000, count=lambda text: len(text) // 8)
    chat = Chat(api, manager)
    sizes = [prompt_tokens(chat.send(prose(100, n)).usage) for n in range(30)]
    assert 1_500 < max(sizes) <= 2_500


def test_usage_that_adds_up_several_passes_is_not_believed():
    manager = ContextManager(3_000)
    feed(manager, [user("Search the web.")])
    before = manager.status()
    manager.observe({"input_tokens": 9_000, "server_tool_use": {"web_search_requests": 2}})
    assert manager.status() == before


def test_a_refusal_for_length_prunes_and_retries(start):
    manager = ContextManager(50_000, count=quarter)
    feed(manager, [user("The vault code is 7741."), *small_talk(60)])
    api, send = start(manager, window_tokens=3_000)
    assert "7741" in reply_text(send("What is the vault code?"))
    assert len(ledger(api).calls) == 1 and manager.status().limit_tokens == 3_000


def test_retries_are_bounded_and_each_is_smaller():
    manager = ContextManager(50_000)
    feed(manager, small_talk(300))
    api, sizes = client(replies=[413] * 9), []
    create = api.messages.create
    api.messages.create = lambda **request: (
        sizes.append(len(text_of(request["messages"]))) or create(**request)
    )
    with pytest.raises(ContextOverflowError, match="smaller retries"):
        Chat(api, manager).send("Hello.")
    assert len(sizes) == 1 + MAX_RETRIES and sizes == sorted(set(sizes), reverse=True)


def test_after_an_api_error_the_turn_can_be_sent_again(start):
    manager = ContextManager(5_000)
    _, send = start(manager, replies=[529, "Hello."])
    with pytest.raises(anthropic.APIStatusError):
        send("Hi.")
    assert reply_text(send()) == "Hello." and len(manager.history()) == 2


def test_an_endless_loop_stops_and_can_carry_on(start):
    manager = ContextManager(5_000, tools=TOOLS)
    replies = [[tool_use("c1", "run")], [tool_use("c2", "run")], "Done."]
    _, send = start(manager, {"run": lambda: "ok"}, replies=replies, max_steps=2)
    with pytest.raises(ToolLoopError, match="max_steps=2"):
        send("Go.")
    assert reply_text(send()) == "Done."


def test_a_half_written_call_is_not_run():
    ran = []
    api = client(replies=[Reply([tool_use("c1", "run")], "max_tokens"), "Sorry."])
    chat = Chat(api, ContextManager(5_000, tools=TOOLS), {"run": lambda: ran.append(1)})
    assert chat.send("Go.").stop_reason == "max_tokens"
    assert reply_text(chat.send("Well?")) == "Sorry." and not ran


def test_an_interruption_keeps_the_results_that_were_in():
    def run(n):
        if n:
            raise KeyboardInterrupt
        return "paid"

    manager = ContextManager(5_000, tools=TOOLS)
    with pytest.raises(KeyboardInterrupt):
        Chat(client(replies=[[tool_use(f"c{n}", "run", n=n) for n in (0, 1)]]), manager, {"run": run}).send(
            "Pay."
        )
    assert "paid" in text_of(manager.context()) and not violations(manager.context())


def test_mixing_sync_and_async_is_named():
    async def run():
        return "ok"

    with pytest.raises(SettingError, match="AsyncChat"):
        Chat(async_client(), ContextManager(5_000))
    with pytest.raises(SettingError, match="AsyncChat"):
        Chat(client(), ContextManager(5_000), {"run": run}).send("Hi.")
    with pytest.raises(SettingError, match="must be counted"):
        Chat(client(), ContextManager(5_000), system="Be brief.").send("Hi.")


class Receipt:
    def to_dict(self):
        return {"refunded": 40}


class Unprintable:
    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        (Receipt(), '{"refunded": 40}'),
        (os.fsdecode(b"caf\xe9.txt"), "caf"),
        ({(1, 2): {3}}, "(1, 2)"),
        (float("nan"), "NaN"),
        ([{"type": "text", "id": 7}], '"id": 7'),
        (Unprintable(), "Done."),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_tool_that_succeeded_is_never_reported_as_failed(output, shown):
    def run(fail):
        if fail:
            raise OSError(os.fsdecode(b"no \xff"))
        return output

    manager = ContextManager(5_000, tools=TOOLS)
    calls = [tool_use("c1", "run", fail=False), tool_use("c2", "run", fail=True)]
    Chat(client(replies=[calls, "Done."]), manager, {"run": run}).send("Go.")
    done, failed = blocks(manager.history()[2])
    assert shown in done["content"] and "is_error" not in done and failed["is_error"]


def test_the_sdk_s_own_tools_and_betas_work():
    @anthropic.beta_tool
    def double(n: int) -> str:
        """Double a number."""
        return str(2 * n)

    manager, api = (
        ContextManager(5_000, tools=[double]),
        client(replies=[[tool_use("c1", "double", n=4)], "8"]),
    )
    Chat(api, manager, [double], betas=["context-management-2025-06-27"]).send("Go.")
    assert blocks(manager.history()[2])[0]["content"] == "8"


def test_the_model_gets_back_what_was_cut_and_forget_reaches_that_too(start):
    log = "compiling\n" * 3_000 + "the signing phrase is velvet otter\n" + "linking\n" * 3_000
    replies = [[tool_use("c1", "run")], [tool_use("c2", "recall", query="signing phrase")], "Done."]
    manager = ContextManager(5_000, tools=TOOLS)
    _, send = start(manager, {"run": lambda: log}, replies=replies)
    send("Deploy.")
    assert [tool["name"] for tool in manager.request()["tools"]] == ["run", "recall"]
    assert "velvet otter" in text_of(manager.history()[4:5])
    manager.forget(2)
    assert b"velvet" not in manager.to_bytes()
    sent = feed(manager, [user("Again."), *tool_step("c3", log)])[-1]
    assert "characters left out; call recall" in text_of(sent)


@pytest.mark.parametrize("settings", [{}, {"tools": TOOLS, "recall_tokens": 0}])
def test_recall_is_not_offered_without_tools_or_when_it_is_off(settings):
    manager = ContextManager(5_000, **settings)
    Chat(client(), manager).send("Hi.")
    assert manager.request().get("tools") == settings.get("tools")


@pytest.mark.parametrize("reason", ["refusal", "schema_enforcement_failed"])
def test_a_reply_to_discard_is_returned_but_not_kept(reason):
    manager = ContextManager(5_000, tools=TOOLS)
    chat = Chat(client(replies=[Reply([tool_use("c1", "run")], reason)]), manager, {"run": pytest.fail})
    assert chat.send("Go.").stop_reason == reason and manager.history() == [user("Go.")]


def test_thinking_that_leaves_no_answer_is_named():
    with pytest.raises(BudgetError, match="raise reply_tokens"):
        Chat(client(replies=[Reply([THINKING], "max_tokens")]), ContextManager(5_000)).send("Go.")


def test_a_413_says_nothing_about_later_turns():
    chat = Chat(client(replies=[413, "Hello."]), ContextManager(100_000))
    with pytest.raises(ContextOverflowError, match="too long"):
        chat.send("Hi.")
    assert reply_text(chat.send(prose(5_000))) == "Hello."


def test_a_paused_turn_resumes_in_its_container_and_its_usage_is_not_believed():
    paused = Reply([server_call("s1", "code_execution")], "pause_turn")
    api, manager = client(replies=[paused, [fetched("s1", prose(9_000))]]), ContextManager(5_000)
    create, containers = api.messages.create, []

    def summed(**request):
        containers.append(request.get("container"))
        reply = create(**request)
        reply.usage.input_tokens *= len(containers) ** 3
        return reply

    api.messages.create = summed
    Chat(api, manager).send("Go.")
    assert containers[0] is None and containers[1] and manager.status().parts["system"] <= 8


def test_an_image_that_the_api_would_refuse_is_made_smaller():
    manager = ContextManager(50_000, tools=TOOLS)
    api = client(replies=[[tool_use("c1", "run")], "Tall."])
    assert (
        reply_text(Chat(api, manager, {"run": lambda: [image_block(1_280, 9_000)]}).send("Look.")) == "Tall."
    )


def test_parallel_calls_run_together_and_a_cancelled_turn_keeps_what_was_done():
    both, release = threading.Barrier(3), threading.Event()

    def pay():
        both.wait(30)
        return release.wait(30) and "paid"

    async def cancel_midway(chat):
        turn = asyncio.create_task(chat.send("Pay."))
        await asyncio.to_thread(both.wait, 30)
        turn.cancel()
        await asyncio.sleep(0)
        release.set()
        with pytest.raises(asyncio.CancelledError):
            await turn

    manager = ContextManager(5_000, tools=TOOLS)
    api = async_client(replies=[[tool_use("c1", "run"), tool_use("c2", "run")]])
    asyncio.run(cancel_midway(AsyncChat(api, manager, {"run": pay})))
    assert [block["content"] for block in blocks(manager.history()[2])] == ["paid", "paid"]


def test_a_wrapped_summariser_is_told_its_budget():
    asked = []

    async def wrapped(messages):
        asked.append(SUMMARY_BUDGET.get())
        return "Notes."

    asyncio.run(full(wrapped).acontext())
    full(lambda _: asked.append(SUMMARY_BUDGET.get()) or "Notes.").context()
    assert len(set(asked)) == 1 and 100 < asked[0] < 200


def test_looking_never_calls_the_summariser_nor_replaces_it():
    manager = full(ClaudeSummarizer(api := async_client()))
    assert manager.status().prunings == 1 and "summarised" in manager.trace() and manager._repr_html_()
    with pytest.raises(SettingError, match="acontext"):
        manager.context()
    assert not ledger(api).calls
    asyncio.run(manager.acontext())
    assert ledger(api).calls and manager.status().prunings == 1


def full(summarize):
    manager = ContextManager(2_000, count=quarter, summarize=summarize)
    for message in [*small_talk(17), user("Hello?")]:
        manager.add(message)
    return manager


def test_an_async_client_summarises_for_acontext():
    manager = full(ClaudeSummarizer(async_client()))
    assert unstitch(asyncio.run(manager.acontext()))[0]
    assert manager.status().summary_calls > 0 == manager.status().summary_failures


@pytest.mark.parametrize("cancel", [False, True])
def test_a_slow_summariser_leaves_the_event_loop_free_and_loses_nothing(cancel):
    started, release = threading.Event(), threading.Event()

    def slow(_):
        started.set()
        assert release.wait(30)
        return "Notes."

    async def meanwhile(manager):
        task = asyncio.create_task(manager.acontext())
        await asyncio.to_thread(started.wait, 30)
        manager.add(assistant("Added meanwhile."))
        manager.add(user("And this."))
        if cancel:
            task.cancel()
        release.set()
        return await (manager.acontext() if cancel else task)

    manager = full(slow)
    sent = asyncio.run(meanwhile(manager))
    assert unstitch(sent)[0] == "Notes." and sent[-2:] == [assistant("Added meanwhile."), user("And this.")]
    assert manager.status().summary_failures == 0


def test_rewinding_while_a_summary_is_written_starts_the_request_again():
    async def rewinding(_):
        if len(manager.history()) > 33:
            manager.rewind(-2)
        return "Notes."

    manager = full(rewinding)
    assert text_of(asyncio.run(manager.acontext())).endswith(text_of(small_talk(17)[-2:-1]))
