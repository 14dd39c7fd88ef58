"""The manager's guarantees on size, validity, summaries, caching and thinking."""

import contextlib
import copy
import itertools
import json
import random
import re

import pytest

from contextkeeper.caching import breakpoints, has_thinking
from contextkeeper.claude import ClaudeSummarizer
from contextkeeper.errors import BudgetError, ContextOverflowError, MessageError, SettingError
from contextkeeper.manager import ContextManager
from contextkeeper.manager.folding import MAX_CALLS
from contextkeeper.manager.meter import PDF_PAGE_TOKENS
from contextkeeper.stitching import SUMMARY_OPEN, unstitch
from contextkeeper.tokens import estimate_message
from contextlab.api import client
from contextlab.images import image_block
from contextlab.messages import assistant, blocks, text_block, text_of, tool_result, tool_use, user
from contextlab.models import MAIN_MODEL, OLDER_MODEL
from contextlab.rules import violations
from contextlab.samples import SCENARIOS, TEXTS, sample
from contextlab.tokenizer import count_tokens
from support.blocks import pdf
from support.managed import TOOLS, feed, prose, quarter, small_talk, tool_step

STRATEGIES = ["summary", "drop_oldest", "sliding_window", "selective"]


def make(limit=2_000, **settings):
    return ContextManager(limit, **{"reply_tokens": 100, "count": quarter} | settings)


def size(messages):
    return sum(estimate_message(message, quarter) for message in messages)


def thought(name):
    return {"type": "thinking", "thinking": f"thought {name}", "signature": f"signature {name}"}


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_request_fits_by_the_offline_api_s_own_count(scenario, strategy):
    talk, api = sample(scenario), client()
    manager = ContextManager(3_500, talk.system, talk.tools, 300, strategy=strategy)
    for sent in feed(manager, talk.messages)[::3]:
        counted = api.messages.count_tokens(
            model=MAIN_MODEL, system=talk.system, tools=talk.tools, messages=sent
        )
        assert counted.input_tokens + 300 <= 3_500 and not violations(sent)
    assert manager.status().prunings


@pytest.mark.parametrize("name", TEXTS)
def test_the_default_estimate_is_safe_and_not_wasteful(name):
    manager = ContextManager(100_000)
    manager.add(user(TEXTS[name]))
    assert 1 <= manager.status().parts["history"] / count_tokens(TEXTS[name], MAIN_MODEL) <= 1.6


def test_below_the_threshold_history_comes_back_unchanged():
    history = [*small_talk(10), user("Go."), *tool_step("c1", "done", thought(1))]
    assert feed(make(), history)[-1] == history
    assert feed(make(threshold=0.4), history)[-1] != history


def test_the_strategies_differ_in_what_they_keep():
    rule = "Never deploy before 14:00."
    history = [user(rule), assistant("Right."), *small_talk(30), user("Next?")]
    sent = {
        name: feed(make(strategy=name, window_exchanges=3, recall_tokens=0), history)[-1]
        for name in STRATEGIES
    }
    assert rule in unstitch(sent["summary"])[0]
    assert sent["selective"][:2] == history[:2]
    assert sent["sliding_window"] == history[-5:]
    assert sent["drop_oldest"] == history[-len(sent["drop_oldest"]) :] and 5 < len(sent["drop_oldest"]) < 40


def test_neither_what_was_given_nor_what_was_got_can_reach_the_manager():
    manager, tools = make(), copy.deepcopy(TOOLS)
    history = [user("Go."), *tool_step("c1", [text_block("done")], path="a")]
    given = copy.deepcopy(history)
    got = feed(manager, given)[-1]
    assert given == history
    given[1]["content"][0]["input"]["path"] = "b"
    got[2]["content"][0]["content"][0]["text"] = "changed"
    got[0]["role"] = "system"
    got.pop()
    manager.history()[0]["content"] = "changed"
    assert manager.context() == manager.history() == history

    manager = make(tools=tools)
    manager.add(user("Go."))
    tools.clear()
    manager.request()["tools"].clear()
    assert manager.request()["tools"] == TOOLS


def test_asking_again_changes_nothing_and_calls_no_summariser():
    manager = make(summarize=lambda _: "Notes.")
    for message in small_talk(40):
        manager.add(message)
        first, status = manager.context(), manager.status()
        assert (manager.context(), manager.status()) == (first, status)
    assert status.summary_calls > 0


