"""The chunk explorer."""

from collections.abc import Callable

from contextlab.material.inspection import REPORT, broken_findings, findings_in
from contextlab.pictures import Picture, note, stack
from contextlab.pictures.base import BLUE, GREEN, ORANGE, RED, SKY, tint
from contextlab.tokenizer import count_tokens
from contextlab.widgets.explorer import Explorer, slider

Chunker = Callable[[str, int, int], list[str]]  # (text, budget_tokens, overlap_tokens) -> chunks

_FAULTS_SHOWN = 3


def chunk_picture(chunks: list[str], budget_tokens: int) -> Picture:
    """Where these chunks of the inspection report lie, what they cost, and which findings they break."""
    sizes = [count_tokens(chunk) for chunk in chunks]
    broken = broken_findings(chunks)
    cost = (
        f"{len(chunks):,} calls read {sum(sizes):,} tokens, {sum(sizes) / count_tokens(REPORT):.0%} of the "
        f"report. The largest chunk is {max(sizes, default=0):,} tokens."
    )
    pictures = [_strip(chunks, broken), note(cost)]
    if over := sum(size > budget_tokens for size in sizes):
        pictures.append(note(f"✗ Chunks over the budget of {budget_tokens:,} tokens: {over}.", RED))
    if not broken:
        return stack(*pictures, note("✓ Every finding lies whole in some chunk, with its deadline.", GREEN))
    listed = [f"• {text}" for text in broken[:_FAULTS_SHOWN]] + ["…"] * (len(broken) > _FAULTS_SHOWN)
    verdict = f"✗ Findings that no chunk holds whole, with the deadline: {len(broken)}."
    return stack(*pictures, note("\n".join([verdict, *listed]), RED))


def _strip(chunks: list[str], broken: list[str]) -> Picture:
    """The report from left to right. Chunks take turns in two lanes, so that an overlap shows."""
    shapes, start = [], -1
    for index, chunk in enumerate(chunks):
        start = max(REPORT.find(chunk, start + 1), start)
        shapes.append(
            f'<rect x="{100 * start / len(REPORT):.2f}%" y="{20 + 17 * (index % 2)}" height="16" '
            f'width="{100 * len(chunk) / len(REPORT):.2f}%" fill="{tint((BLUE, SKY)[index % 2], 0.7)}"/>'
        )
    end = 0
    for text in (found["text"] for found in findings_in(REPORT)):
        end = REPORT.index(text, end) + len(text)
        mark, colour = ("✗", RED) if text in broken else ("▼", ORANGE)
        place = f'x="{100 * end / len(REPORT):.2f}%" y="14" text-anchor="middle"'
        shapes.append(f'<text {place} font-size="13" fill="{colour}">{mark}</text>')
    caption = "The report from start to end. Bars are chunks, ▼ is a finding, and ✗ is one that is broken."
    drawing = f'<svg role="img" aria-label="{caption}" width="100%" height="56">{"".join(shapes)}</svg>'
    return Picture(f'{drawing}<div style="font-size: 13px">{caption}</div>', caption)


def chunk_explorer(chunker: Chunker, budget_tokens: int = 300) -> Explorer:
    """Cut the inspection report with the learner's chunker, at any size and overlap."""
    return Explorer(
        "What does each cut break, and what does the overlap cost?",
        lambda size, overlap: chunk_picture(chunker(REPORT, size, overlap), size),
        size=slider("Chunk size (tokens)", budget_tokens, 150, 800, 10),
        overlap=slider("Overlap (tokens)", 0, 0, 140, 10),
    )
