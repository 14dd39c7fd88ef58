"""Every request of a replay, side by side: its size, what filled it, and whether it held some words."""

from collections.abc import Callable

from contextlab.pictures import Picture
from contextlab.pictures.base import BLUE, GREY, ORANGE, PINK, RED, SKY, escape, tint
from contextlab.simulation import Replay, Request
from contextlab.simulation.pieces import RECALLED, SHORTENED, SUMMARY, WHOLE
from contextlab.simulation.replay import FIXED

COLOURS = {FIXED: GREY, SUMMARY: ORANGE, WHOLE: BLUE, SHORTENED: SKY, RECALLED: PINK}  # in every picture
MOST_COLUMNS = 120
HEIGHT_PIXELS = 84
FAILURES_LISTED = 5


def timeline(replay: Replay, number: int) -> Picture:
    """A bar for each request, under a line at the limit. `number` counts from 1."""
    columns = _columns(replay, number)
    here = next(place for place, column in enumerate(columns) if column is replay.requests[number - 1])
    indent = f"margin-left: {100 * (here + 0.5) / len(columns):.2f}%"
    pointer = f'<div style="{indent}; line-height: 14px"><span style="margin-left: -7px">▲</span></div>'
    bars = _row([_bar(column, replay.limit_tokens) for column in columns], HEIGHT_PIXELS)
    caption = f"All {len(replay):,} requests, oldest first"
    if len(columns) < len(replay):
        caption += f" (each bar is one of about {len(replay) / len(columns):.0f})"
    failed = [f"{place:,}" for place, request in enumerate(replay.requests, 1) if request.failed]
    more = " …" * (len(failed) > FAILURES_LISTED)
    failures = f"✗ {len(failed):,} failed, in red: {', '.join(failed[:FAILURES_LISTED])}{more}" * bool(failed)
    html = (
        f'<div style="display: flex; justify-content: space-between; font-size: 12px; line-height: 18px; '
        f'border-bottom: 2px solid"><span>{caption}. <b>{failures}</b></span>'
        f"<span>limit: {replay.limit_tokens:,} tokens</span></div>{bars}{pointer}"
    )
    return Picture(html, f"{caption}. {failures}".rstrip())


def presence(replay: Replay, number: int, words: str, holder: Callable[[Request], str]) -> Picture:
    """A strip to go under the timeline, in the colour of the part of each request that holds the words."""
    cells = []
    for column in _columns(replay, number):
        kind = holder(column) if column and not column.failed else ""
        cells.append(_fill(tint(COLOURS[kind], 0.9), 12) if kind else _fill(tint(GREY, 0.25), 2))
    caption = f"Coloured: the requests in which the model could read “{words}”."
    return Picture(f'{_row(cells, 12)}<div style="font-size: 12px">{escape(caption)}</div>', caption)


def _columns(replay: Replay, number: int) -> list[Request | None]:
    """The request that each column stands for: the chosen one, else one that failed, else its last."""
    count, chosen = min(len(replay), MOST_COLUMNS), replay.requests[number - 1]
    columns: list[Request | None] = []
    for place in range(count):
        group = replay.requests[place * len(replay) // count : (place + 1) * len(replay) // count]
        columns.append(max(reversed(group), key=lambda one: (one is chosen, one.failed), default=None))
    return columns


def _bar(request: Request | None, limit_tokens: int) -> str:
    if request is None:  # not replayed yet
        return _fill(tint(GREY, 0.25), 2)
    if request.failed:
        return _fill(RED, HEIGHT_PIXELS, "✗")
    return "".join(
        _fill(tint(COLOURS[kind], 0.65), HEIGHT_PIXELS * tokens / limit_tokens)
        for kind, tokens in reversed(request.parts.items())
        if tokens
    )


def _fill(colour: str, pixels: float, sign: str = "") -> str:
    lettering = "; color: white; text-align: center; font-size: 11px; overflow: hidden" * bool(sign)
    return f'<div style="height: {pixels:.1f}px; background-color: {colour}{lettering}">{sign}</div>'


def _row(cells: list[str], pixels: int) -> str:
    column = f"width: {100 / len(cells):.3f}%; min-width: 0; margin-right: 1px"
    inside = "".join(f'<div style="{column}">{cell}</div>' for cell in cells)
    return f'<div style="display: flex; align-items: flex-end; height: {pixels}px">{inside}</div>'
