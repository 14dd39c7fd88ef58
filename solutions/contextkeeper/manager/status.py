"""What a request is made of, and what became of each message: as figures, and in a notebook."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from contextkeeper.manager.planner import Planner
from contextkeeper.manager.window import REPAIR, Window, total_tokens
from contextlab.messages import block_text, blocks

Fate = Literal["kept", "shortened", "summarised", "recalled", "dropped"]

MAX_ROWS = 12


@dataclass(frozen=True)
class Status:
    limit_tokens: int
    parts: dict[str, int]  # tokens of system, tools, summary, pinned, history, recalled and reply
    messages_added: int
    messages_pruned: int
    prunings: int
    summary_calls: int  # to the `summarize` that the manager was given
    summary_failures: int

    @property
    def used_tokens(self) -> int:
        """The whole request, with the room kept for the reply."""
        return sum(self.parts.values())

    @property
    def used_share(self) -> float:
        return self.used_tokens / self.limit_tokens

    def __str__(self) -> str:
        parts = ", ".join(f"{name} {tokens:,}" for name, tokens in self.parts.items() if tokens)
        failures = f"; summariser failures: {self.summary_failures:,}" if self.summary_failures else ""
        return (
            f"{self.used_tokens:,} of {self.limit_tokens:,} tokens ({self.used_share:.0%}): {parts}; "
            f"{self.messages_pruned:,} of {self.messages_added:,} messages pruned{failures}"
        )


def describe(window: Window, planner: Planner, tally: Counter[str]) -> Status:
    meter, added = planner.meter, len(planner.archive.messages)
    pinned_tokens = total_tokens(entry for entry in window.entries if entry.index in meter.pins)
    estimates = {
        "system": meter.system_tokens,
        "tools": meter.tool_tokens,
        "summary": window.summary_tokens,
        "pinned": pinned_tokens,
        "history": window.history_tokens - pinned_tokens + meter.error_tokens(window),
        "recalled": window.recall.tokens,
    }
    parts = {name: int(tokens * meter.scale) for name, tokens in estimates.items()}
    parts["reply"] = meter.reply_tokens
    pruned = added - sum(entry.index != REPAIR for entry in window.entries)
    return Status(
        meter.limit_tokens, parts, added, pruned, tally["prunings"], tally["calls"], tally["failures"]
    )


def fates(window: Window, planner: Planner) -> list[Fate]:
    gone: Fate = "summarised" if window.summary and planner.policy.strategy == "summary" else "dropped"
    found: list[Fate] = [gone if message["content"] else "dropped" for message in planner.archive.messages]
    for index in window.recall.sources:
        found[index] = "recalled"
    for entry in window.entries:
        if entry.index != REPAIR:
            found[entry.index] = "shortened" if entry.shortened else "kept"
    return found


def as_html(window: Window, planner: Planner, tally: Counter[str], *, is_pending: bool) -> str:
    """The budget, the summary, and a row for each of the newest runs of messages with the same fate."""
    from contextlab.pictures import Picture, budget_bar, note, stack, table
    from contextlab.pictures.base import escape

    status, trace, archive = describe(window, planner, tally), fates(window, planner), planner.archive
    used = {name: tokens for name, tokens in status.parts.items() if tokens}
    parts = [budget_bar(used, status.limit_tokens)]
    if status.summary_failures:
        parts.append(note(f"Summariser failures: {status.summary_failures:,}."))
    if is_pending:
        parts.append(note("Your summariser will write the next summary when you call context()."))
    elif window.summary:
        text = f'<div style="white-space: pre-wrap">{escape(window.summary)}</div>'
        folded = f"<details><summary>Summary</summary>{text}</details>"
        parts.append(Picture(folded, window.summary))
    rows, runs = [], [(fate, list(run)) for fate, run in groupby(range(len(trace)), trace.__getitem__)]
    for fate, run in runs[-MAX_ROWS:]:
        message = archive.messages[run[0]]
        lines = (f"{archive.origin(message, b)}: {block_text(b)}" for b in blocks(message) if block_text(b))
        first = next(lines, "(no text)")
        span = f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0])
        rows.append((span, fate, first[:70] + "…" * (len(first) > 70)))
    if rows:
        parts.append(table(("Messages", "Fate", "The first begins"), rows))
    return stack(*parts, title="ContextManager")._repr_html_()
