"""The chunk explorer."""

from collections.abc import Callable

from contextlab.material.inspection import FINDINGS, REPORT, broken_findings
from contextlab.pictures import Picture, note, stack
from contextlab.pictures.base import BLUE, GREEN, ORANGE, RED, tint
from contextlab.tokenizer import count_tokens
from contextlab.widgets.explorer import Explorer, slider

Chunker = Callable[[str, int, int], list[str]]  # (text, budget_tokens, overlap_tokens) -> chunks
Span = tuple[int, int]  # (start, end), in characters of the report

_FAULTS_SHOWN = 3
_GAP_CHARACTERS = 40  # about two pixels
_MAX_LANES = 16  # a faulty chunker can return one chunk many times
_MARK_CHARACTERS = 85  # half the width of a finding's mark


def chunk_picture(chunks: list[str], budget_tokens: int) -> Picture:
    """Where these chunks of the inspection report lie, what they cost, and which findings they break."""
    sizes = [count_tokens(chunk) for chunk in chunks]
    broken = broken_findings(chunks)
    cost = (
        f"{len(chunks):,} requests read {sum(sizes):,} tokens, {sum(sizes) / count_tokens(REPORT):.0%} "
        f"of the report. The largest chunk is {max(sizes, default=0):,} tokens."
    )
    pictures = [_strip(chunks, broken), note(cost)]
    if over := sum(size > budget_tokens for size in sizes):
        pictures.append(note(f"✗ Chunks over the budget of {budget_tokens:,} tokens: {over}.", RED))
    if not broken:
        return stack(*pictures, note("✓ Every finding is complete in some chunk, with its deadline.", GREEN))
    listed = [f"• {text}" for text in broken[:_FAULTS_SHOWN]] + ["…"] * (len(broken) > _FAULTS_SHOWN)
    verdict = f"✗ Findings that are cut, or separated from their deadline ({len(broken)}):"
    return stack(*pictures, note("\n".join([verdict, *listed]), RED))


def _strip(chunks: list[str], broken: list[str]) -> Picture:
    """The report from left to right, with its chunks in as many lanes as keep them all apart."""
    spans, start = [], -1
    for chunk in chunks:
        start = max(REPORT.find(chunk, start + 1), start)
        spans.append((start, start + len(chunk)))
    marks, end = [], 0
    for text in (found["text"] for found in FINDINGS):
        end = REPORT.index(text, end) + len(text)
        mark, colour = ("✗", RED) if text in broken else ("▼", ORANGE)
        marks.append((end - _MARK_CHARACTERS, end + _MARK_CHARACTERS, f"color: {colour}", mark))
    style = f"background-color: {tint(BLUE, 0.7)}; height: 11px; margin-top: 3px"
    lanes = [[(*span, style, "") for span in lane] for lane in _in_lanes(spans)]
    caption = "The report from start to end. Each bar is a chunk. ▼ is a finding, and ✗ is a broken one."
    drawing = "".join(map(_lane, [marks, *lanes]))
    return Picture(f'<div style="font-size: 13px">{drawing}{caption}</div>', caption)


def _in_lanes(spans: list[Span]) -> list[list[Span]]:
    """Deal the spans, which are in order, to lanes in turn. No two in one lane touch, so each can be seen."""
    touching = (
        sum(later <= end + _GAP_CHARACTERS for later, _ in spans[number:])
        for number, (_, end) in enumerate(spans)
    )
    lanes = min(max(touching, default=0), _MAX_LANES)
    return [spans[lane::lanes] for lane in range(lanes)]


def _lane(boxes: list[tuple[int, int, str, str]]) -> str:
    """Boxes given as (start, end, style, text), in characters of the report."""
    cells, reached = [], 0
    for start, end, style, text in boxes:
        gap, width = max(start - reached, 0), max(end - max(start, reached), 0)
        cells.append(f'<div style="width: {gap / len(REPORT):.2%}"></div>')
        cells.append(f'<div style="width: {width / len(REPORT):.2%}; {style}">{text}</div>')
        reached += gap + width
    return f'<div style="display: flex; height: 17px; text-align: center">{"".join(cells)}</div>'


def chunk_explorer(chunker: Chunker, budget_tokens: int = 300) -> Explorer:
    """Cut the inspection report with the learner's chunker, at any size and overlap."""
    return Explorer(
        "What does each cut break, and what does the overlap cost?",
        lambda size, overlap: chunk_picture(chunker(REPORT, size, overlap), size),
        size=slider("Chunk size (tokens)", budget_tokens, 150, 800, 10),
        overlap=slider("Overlap (tokens)", 0, 0, 140, 10),
    )
