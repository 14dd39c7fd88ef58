"""Dollars for a 200-turn conversation, summary calls included, beside the facts that can still be reached.

The offline API counts and prices each request. Replies are the sample's own, so every row pays for the same
output, and the cache never expires. A fact counts if it is in the request that asks for it at the end.
"""

from dataclasses import dataclass

import pytest

from contextkeeper.claude import ClaudeSummarizer
from contextkeeper.manager import ContextManager
from contextlab.api import client, ledger
from contextlab.messages import blocks, result_ids, text_of, user
from contextlab.models import MAIN_MODEL
from contextlab.pricing import dollars
from contextlab.samples import SCENARIOS, sample
from contextlab.tokenizer import count_tokens

TURNS = 200
SETUPS = {
    "unmanaged": {"limit_tokens": 1_000_000},  # never reached, so every message is sent
    "20,000": {"limit_tokens": 20_000},
    "20,000, recall 1,000": {"limit_tokens": 20_000, "recall_tokens": 1_000},
    "20,000, no recall": {"limit_tokens": 20_000, "recall_tokens": 0},
    "5,000": {"limit_tokens": 5_000},
}


@dataclass
class Run:
    cached_dollars: float
    uncached_dollars: float  # the same requests, with all input at the full price
    summary_dollars: float
    summary_calls: int
    cached_share: float  # of the input outside recalled text
    facts: int


def play(talk, setup, folder):
    def make(**more):
        return ContextManager(
            system=talk.system, tools=talk.tools, reply_tokens=1_000, model=MAIN_MODEL, **setup, **more
        )

    replies = [blocks(message) for message in talk.messages if message["role"] == "assistant"]
    api, cheap = client(replies=replies, clock=lambda: 0.0), client()
    manager = make(summarize=ClaudeSummarizer(cheap))
    read_tokens = outside_tokens = 0
    for message in talk.messages:
        if message["role"] == "assistant":
            request = manager.request()
            manager.observe(api.messages.create(**request).usage)
            texts = (block.get("text", "") for sent in request["messages"] for block in blocks(sent))
            recalled_tokens = sum(
                count_tokens(t, MAIN_MODEL) for t in texts if t.startswith("<recalled_quotes>")
            )
            call = ledger(api).calls[-1]
            outside_tokens += call.prompt_tokens - recalled_tokens
            # Later in a tool loop the recalled text is among what is read, so it is taken off that too.
            in_loop = result_ids(request["messages"][-1])
            read_tokens += max(call.cache_read_tokens - (recalled_tokens if in_loop else 0), 0)
        manager.add(message)
    assert manager.status().summary_failures == 0
    manager.save(folder / "session.json")

    def reaches(fact):
        asked = make()
        asked.load(folder / "session.json")
        asked.add(user(fact.question))
        return fact.value in text_of(asked.context())

    uncached = (
        {"input_tokens": c.prompt_tokens, "output_tokens": c.output_tokens} for c in ledger(api).calls
    )
    return Run(
        ledger(api).dollars + ledger(cheap).dollars,
        sum(dollars(usage, MAIN_MODEL) for usage in uncached) + ledger(cheap).dollars,
        ledger(cheap).dollars,
        len(ledger(cheap).calls),
        read_tokens / outside_tokens,
        sum(map(reaches, talk.facts)),
    )


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_dollars_for_200_turns(scenario, tmp_path):
    talk = sample(scenario, exchanges=TURNS)
    tokens = count_tokens(text_of(talk.messages), MAIN_MODEL)
    print(f"\n{scenario}: {len(talk.messages)} messages, {tokens:,} tokens")
    for name, setup in SETUPS.items():
        run = play(talk, setup, tmp_path)
        print(
            f"  {name:22} ${run.uncached_dollars:6.2f} uncached, ${run.cached_dollars:5.2f} cached "
            f"({run.cached_share:.0%} read); {run.summary_calls} summary calls, "
            f"${run.summary_dollars:.3f}; facts {run.facts} of {len(talk.facts)}"
        )
        if name == "20,000":
            assert run.cached_share >= 0.8