def test_a_turn_counts_only_what_is_new():
    counted = []
    manager = make(200_000, count=lambda text: counted.append(text) or quarter(text))
    feed(manager, small_talk(300))
    counted.clear()
    feed(manager, [user("One more.")])
    assert counted == ["One more."]


def test_a_large_limit_prunes_rarely_and_deeply():
    inputs = []
    manager = make(
        200_000, summarize=lambda messages: inputs.append(size(messages)) or "Notes.", recall_tokens=0
    )
    sizes = []
    for message in small_talk(150, tokens=1_000):
        manager.add(message)
        manager.context()
        sizes.append(manager.status().used_tokens)
    assert 155_000 < max(sizes) <= 161_000 and 70_000 < min(sizes[200:]) < 85_000
    assert len(inputs) == 2 and max(inputs) < 100_000


def test_a_giant_result_is_shortened_and_its_small_sibling_is_not():
    small, log = prose(100), f"HEAD {prose(9_000)} TAIL"
    calls = assistant([tool_use("c1", "run"), tool_use("c2", "run")])
    manager = make()
    sent = feed(manager, [user("Why?"), calls, user([tool_result("c1", log), tool_result("c2", small)])])[-1]
    first, second = (block["content"] for block in blocks(sent[-1]))
    assert first.startswith("HEAD") and first.endswith("TAIL") and second == small
    head, marker, tail = first.split("\n")
    missing = re.search(r"([\d,]+) characters left out", marker)[1]
    assert len(head) + int(missing.replace(",", "")) + len(tail) == len(log) and "recall" in first
    assert 1_400 < size(sent) <= 1_900 and manager.trace() == ["kept", "kept", "shortened"]


@pytest.mark.parametrize(
    "body", [prose(9_000), list(range(9_000)), {str(n): "v" for n in range(9_000)}], ids=type
)
def test_giant_arguments_keep_their_names_and_small_values(body):
    sent = feed(make(), [user("Write it."), *tool_step("c1", "ok", path="a.py", body=body)])[-1]
    arguments = blocks(sent[1])[0]["input"]
    assert size(sent) <= 1_900 and arguments["path"] == "a.py" and "characters left out" in arguments["body"]


def test_a_call_with_thousands_of_arguments_fits():
    sent = feed(make(), [user("Go."), *tool_step("c1", "ok", **{f"key{n}": n for n in range(5_000)})])[-1]
    assert size(sent) <= 1_900 and not violations(sent)


def test_an_image_too_large_for_the_room_is_named_in_its_result():
    small = image_block(280, 280)
    sent = feed(
        make(), [user("Look."), *tool_step("c1", [image_block(2_000, 2_000), small, text_block("ok")])]
    )
    assert blocks(sent[-1][-1])[0]["content"] == [
        text_block("[image left out: too large]"),
        small,
        text_block("ok"),
    ]


def test_screenshots_are_pruned_before_the_api_s_cap_on_images():
    history = [message for _ in range(150) for message in (user([image_block(28, 28)]), assistant("Seen."))]
    counts = [json.dumps(sent).count('"image"') for sent in feed(make(200_000), history)]
    assert 50 < max(counts) <= 100


def test_a_pdf_costs_its_pages_and_an_unknown_block_passes_through():
    message = user([pdf("One.", "Two."), {"type": "hologram", "data": "x" * 4_000}])
    manager = make(20_000)
    assert feed(manager, [message]) == [[message]]
    assert 1_000 < manager.status().parts["history"] - 2 * PDF_PAGE_TOKENS < 1_100


def test_a_long_loop_keeps_its_task_and_a_remark_made_along_the_way():
    call, result = tool_step("first", "ok")
    result["content"].append(text_block("Skip the tests folder."))
    loop = [message for n in range(40) for message in tool_step(f"c{n}", prose(100, n))]
    for sent in feed(make(strategy="drop_oldest"), [user("Rename it."), call, result, *loop])[1:]:
        assert "Rename it." in text_of(sent) and "Skip the tests folder." in text_of(sent)
        assert size(sent) <= 1_900 and not violations(sent)


def test_a_follow_up_sees_the_reply_that_it_follows():
    loop = [message for n in range(6) for message in tool_step(f"c{n}", prose(150, n))]
    plan = assistant(f"PLAN {prose(3_000)} Shall I?")
    text = text_of(feed(make(strategy="drop_oldest"), [user("Fix it."), *loop, plan, user("Yes.")])[-1])
    assert "PLAN" in text and "Shall I?" in text


