"""The capstone's pictures: one request taken apart, and recall against cost for several managers."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

from contextlab.pictures.base import BLUE, GREEN, GREY, ORANGE, PINK, Picture, escape, stack
from contextlab.pictures.charts import LINE_LOOKS, chart
from contextlab.pictures.conversation import transcript_row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SECTION_COLOURS = {"pinned": GREEN, "summary": ORANGE, "recalled": PINK, "recent": BLUE}
LINES_SHOWN = 4


def trace_picture(
    question: str, evidence: str, sections: Mapping[str, Sequence[str]], *, title: str = ""
) -> Picture:
    """A question, its evidence, and what was sent. Of a long section, the lines most like the evidence."""
    words = set(evidence.split())
    rows = [_row("asked", [question], GREY), _row("needed", [evidence], GREY)]
    for name, lines in sections.items():
        alike = sorted(range(len(lines)), key=lambda i: -len(words & set(lines[i].split())))
        if len(lines) > LINES_SHOWN:
            shown = [lines[i] for i in sorted(alike[: LINES_SHOWN - 1])]
            lines = [*shown, f"(and {len(lines) - len(shown)} other lines)"]
        if lines:
            rows.append(_row(name, lines, SECTION_COLOURS[name]))
    return stack(Picture("".join(row.html for row in rows), "\n".join(row.alt for row in rows)), title=title)


def _row(name: str, lines: Sequence[str], colour: str) -> Picture:
    html = transcript_row(name, colour, escape("\n".join(lines)))
    return Picture(html, "\n".join(f"{name}: {line}" for line in lines))


def recall_against_cost(curves: Mapping[str, Mapping[int, tuple[float, float]]]) -> Picture:
    """A line for each manager, given as {limit: (cost in tokens, recall in percent)}."""

    def draw(axes: "Axes") -> None:
        for (name, curve), look in zip(curves.items(), cycle(LINE_LOOKS)):
            costs, recalls = zip(*curve.values(), strict=True)
            axes.plot(costs, recalls, label=name, **look)
        axes.set(xlim=(0, None), ylim=(0, 108), yticks=(0, 25, 50, 75, 100))

    courses = (
        f"{name}: " + ", ".join(f"{recall:.0f}% for {cost:,.0f} tokens" for cost, recall in curve.values())
        for name, curve in curves.items()
    )
    limits = ", ".join(f"{limit:,}" for limit in next(iter(curves.values())))
    return chart(
        draw,
        title=f"Recall against cost (limits of {limits} tokens)",
        x_label="cost (tokens a question)",
        y_label="recall (% of questions)",
        alt="\n".join(courses),
    )
