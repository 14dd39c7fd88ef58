"""The text of a request, to read: in the order in which it was sent, with a search's words marked."""

import re
from textwrap import shorten

from contextlab.pictures import Picture, note, stack
from contextlab.pictures.base import GREEN, GREY, escape, tint
from contextlab.pictures.conversation import transcript_row
from contextlab.simulation.pieces import KINDS, RECALLED, SHORTENED, SUMMARY, WHOLE, Piece
from contextlab.widgets.scrubber.timeline import COLOURS

SECTIONS = {"everything": KINDS, SUMMARY: (SUMMARY,), RECALLED: (RECALLED,), WHOLE: (WHOLE, SHORTENED)}
PREVIEW_CHARACTERS = 170
# A refused request can hold a whole log, and a page cannot.
MOST_PIECES = 600
MOST_CHARACTERS = 600_000


def reader(pieces: list[Piece], section: str, pattern: re.Pattern[str] | None) -> Picture:
    shown = [piece for piece in pieces if piece.kind in SECTIONS[section]]
    if pattern:
        shown = [piece for piece in shown if pattern.search(piece.text)]
    if not shown:
        return stack() if pattern else note(f"This request has no {section.replace(' and ', ' or ')}.")
    title = f"{'Where it was found' if pattern else 'What was sent'} (blocks: {len(shown):,})"
    if len(shown) > MOST_PIECES:
        title, shown = f"{title}. These are the newest {MOST_PIECES}", shown[-MOST_PIECES:]
    fits = sum(len(piece.text) for piece in shown) <= MOST_CHARACTERS
    characters = MOST_CHARACTERS if fits else MOST_CHARACTERS // len(shown)
    unfolded = section in (SUMMARY, RECALLED)
    rows = "".join(_piece_row(piece, pattern, characters, unfolded) for piece in shown)
    box = f"max-height: 380px; overflow-y: auto; border: 1px solid {tint(GREY, 0.4)}; padding: 2px 4px"
    told = [piece for piece in shown if piece.kind in (SUMMARY, RECALLED)]
    alt = "\n".join(f"{piece.kind}: {shorten(piece.text[:1_000], 330, placeholder=' …')}" for piece in told)
    return stack(Picture(f'<div style="{box}">{rows}</div>', alt), title=title)


def folded(text: str, pattern: re.Pattern[str] | None, characters: int) -> str:
    """A short text as it is. Of a long one, a line or two, around any match, that open on a click."""
    if len(text) <= PREVIEW_CHARACTERS:
        return _marked(text, pattern)
    found = pattern.search(text) if pattern else None
    start = max(0, found.start() - PREVIEW_CHARACTERS // 3) if found else 0
    preview = f"{'… ' * bool(start)}{text[start : start + PREVIEW_CHARACTERS]} …"
    style = "cursor: pointer; display: list-item; white-space: normal"
    summary = f'<summary style="{style}">{_marked(preview, pattern)}</summary>'
    return f"<details>{summary}{_whole(text, pattern, characters)}</details>"


def _piece_row(piece: Piece, pattern: re.Pattern[str] | None, characters: int, unfolded: bool) -> str:
    label = {SUMMARY: "summary", RECALLED: "recalled"}.get(piece.kind, piece.speaker)
    body = (_whole if unfolded else folded)(piece.text, pattern, characters)
    aside = f"{'shortened to ' * (piece.kind == SHORTENED)}{piece.tokens:,} tokens"
    return transcript_row(label, COLOURS[piece.kind], body, aside=aside)


def _whole(text: str, pattern: re.Pattern[str] | None, characters: int) -> str:
    rest = f"<br><i>{len(text) - characters:,} more characters are not shown.</i>" * (len(text) > characters)
    return _marked(text[:characters], pattern) + rest


def _marked(text: str, pattern: re.Pattern[str] | None) -> str:
    if not pattern:
        return escape(text)
    parts = re.split(f"({pattern.pattern})", text, flags=pattern.flags)  # every second part is a match
    mark = f'<b style="background-color: {tint(GREEN, 0.45)}">{{}}</b>'
    return "".join(
        mark.format(escape(part)) if place % 2 else escape(part) for place, part in enumerate(parts)
    )