def test_a_huge_first_message_overflows_changes_nothing_and_can_be_left_behind():
    manager = make()
    manager.add(user(f"{prose(4_000)} The locker code is 7741. {prose(4_000)}"))
    for _ in range(2):
        with pytest.raises(
            ContextOverflowError, match=r"need 8,0\d\d tokens, but limit_tokens=2,000 leaves 1,892"
        ):
            manager.context()
    assert "need 8,0" in manager._repr_html_()
    assert "locker code is 7741" in text_of(feed(manager, [user("What is the locker code?")])[-1])


def test_an_overflow_spends_no_summary_call_and_prunes_nothing():
    calls = []
    manager = make(summarize=calls.append)
    feed(manager, small_talk(5))
    manager.add(user(prose(3_000)))
    with pytest.raises(ContextOverflowError):
        manager.context()
    assert not calls


def test_a_question_that_nearly_fills_the_room_displaces_the_summary_for_one_turn():
    manager = make(summarize=lambda _: f"NOTES {prose(150)}")
    feed(manager, small_talk(30))
    crowded, after = feed(manager, [user(prose(1_850)), assistant("Read."), user("Thanks.")])
    assert crowded == [user(prose(1_850))] and "NOTES" in text_of(after)


@pytest.mark.parametrize("pinned", [0, 1], ids=["call", "result"])
def test_pinning_half_of_a_tool_pair_keeps_the_pair(pinned):
    manager = make()
    manager.add(user("Look it up."))
    step = tool_step("c1", "row 7" if pinned else prose(5_000), key="k")
    for n, message in enumerate(step):
        manager.add(message, pin=n == pinned)
    requests = feed(manager, [assistant("Found."), *small_talk(40)])
    assert all(step[pinned] in sent and not violations(sent) and size(sent) <= 1_900 for sent in requests)
    assert size(requests[-1][1:3]) < 200


def test_a_pin_that_cannot_fit_is_refused_and_unpinning_makes_room():
    manager = make()
    manager.add(user(prose(1_200)), pin=True)
    manager.add(assistant("Noted."))
    with pytest.raises(ContextOverflowError, match=r"pinned messages need 2,408 .* unpin a message"):
        manager.add(user(prose(1_200, 1)), pin=True)
    manager.add(user(prose(1_000, 2)))
    with pytest.raises(ContextOverflowError, match="unpin a message"):
        manager.context()
    manager.unpin(0)
    assert len(manager.trace()) == 3 and manager.trace()[0] != "kept"
    with pytest.raises(MessageError, match="not pinned"):
        manager.unpin(0)


def test_heavy_pins_do_not_set_off_pruning_on_every_turn():
    manager = make(20_000, recall_tokens=0)
    manager.add(user(prose(15_000)), pin=True)
    feed(manager, small_talk(100))
    assert 0 < manager.status().prunings < 15


def test_a_waiting_call_gets_an_error_but_its_result_can_still_come():
    manager = make()
    history = [
        user("Go."),
        assistant([tool_use("c1", "run"), tool_use("c2", "run")]),
        user([tool_result("c2", "b")]),
    ]
    sent = feed(manager, history)[-1]
    assert not violations(sent) and blocks(sent[-1])[0]["is_error"]
    assert feed(manager, [user([tool_result("c1", "a")])])[-1] == [*history, user([tool_result("c1", "a")])]


def test_a_reply_to_an_error_result_keeps_that_result_in_the_history():
    manager = make()
    feed(manager, [user("Go."), assistant([tool_use("c1", "run")])])
    sent = manager.context()
    manager.add(assistant("It was interrupted."))
    assert manager.context() == [*sent, assistant("It was interrupted.")]


def test_empty_content_is_left_out_and_results_come_first():
    manager = make()
    late = user(
        [text_block("Also this."), text_block(" "), tool_result("c1", [text_block("")], is_error=True)]
    )
    history = [
        user("Go."),
        assistant(""),
        assistant([tool_use("c1", "run")]),
        late,
        assistant("Ok."),
        user(" "),
    ]
    assert not any(map(violations, feed(manager, history)))
    assert manager.trace()[1] == "dropped"


