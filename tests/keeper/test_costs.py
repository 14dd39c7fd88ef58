from dataclasses import replace
from random import Random

import pytest

from contextkeeper.caching import place_breakpoint
from contextkeeper.claude import ClaudeSummarizer
from contextkeeper.costs import break_even_turn, cache_reads, replay_bill
from contextkeeper.errors import MessageError, SettingError
from contextkeeper.manager import ContextManager
from contextkeeper.pruning import sliding_window
from contextlab.api import client, ledger
from contextlab.messages import assistant, blocks, text_block, user
from contextlab.models import MAIN_MODEL
from contextlab.samples import sample
from contextlab.simulation import simulate

DAY = sample("support", exchanges=24)
CHAT = sample("care", exchanges=8, tools=False)


@pytest.mark.parametrize("seed", range(5))
def test_the_cache_model_hits_when_the_offline_api_does(seed):
    rng, now = Random(seed), 0
    api = client(clock=lambda: now)
    prompts, times, reads = [["S", "a"]], [], []
    for block in "bcdefghijklm":
        last = prompts[-1]
        prompts.append([*rng.choice([last, last, last[:1] + last[2:], last[:-1]]), block])
    for prompt in prompts:
        now += rng.choice([10, 10, 10, 400])
        times.append(now)
        messages = place_breakpoint([user(f" {block}" * 1_000) for block in prompt], 1)
        reply = api.messages.create(
            model=MAIN_MODEL, max_tokens=1, messages=messages, cache_control={"type": "ephemeral"}
        )
        reads.append(reply.usage.cache_read_input_tokens)
    block_tokens = ledger(api).calls[0].prompt_tokens / 2
    predicted = cache_reads(prompts, dict.fromkeys("Sabcdefghijklm", 1), times, 0)
    assert [round(read / block_tokens) for read in reads] == predicted
    assert any(predicted)


def test_the_examples_in_the_contracts():
    assert cache_reads([[*"Sa"], [*"Sab"], [*"Sb"]], dict.fromkeys("Sab", 10), [0, 1, 2], 0) == [0, 20, 10]
    assert break_even_turn([*enumerate([5, 5, 5, 5], 1)], [*enumerate([4, 9, 2, 2], 1)]) == 4


def test_a_replay_sends_what_the_simulation_sends_and_bills_the_replies():
    bill = replay_bill(list, DAY)
    assert bill.tokens == simulate(list, DAY, 100_000).total_tokens
    assert all(charge.call.output_tokens > 1 for charge in bill.charges)
    assert list(bill.dollars_so_far) == list(range(1, 25))
    assert bill.dollars_so_far[24] == pytest.approx(bill.dollars)
    assert bill.recalled == DAY.facts


def test_a_sliding_window_is_cheaper_only_without_the_cache():
    everything, window = replay_bill(list, DAY), replay_bill(lambda history: sliding_window(history, 8), DAY)
    assert window.without_cache().dollars < everything.without_cache().dollars
    assert window.dollars > everything.dollars
    assert len(window.recalled) < len(everything.recalled)


def test_without_cache_is_what_unmarked_requests_cost():
    api = client(replies=[message["content"] for message in CHAT.messages[1::2]])
    for end in range(1, len(CHAT.messages), 2):
        api.messages.create(
            model=MAIN_MODEL, max_tokens=999, system=CHAT.system, messages=CHAT.messages[:end]
        )
    assert replay_bill(list, CHAT).without_cache().dollars == pytest.approx(ledger(api).dollars)


def test_a_long_pause_leaves_only_the_premium():
    slow = replay_bill(list, CHAT, pause_seconds=300)
    assert slow.cached_share == 0 < replay_bill(list, CHAT, pause_seconds=299).cached_share
    assert slow.dollars > slow.without_cache().dollars


def test_only_the_summary_calls_of_this_replay_are_billed():
    api = client()

    def managed():
        manager = ContextManager(4_000, DAY.system, DAY.tools, summarize=ClaudeSummarizer(api))
        return replay_bill(manager, DAY, summary_client=api)

    first, second = managed(), managed()
    assert 0 < first.summary_dollars == second.summary_dollars <= ledger(api).dollars / 2
    assert first.without_cache().summary_dollars == first.summary_dollars


def test_a_saved_conversation_with_thinking_and_marks_costs_the_same():
    thought = {"type": "thinking", "thinking": "", "signature": "from the real API"}
    saved = [
        assistant([thought, *blocks(message)])
        if message["role"] == "assistant"
        else user([text_block(message["content"]) | {"cache_control": {"type": "ephemeral"}}])
        for message in CHAT.messages
    ]
    assert replay_bill(list, replace(CHAT, messages=saved)).dollars == replay_bill(list, CHAT).dollars


def test_an_empty_message_is_left_out():
    saved = [*CHAT.messages[:2], user(""), assistant([]), *CHAT.messages[2:]]
    assert replay_bill(list, replace(CHAT, messages=saved)).dollars == replay_bill(list, CHAT).dollars


def test_bad_input_is_named():
    with pytest.raises(MessageError, match="nothing to bill"):
        replay_bill(list, replace(CHAT, messages=CHAT.messages[:1]))
    with pytest.raises(SettingError, match="pause_seconds"):
        replay_bill(list, CHAT, pause_seconds=-1)


def test_a_request_that_the_api_refuses_is_named_by_its_turn():
    with pytest.raises(MessageError, match="refuses the request of turn 2"):
        replay_bill(lambda history: history[:2], CHAT)


def test_a_used_manager_is_refused():
    manager = ContextManager(4_000)
    replay_bill(manager, CHAT)
    with pytest.raises(SettingError, match="already holds"):
        replay_bill(manager, CHAT)


def test_a_fact_is_looked_for_before_the_manager_prunes_its_own_list_again():
    class LastThree(list):
        def add(self, message):
            self[:] = [*self, message][-3:]

        def context(self):
            return self

    fact = CHAT.facts[0]
    talk = replace(CHAT, messages=[user(f"It is {fact.value}."), assistant("Noted.")], facts=[fact])
    assert replay_bill(LastThree(), talk).recalled == [fact]
