"""Folding pruned turns into the one summary, whatever the summariser does."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from contextkeeper.caching import strip_thinking
from contextkeeper.errors import SummaryError
from contextkeeper.manager.fitting import fit
from contextkeeper.manager.meter import Meter
from contextkeeper.manager.window import Step, total_tokens
from contextkeeper.pruning import shorten
from contextkeeper.stitching import render, stitch
from contextkeeper.summaries import guarded_summary, log, summarize_offline, within_budget
from contextkeeper.tokens import MESSAGE_TOKENS
from contextlab.messages import Message, Summarize, plain, text_of
from contextlab.pdfs import pdfs_as_text

MAX_CALLS = 8  # for one pruning; an import of a long history is condensed offline up to the last calls
INPUT_SHARE = 0.75  # of the limit; the rest is for the summariser's instructions and its answer


def fold(
    summary: str, pruned: list[Step], summarize: Summarize | None, meter: Meter
) -> tuple[str, Counter[str]]:
    """Return the summary with the pruned steps folded in, and a count of "calls" and "failures".

    The offline summariser stands in when there is no other, and from the first failure on.
    """
    limits, tally = meter.limits(), Counter[str]()
    budget_tokens = limits.summary - meter.summary_tokens(".")
    if budget_tokens <= 0:
        return "", tally
    batches = list(_batches(pruned, int(INPUT_SHARE * limits.room) - limits.summary, meter))
    for number, batch in enumerate(batches):
        messages = stitch(summary, batch)
        if summarize and not tally["failures"] and number >= len(batches) - MAX_CALLS:
            tally["calls"] += 1
            try:
                write = partial(summarize, plain(messages))
                summary = guarded_summary(write, budget_tokens, meter.count, summary)
                continue
            except SummaryError as error:
                log.warning("the offline summariser stood in, since %s", error)
                tally["failures"] += 1
        summary = summarize_offline(messages, budget_tokens, meter.count) or summary
    return bound(summary, meter), tally


def bound(summary: str, meter: Meter) -> str:
    """The summary within its budget, counted with the tags around it."""
    return within_budget(summary, meter.limits().summary, meter.summary_tokens)


def _batches(pruned: list[Step], budget_tokens: int, meter: Meter) -> Iterator[list[Message]]:
    """Whole steps, in groups that fit the budget."""
    batch: list[Message] = []
    used_tokens = 0
    for step in pruned:
        step = [meter.changed(entry, pdfs_as_text(entry.message)) for entry in step]
        step = fit(step, budget_tokens, meter)
        messages, tokens = strip_thinking([entry.message for entry in step]), total_tokens(step)
        if tokens > budget_tokens:
            role = step[0].message["role"]
            text = text_of(messages) if role == "user" else render(messages)
            text = shorten(text, budget_tokens - MESSAGE_TOKENS, meter.count).strip() or "..."
            messages, tokens = [{"role": role, "content": text}], meter.count(text) + MESSAGE_TOKENS
        if batch and used_tokens + tokens > budget_tokens:
            yield batch
            batch, used_tokens = [], 0
        batch += messages
        used_tokens += tokens
    if batch:
        yield batch
