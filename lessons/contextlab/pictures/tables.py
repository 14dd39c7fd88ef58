"""Numbers in rows: a table, labelled bars, and the budget bar."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

from contextlab.pictures.base import BLUE, GREY, PALETTE, Picture, escape, legend_key, stack, tint


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "") -> Picture:
    """A table. Whole numbers get thousands separators; format other numbers before you pass them."""
    lines = [[f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in rows]
    sides = [
        "right" if all(_is_figure(line[column]) for line in lines) else "left"
        for column in range(len(header))
    ]

    def row(cells: Sequence[str], tag: str) -> str:
        rule = f"padding: 3px 10px; border-bottom: 1px solid {tint(GREY, 0.3)}"
        return "".join(
            f'<{tag} style="text-align: {side}; {rule}{"; white-space: nowrap" * (len(cell) < 25)}">'
            f"{escape(cell)}</{tag}>"
            for cell, side in zip(cells, sides, strict=True)
        )

    body = "".join(f"<tr>{row(line, 'td')}</tr>" for line in lines)
    style = "border-collapse: collapse; font-size: 13px; margin: 0; table-layout: auto"
    html = f'<table style="{style}"><thead><tr>{row(header, "th")}</tr></thead><tbody>{body}</tbody></table>'
    return stack(Picture(html, "\n".join(" | ".join(line) for line in [header, *lines])), title=title)


def _is_figure(cell: str) -> bool:
    return len(cell) < 16 and cell.lstrip("$+-")[:1] in "0123456789"


def bars(values: Mapping[str, float], *, title: str, label: str = "{:,.0f} tokens") -> Picture:
    """One horizontal bar for each value. `label` formats a value and gives its unit."""
    largest = max(values.values(), default=0) or 1
    rows = []
    for name, value in values.items():
        fill = f"width: {max(0, 48 * value / largest):.1f}%; height: 14px; background-color: {BLUE}"
        text = label.format(value)
        rows.append(
            '<div style="display: flex; align-items: center; margin: 3px 0">'
            f'<div style="width: 28%; text-align: right">{escape(name)} </div>'
            f'<div style="{fill}; margin: 0 8px"></div><div>{escape(text)}</div></div>'
        )
    alt = "\n".join(f"{name}: {label.format(value)}" for name, value in values.items())
    return stack(Picture("".join(rows), alt), title=title)


def budget_bar(parts: Mapping[str, int], limit_tokens: int, colours: Sequence[str] = PALETTE) -> Picture:
    """The parts of a request, end to end, inside a frame as wide as the limit."""
    total = sum(parts.values())
    scale = 100 / max(total, limit_tokens, 1)
    segments, legend, end_tokens = [], [], 0
    for (name, tokens), colour in zip(parts.items(), cycle(colours)):
        width = max(0, tokens * scale)
        end_tokens += tokens
        crossed = end_tokens - tokens < limit_tokens < end_tokens  # the frame would strike its name through
        inside = escape(name) if width > 0.9 * len(name) + 1 and not crossed else ""
        style = f"width: {width:.2f}%; background-color: {tint(colour, 0.5)}; overflow: hidden"
        segments.append(f'<div style="{style}; text-align: center; white-space: nowrap">{inside}</div>')
        legend.append(f"{legend_key(name, colour)}&nbsp;{tokens:,}")
    over = total - limit_tokens
    verdict = f"{total:,} of {limit_tokens:,} tokens: " + (
        f"{over:,} over" if over > 0 else f"{-over:,} free"
    )
    limit = f"width: {limit_tokens * scale:.2f}%"
    frame = f"{limit}; border: 2px solid"  # in the text's own colour, which stands out in either theme
    row = "display: flex; height: 26px; line-height: 26px; font-size: 12px"
    html = (
        f'<div style="{limit}; font-size: 11px; text-align: right; white-space: nowrap">limit ▾</div>'
        f'<div style="{row}">{"".join(segments)}</div>'
        f'<div style="{frame}; height: 26px; margin-top: -26px; box-sizing: border-box"></div>'
        f'<div style="font-size: 13px; margin-top: 3px"><b>{verdict}</b> &emsp;{" &ensp;".join(legend)}</div>'
    )
    return Picture(html, f"{verdict} ({', '.join(f'{name} {tokens:,}' for name, tokens in parts.items())})")
