"""Does pruning save 50 to 70% with no loss? Bills from the offline API, summaries by its stand-in."""

from statistics import fmean

import pytest

from contextkeeper.claude import ClaudeSummarizer
from contextkeeper.costs import replay_bill
from contextkeeper.manager import ContextManager
from contextlab.api import client
from contextlab.pictures import table
from contextlab.samples import sample
from contextlab.tokenizer import count_tokens

LIMIT_TOKENS = 5_000
RECALL_TOKENS = {"summary": 0, "summary and recall": None}
MEASURES = {
    "input tokens saved": lambda bill, base: 1 - bill.tokens / base.tokens,
    "dollars saved": lambda bill, base: 1 - bill.dollars / base.dollars,
    "the same with no cache": lambda bill, base: (
        1 - bill.without_cache().dollars / base.without_cache().dollars
    ),
    "facts kept": lambda bill, base: len(bill.recalled) / len(base.recalled),
}


def replays(day, pause_seconds):
    api, bills = client(), {"everything": replay_bill(list, day, pause_seconds=pause_seconds)}
    for name, recall_tokens in RECALL_TOKENS.items():
        settings = {"summarize": ClaudeSummarizer(api), "count": count_tokens, "recall_tokens": recall_tokens}
        manager = ContextManager(LIMIT_TOKENS, day.system, day.tools, 300, **settings)
        bills[name] = replay_bill(manager, day, summary_client=api, pause_seconds=pause_seconds)
    return bills


@pytest.mark.parametrize(("turns", "pause_seconds"), [(40, 0), (40, 600), (200, 0)])
def test_the_saving_and_the_loss(turns, pause_seconds):
    days = [
        sample(name, seed=seed, exchanges=turns) for name in ("care", "support", "coding") for seed in (1, 2)
    ]
    runs = [replays(day, pause_seconds) for day in days]

    def spread(measure, name):
        values = [measure(run[name], run["everything"]) for run in runs]
        return f"{fmean(values):.0%} ({min(values):.0%} to {max(values):.0%})"

    rows = [(label, *(spread(each, name) for name in RECALL_TOKENS)) for label, each in MEASURES.items()]
    title = (
        f"\n{len(days)} conversations of {turns} turns, {pause_seconds} s apart, against sending everything"
    )
    print(table(("mean (range)", *RECALL_TOKENS), rows, title=title))
    for day, run in zip(days, runs, strict=True):
        assert run["everything"].recalled == day.facts
        assert all(run[name].summary_dollars > 0 for name in RECALL_TOKENS)
