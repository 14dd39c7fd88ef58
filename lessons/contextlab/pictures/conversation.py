"""Pictures of a conversation: its messages, its facts, and what became of them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

from contextlab.facts import Fact
from contextlab.messages import Block, Message, block_text, blocks, result_ids
from contextlab.pictures.base import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, Picture, escape, stack, tint

SPEAKER_COLOURS = {"user": BLUE, "assistant": GREEN, "user (tool)": ORANGE}
FATE_LOOKS = {  # a letter as well as a colour
    "kept": (BLUE, "K"),
    "shortened": (SKY, "H"),
    "summarised": (ORANGE, "S"),
    "recalled": (PINK, "R"),
    "dropped": (GREY, "-"),
}


def show_messages(
    messages: Sequence[Message],
    *,
    title: str = "",
    characters: int = 260,
    remarks: Mapping[int, str] | None = None,
    faded: Collection[int] = (),
) -> Picture:
    """Messages as a transcript, each block clipped to `characters`. `remarks` and `faded` go by index."""
    rows, lines = [], []
    for index, message in enumerate(messages):
        speaker = "user (tool)" if result_ids(message) else message["role"]
        text = "\n".join(_clip(_describe(block), characters) for block in blocks(message))
        remark = (remarks or {}).get(index, "")
        colour = RED if remark else SPEAKER_COLOURS.get(speaker, GREY)
        body = escape(text) + (f"<br><b>✗ {escape(remark)}</b>" if remark else "")
        rows.append(transcript_row(speaker, colour, body, faded=index in faded))
        marks = (" (dropped)" if index in faded else "") + (f" ✗ {remark}" if remark else "")
        lines.append(f"{speaker}: {text}{marks}")
    return stack(Picture("".join(rows), "\n".join(lines)), title=title)


def transcript_row(label: str, colour: str, body: str, *, aside: str = "", faded: bool = False) -> str:
    """One row of a transcript, as HTML. `body` is HTML too, and `aside` stands small at the right."""
    look = f"border-left: 4px solid {colour}; background-color: {tint(colour, 0.09)}"
    look += "; opacity: 0.7; text-decoration: line-through" if faded else ""
    small = "flex: none; margin-left: auto; padding-left: 8px; opacity: 0.7; font-size: 12px"
    return (
        f'<div style="display: flex; margin: 2px 0; padding: 3px 8px; font-size: 13px; {look}">'
        f'<div style="min-width: 92px"><b>{escape(label)}</b></div>'
        f'<div style="white-space: pre-wrap; overflow-wrap: anywhere">{body}</div>'
        + (f'<div style="{small}">{escape(aside)}</div>' if aside else "")
        + "</div>"
    )


def _describe(block: Block) -> str:
    if block["type"] == "tool_use":
        return f"call {block['id']}: {block['name']} {block_text(block)}"
    if block["type"] == "tool_result":
        return f"result {block['tool_use_id']}: {block_text(block)}"
    return block_text(block) if block["type"] == "text" else f"[{block['type']}] {block_text(block)}"


def _clip(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[:characters].rstrip() + " …"


def fact_chips(facts: Sequence[Fact], surviving: Collection[Fact]) -> Picture:
    """Which of these facts the model can still read."""
    chips = []
    for fact in facts:
        mark, colour, look = ("✓", GREEN, "none") if fact in surviving else ("✗", RED, "line-through")
        style = f"display: inline-block; margin: 2px; padding: 1px 9px; background-color: {tint(colour)}"
        chips.append(
            f'<span style="{style}; border-radius: 10px; font-size: 13px">{mark} '
            f'<span style="text-decoration: {look}">{escape(fact.label)}</span></span>'
        )
    lost = [fact.label for fact in facts if fact not in surviving]
    score = f"{len(facts) - len(lost)} of {len(facts)} facts survive"
    alt = score + (f"; lost: {', '.join(lost)}" if lost else "")
    return Picture(f'<div style="font-size: 13px"><b>{score}</b></div>{"".join(chips)}', alt)


def fate_strip(fates: Sequence[str]) -> Picture:
    """Every message so far, oldest on the left, by what became of it in this request."""
    cells = []
    for fate, run in groupby(fates):
        colour, letter = FATE_LOOKS[fate]
        width = 100 * len(list(run)) / len(fates)
        style = f"width: {width:.2f}%; background-color: {tint(colour, 0.45)}; overflow: hidden"
        cells.append(f'<div style="{style}; text-align: center">{letter * (width > 1.3)}</div>')
    counts = {fate: fates.count(fate) for fate in FATE_LOOKS if fate in fates}
    legend = ", ".join(f"{count:,} {fate} ({FATE_LOOKS[fate][1]})" for fate, count in counts.items())
    caption = f"Messages so far, oldest first: {legend}"
    html = (
        f'<div style="display: flex; font-size: 11px; line-height: 16px">{"".join(cells)}</div>'
        f'<div style="font-size: 13px">{caption}</div>'
    )
    return Picture(html, caption)
