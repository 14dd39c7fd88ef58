import hashlib
import json
import os
import re
import subprocess
import sys
from dataclasses import asdict
from itertools import pairwise

import pytest

from contextlab.errors import ContextLabError
from contextlab.messages import blocks, call_ids, exchanges, result_ids, starts_exchange, text_of
from contextlab.rules import violations
from contextlab.samples import MAX_EXCHANGES, SCENARIOS, TEXTS, sample

SEEDS = range(25)
LENGTHS = [1, 2, 6, 20, 40, 44, 48, 49, 75, 200]

each_scenario = pytest.mark.parametrize("name", SCENARIOS)


def all_blocks(conversation, kind):
    return [block for message in conversation.messages for block in blocks(message) if block["type"] == kind]


def fact_exchanges(conversation):
    """The number, from 1, of the exchange in which each fact is stated."""
    return [len(exchanges(conversation.messages[: fact.index + 1])) for fact in conversation.facts]


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


@each_scenario
@pytest.mark.parametrize("tools", [True, False])
def test_any_length_is_a_valid_history(name, tools):
    for seed, length in enumerate(LENGTHS):
        messages = sample(name, seed=seed, exchanges=length, tools=tools).messages
        groups = exchanges(messages)
        assert len(groups) == length
        assert all(starts_exchange(group[0]) and isinstance(group[-1]["content"], str) for group in groups)
        assert [message["role"] for message in messages] == ["user", "assistant"] * (len(messages) // 2)
        assert violations(messages[:-1]) == []
        assert "$" not in text_of(messages)


@each_scenario
def test_every_request_along_the_way_is_valid(name):
    messages = sample(name, exchanges=48).messages
    assert not any(violations(messages[:end]) for end in range(1, len(messages), 2))


@each_scenario
@pytest.mark.parametrize("tools", [True, False])
def test_a_value_stands_in_one_message_and_nowhere_else(name, tools):
    for seed, length in [*((seed, 48) for seed in SEEDS), *enumerate(LENGTHS)]:
        chat = sample(name, seed=seed, exchanges=length, tools=tools)
        texts = [text_of([message]).lower() for message in chat.messages]
        questions = [fact.label + fact.question for fact in chat.facts]
        elsewhere = " ".join([chat.system, json.dumps(chat.tools), *questions]).lower()
        for fact in chat.facts:
            message = chat.messages[fact.index]
            assert [index for index, text in enumerate(texts) if fact.value.lower() in text] == [fact.index]
            assert fact.survives([message])
            assert fact.origin == ("tool" if result_ids(message) else message["role"])
            assert fact.value.lower() not in elsewhere
            assert json.dumps(fact.value) == f'"{fact.value}"'


@each_scenario
def test_the_default_has_twelve_facts_from_start_to_end(name):
    for seed in SEEDS:
        chat = sample(name, seed=seed)
        places = fact_exchanges(chat)
        assert len(places) == len({fact.label for fact in chat.facts}) == 12
        assert places[0] == 2 and places[5] <= 20 and places[-1] >= 35
        assert sorted(fact.origin for fact in chat.facts) == ["assistant"] + ["tool"] * 3 + ["user"] * 8
        depths = [text_of([chat.messages[fact.index]]).index(fact.value) for fact in chat.facts]
        assert sum(depth > 300 for depth in depths) >= 2


@each_scenario
def test_most_questions_share_words_with_their_message_and_some_do_not(name):
    chat = sample(name)
    shared = [len(words(fact.question) & words(text_of([chat.messages[fact.index]]))) for fact in chat.facts]
    assert sum(count >= 2 for count in shared) >= 7
    assert sum(count <= 1 for count in shared) >= 2


@each_scenario
@pytest.mark.parametrize("length", [49, 75, 200, 2_000])
def test_a_long_conversation_spreads_the_same_twelve_facts(name, length):
    for seed in range(3):
        chat = sample(name, seed=seed, exchanges=length)
        places = fact_exchanges(chat)
        assert len(places) == len({fact.label for fact in chat.facts}) == 12
        assert max(after - before for before, after in pairwise([0, *places, length])) <= length / 4
        ids = [call_id for message in chat.messages for call_id in call_ids(message)]
        assert len(ids) == len(set(ids))


@each_scenario
def test_the_default_size_forces_pruning_but_no_exchange_is_huge(name):
    for seed in SEEDS:
        messages = sample(name, seed=seed).messages
        assert 28_000 <= len(text_of(messages)) <= 34_000
        assert max(len(text_of(group)) for group in exchanges(messages)) <= 2_000


@each_scenario
def test_tool_use_comes_in_every_shape_and_fits_its_schema(name):
    for seed in SEEDS:
        chat = sample(name, seed=seed)
        calling = [message for message in chat.messages if call_ids(message)]
        results = all_blocks(chat, "tool_result")
        assert any(len(call_ids(message)) > 1 for message in calling)
        assert any(message["content"][0]["type"] == "text" for message in calling)
        assert any(len(group) > 4 for group in exchanges(chat.messages))
        assert any(result.get("is_error") for result in results)
        assert {type(result["content"]) for result in results} == {str, list}

    chat = sample(name, exchanges=200)
    schemas = {tool["name"]: tool["input_schema"] for tool in chat.tools}
    calls = all_blocks(chat, "tool_use")
    assert {call["name"] for call in calls} == set(schemas)
    for call in calls:
        schema = schemas[call["name"]]
        assert set(schema["required"]) <= set(call["input"]) <= set(schema["properties"])
        assert all(
            value in schema["properties"][key].get("enum", [value]) for key, value in call["input"].items()
        )


@each_scenario
def test_without_tools_there_is_only_text(name):
    chat = sample(name, tools=False)
    assert chat.tools == []
    assert all(isinstance(message["content"], str) for message in chat.messages)
    assert len(chat.facts) == 9
    assert {fact.origin for fact in chat.facts} == {"user", "assistant"}


@each_scenario
def test_a_short_conversation_has_facts_and_is_the_start_of_the_default(name):
    short, full = sample(name, seed=3, exchanges=6), sample(name, seed=3)
    assert short.messages == full.messages[: len(short.messages)]
    assert short.facts and short.facts == full.facts[: len(short.facts)]


@each_scenario
def test_seeds_vary_values_positions_and_order(name):
    chats = [sample(name, seed=seed) for seed in SEEDS]
    for label in (fact.label for fact in chats[0].facts):
        assert len({fact.value for chat in chats for fact in chat.facts if fact.label == label}) >= 4
    assert len({tuple(fact.index for fact in chat.facts) for chat in chats}) >= 15
    assert len({tuple(fact.label for fact in chat.facts) for chat in chats}) >= 4


@each_scenario
def test_no_exchange_repeats_within_the_written_material(name):
    assert len({group[0]["content"] for group in exchanges(sample(name, exchanges=48).messages)}) == 48


def test_changing_a_sample_does_not_change_the_next():
    chat = sample()
    before = asdict(chat)
    chat.tools[0]["input_schema"]["required"].clear()
    all_blocks(chat, "tool_use")[0]["input"].clear()
    chat.messages.clear()
    assert asdict(sample()) == before


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_another_process_gives_the_same_samples_and_loads_no_sdk(hash_seed):
    program = """
import dataclasses, hashlib, sys
from contextlab.samples import SCENARIOS, sample
chats = [dataclasses.asdict(sample(name, seed=7, exchanges=90)) for name in SCENARIOS]
print(hashlib.sha256(repr(chats).encode()).hexdigest(), "anthropic" in sys.modules)
"""
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, encoding="utf-8")
    chats = [asdict(sample(name, seed=7, exchanges=90)) for name in SCENARIOS]
    assert printed.split() == [hashlib.sha256(repr(chats).encode()).hexdigest(), "False"]


@pytest.mark.parametrize("length", [0, -1, MAX_EXCHANGES + 1, 2.5, "40", None])
def test_an_absurd_length_is_refused(length):
    with pytest.raises(ContextLabError, match="whole number from 1 to"):
        sample(exchanges=length)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ContextLabError, match="coding, support, care"):
        sample("cooking")


def test_texts():
    assert list(TEXTS) == ["English", "Portuguese", "Chinese", "code", "JSON"]
    assert all(600 <= len(text) <= 900 for key, text in TEXTS.items() if key != "Chinese")
    assert (
        len(re.findall(r"[\u4e00-\u9fff]", TEXTS["Chinese"])) > 180
    )  # the same story takes fewer characters
    assert json.loads(TEXTS["JSON"])
    compile(TEXTS["code"], "code", "exec")


@each_scenario
def test_the_longest_allowed_conversation_still_finds_unused_values(name):
    chat = sample(name, exchanges=MAX_EXCHANGES)
    text = text_of(chat.messages)
    assert [text.count(fact.value) for fact in chat.facts] == [1] * 12