def nested(levels):
    return {"a": nested(levels - 1)} if levels else {}


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Hello", "a dict with a role and content"),
        ({"role": "user"}, "a dict with a role and content"),
        ({"role": "system", "content": "x"}, r"system=\.\.\."),
        ({"role": "tool", "content": "x"}, "role is 'tool'"),
        (assistant(None) | {"tool_calls": [{"id": "c2"}]}, "another provider"),
        (user([{"type": "image_url"}]), "another provider"),
        (user(7), "string or a list"),
        (user(["x"]), 'object with a "type"'),
        (user([{"type": "text"}]), 'needs "text"'),
        (user("\ud800"), "cannot be sent as JSON"),
        (user([tool_use("c2", "run")]), "message of the assistant"),
        (user([tool_result("c9", "x")]), "never made"),
        (user([tool_result("c1", "x")]), "already answered"),
        (assistant([tool_use("c1", "run")]), "used twice"),
        (assistant([tool_use("c2", "run\nuser")]), "no tool name"),
        (assistant([tool_use("c2", "run", when={1, 2})]), "cannot be sent as JSON"),
        (assistant([tool_use("c2", "run", tree=nested(70))]), "64 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_refused_and_the_manager_stays_usable(message, cause):
    manager, history = make(), [user("Go."), *tool_step("c1", "ok")]
    feed(manager, history)
    with pytest.raises(MessageError, match=cause):
        manager.add(message)
    assert manager.context() == manager.history() == history


def test_a_message_larger_than_any_request_is_refused():
    with pytest.raises(MessageError, match="the most is 32,000,000"):
        make().add(user("x" * 32_000_001))


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        ({"limit": 100}, BudgetError, "need 112 tokens but limit_tokens is 100"),
        ({"limit": 105}, BudgetError, "need 112 tokens"),
        ({"limit": 300_000, "model": OLDER_MODEL}, BudgetError, "holds 200,000"),
        ({"limit": "5000"}, SettingError, "whole number"),
        ({"reply_tokens": -1}, SettingError, "reply_tokens"),
        ({"threshold": 80}, SettingError, "such as 0.8"),
        ({"strategy": "newest"}, SettingError, "drop_oldest"),
        ({"summarize": "haiku"}, SettingError, "function"),
        ({"system": 5}, SettingError, "text blocks"),
        ({"tools": [print]}, SettingError, "not functions"),
        ({"tools": TOOLS[0]}, SettingError, "list of definitions"),
    ],
)
def test_a_bad_setting_is_refused(settings, error, cause):
    with pytest.raises(error, match=cause):
        make(**settings)


def test_each_pruned_message_reaches_the_summariser_once_after_the_previous_summary():
    seen, previous = [], []

    def summarize(messages):
        summary, turns = unstitch(messages)
        previous.append(summary)
        seen.extend(turns)
        return f"Notes {len(previous)}."

    manager, history = make(summarize=summarize, recall_tokens=0), [*small_talk(60), user("And?")]
    summary, kept = unstitch(feed(manager, history)[-1])
    assert seen + kept == history and SUMMARY_OPEN not in text_of(kept)
    assert [*previous, summary] == ["", *(f"Notes {n + 1}." for n in range(len(previous)))]


@pytest.mark.parametrize(
    "summarize", [lambda _: 1 / 0, lambda _: " ", lambda _: None], ids=["raises", "blank", "none"]
)
def test_the_offline_summariser_stands_in_for_one_that_fails(summarize, caplog):
    manager = make(summarize=summarize, recall_tokens=0)
    sent = feed(manager, [user("The vault code is ZX-90417."), assistant("Noted."), *small_talk(30)])[-1]
    assert "user: The vault code is ZX-90417." in unstitch(sent)[0]
    assert manager.status().summary_failures == len(caplog.records) > 0


@pytest.mark.parametrize("ramble", [prose(5_000), "x" * 20_000], ids=["prose", "one word"])
def test_a_rambling_summary_is_bounded(ramble):
    manager = make(summarize=lambda _: ramble)
    feed(manager, small_talk(30))
    assert 0 < manager.status().parts["summary"] <= 1_892 // 9


def test_importing_a_long_history_makes_few_summary_calls_and_each_fits():
    inputs = []
    manager = make(summarize=lambda messages: inputs.append(size(messages)) or prose(100))
    for message in [
        *small_talk(300),
        user(prose(9_000)),
        *tool_step("c1", prose(9_000)),
        *small_talk(2),
        user("?"),
    ]:
        manager.add(message)
    manager.context()
    assert len(inputs) == MAX_CALLS and max(inputs) <= 1_500


def test_the_prefix_changes_only_when_it_prunes():
    manager = make(20_000)
    requests = feed(manager, small_talk(400))
    changes = sum(old[:-1] != new[: len(old) - 1] for old, new in itertools.pairwise(requests))
    assert changes == manager.status().prunings <= 4


