"""Pictures of an agent's run: every request, one request, and several runs side by side."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from contextlab.messages import assistant
from contextlab.pictures.base import GREEN, PALETTE, RED, Picture, escape, legend_key, note, stack, tint
from contextlab.pictures.conversation import show_messages
from contextlab.pictures.tables import budget_bar, table

if TYPE_CHECKING:
    from contextlab.agents.recording import RecordedRequest
    from contextlab.agents.runs import AgentRun

SHOWN_MESSAGES = 5


def run_picture(run: "AgentRun") -> Picture:
    """A bar for each request, and beside it what the agent did on reading that request."""
    if not run.requests:
        return note("No request was sent.")
    full = max(run.largest_request, run.limit_tokens or 0)
    rows, lines, made = [], [], set[str]()
    for number, request in enumerate(run.requests, 1):
        action = _action(request, again=bool(made & set(request.calls[-1:])))
        made.update(request.calls)
        rows.append(_row(number, request, action, full, run.limit_tokens))
        lines.append(f"{number}. {request.tokens:,} tokens: {action}")
    keys = [*map(legend_key, run.requests[0].parts, PALETTE)]
    keys += [f"┃&nbsp;limit,&nbsp;{run.limit_tokens:,}"] if run.limit_tokens else []
    legend = f'<div style="font-size: 12px">Tokens, from the left: {" &ensp;".join(keys)}</div>'
    return stack(
        Picture(legend + "".join(rows), "\n".join(lines)),
        _verdict(run),
        title="Each request, and what the simulated agent did next",
    )


def _action(request: "RecordedRequest", again: bool) -> str:
    if request.fault:
        return "✗ stopped"
    noted = len(request.calls) > 1 and request.calls[0].startswith("write_note")
    action = "↻ again: " * again + "note, " * noted + request.calls[-1] if request.calls else "answers"
    return "↳ sub-agent: " * request.by_subagent + action


def _row(number: int, request: "RecordedRequest", action: str, full: int, limit_tokens: int | None) -> str:
    bar = "".join(
        f'<div style="width: {100 * tokens / full:.1f}%; background-color: {tint(colour, 0.7)}"></div>'
        for tokens, colour in zip(request.parts.values(), PALETTE, strict=False)
    )
    limit = f"width: {100 * (limit_tokens or 0) / full:.1f}%; height: 17px; margin-top: -15px"
    line = f'<div style="{limit}; border-right: 2px solid"></div>' if limit_tokens else ""
    return (
        '<div style="display: flex; font-size: 12px; line-height: 17px; height: 17px; white-space: nowrap">'
        f'<div style="width: 4%">{number}</div>'
        '<div style="width: 36%">'
        f'<div style="display: flex; height: 13px; margin-top: 2px">{bar}</div>{line}</div>'
        f'<div style="width: 7%; text-align: right">{request.tokens:,}</div>'
        f'<div style="width: 51%; margin-left: 2%; overflow: hidden; text-overflow: ellipsis">'
        f"{escape(action)}</div></div>"
    )


def _verdict(run: "AgentRun") -> Picture:
    totals = (
        f"{run.facts_right} of {len(run.job.facts)} facts reported. "
        f"{len(run.requests)} request{'s' * (len(run.requests) > 1)}, {run.tokens:,} tokens in all."
    )
    return note(f"✓ Done. {totals}", GREEN) if run.done else note(f"✗ Not done: {run.outcome}\n{totals}", RED)


def turn_picture(run: "AgentRun", number: int) -> Picture:
    """What one request held, and the reply to it."""
    request = run.requests[min(number, len(run.requests)) - 1]
    messages = request.body["messages"]
    hidden = len(messages) - SHOWN_MESSAGES
    shown = [messages[:1], messages[1 + hidden :]] if hidden > 0 else [messages]
    reader = "A sub-agent" if request.by_subagent else "The agent"
    held = [show_messages(shown[0], title=f"{reader} reads", characters=170)]
    if hidden > 0:
        held += [note(f"{hidden} more messages, then:"), show_messages(shown[1], characters=170)]
    reply = show_messages(
        [assistant("\n".join([request.words, *request.calls]))], title="It replies", characters=400
    )
    return stack(
        budget_bar(request.parts, run.limit_tokens or run.largest_request),
        *held,
        note(f"✗ {request.fault}", RED) if request.fault else reply,
    )


def compare_runs(runs: "Mapping[str, AgentRun]") -> Picture:
    """One row for each run."""
    header = ["", "facts reported", "requests", "largest request", "tokens in all", "dollars"]
    rows = [
        [
            name,
            f"{'✓' if run.done else '✗'} {run.facts_right} of {len(run.job.facts)}",
            len(run.requests),
            run.largest_request,
            run.tokens,
            f"${run.dollars:.4f}",
        ]
        for name, run in runs.items()
    ]
    return table(header, rows, title="Runs of the simulated agent")