def test_the_caller_s_cache_marks_cannot_pile_up():
    manager = make()
    marked = [user([text_block(f"q{n}") | {"cache_control": {"type": "ephemeral"}}]) for n in range(6)]
    requests = feed(manager, marked)
    assert requests[3] == marked[:4] and requests[5][2:] == marked[2:]
    for sent in (requests[5], manager.request()["messages"]):
        assert 1 <= len(breakpoints([block for message in sent for block in blocks(message)])) <= 4


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("tokens", [150, 900])
def test_thinking_stays_until_the_history_before_it_changes(strategy, tokens):
    loop = [message for n in range(20) for message in tool_step(f"c{n}", prose(tokens, n), thought(n))]
    requests = feed(make(strategy=strategy), [user("Find it."), *loop])
    for old, new in itertools.pairwise(requests):
        expected = sum(map(has_thinking, old)) + 1 if new[: len(old)] == old else 0
        assert sum(map(has_thinking, new)) == expected
    assert not all(has_thinking(sent[-2]) for sent in requests[1:])


def test_shortening_the_newest_result_leaves_the_thinking_before_it():
    assert has_thinking(feed(make(), [user("Go."), *tool_step("c1", prose(9_000), thought(1))])[-1][1])


def test_a_model_that_does_not_bind_thinking_always_gets_the_last_back():
    loop = [message for n in range(20) for message in tool_step(f"c{n}", prose(150, n), thought(n))]
    assert all(has_thinking(sent[-2]) for sent in feed(make(model=OLDER_MODEL), [user("Go."), *loop])[1:])


def test_status_adds_up_to_what_is_sent():
    manager = make(4_000, system="Be brief.", tools=TOOLS)
    manager.add(user("Never touch the ledger."), pin=True)
    sent = feed(manager, small_talk(60))[-1]
    manager.add(user("Which invoice?"))
    sent, parts = manager.context(), manager.status().parts
    assert all(parts.values()) and manager.status().used_tokens <= 4_000
    assert sum(parts[name] for name in ("summary", "pinned", "history", "recalled")) == size(sent)
    assert set(manager.trace()) == {"kept", "summarised", "recalled"} and len(manager.trace()) == 122


def test_the_display_escapes_what_people_wrote():
    manager = make(summarize=lambda _: "<img src=x onerror=alert(1)>", recall_tokens=0)
    manager.add(user("<script>alert(1)</script>"))
    feed(manager, small_talk(30))
    page = manager._repr_html_()
    assert "&lt;script&gt;" in page and "&lt;img" in page and "<script" not in page and "<img" not in page


def test_a_deep_copy_goes_its_own_way():
    manager = make(summarize=ClaudeSummarizer(client()))
    feed(manager, small_talk(30))
    before, fork = manager.context(), copy.deepcopy(manager)
    feed(fork, small_talk(30, seed=1))
    assert manager.context() == before != fork.context()


@pytest.mark.parametrize("seed", range(40))
def test_at_any_limit_and_with_any_counter_a_request_fits_or_overflow_is_raised(seed):
    rng = random.Random(seed)
    limit, count = rng.choice([40, 150, 400, 1_200]), rng.choice([quarter, len, lambda t: len(t.split())])
    manager = ContextManager(limit, reply_tokens=10, count=count, strategy=rng.choice(STRATEGIES))
    waiting = []
    for n in range(60):
        text = prose(rng.choice([0, 3, 10, 40, limit]), n)
        if waiting and rng.random() < 0.8:
            message = user([tool_result(waiting.pop(), text), text_block(rng.choice(["", "", "Hurry."]))])
            waiting = [] if message["content"][1]["text"] else waiting
        elif waiting or rng.random() < 0.5:
            message, waiting = user(text or "Go on."), []
        else:
            waiting = [f"c{n}_{k}" for k in range(rng.choice([0, 1, 2]))]
            message = assistant(
                [thought(n), text_block(text), *(tool_use(c, "run", x=text) for c in waiting)]
            )
        try:
            manager.add(message, pin=not waiting and len(text) < 20 and rng.random() < 0.1 and n < 9)
        except ContextOverflowError:
            manager.add(message)
        if message["role"] == "user":
            with contextlib.suppress(ContextOverflowError):
                sent = manager.context()
                assert sum(estimate_message(one, count) for one in sent) + 10 <= limit
                assert not violations(sent)
