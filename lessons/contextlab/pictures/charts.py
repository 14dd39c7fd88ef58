"""Charts with axes, drawn by matplotlib in one ink that reads on light and dark pages."""

import base64
import html
import io
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

from contextlab.pictures.base import GREY, PALETTE, Picture, stack

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINE_LOOKS: list[dict[str, Any]] = [  # so that colour is never the only difference
    {"color": colour, "linestyle": dashes, "marker": marker}
    for colour, dashes, marker in zip(PALETTE, cycle(("-", "--", "-.", ":")), "os^Dv<>")
]
STYLE: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], GREY),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.fonttype": "none",  # words stay words: smaller, quicker, and any script shows
    "svg.hashsalt": "contextlab",
}


def chart(draw: Callable[["Axes"], object], *, title: str, x_label: str, y_label: str, alt: str) -> Picture:
    """Let `draw` fill one pair of axes. There is room for a legend on the right."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.9, 2.9))
        axes = figure.add_axes((0.135, 0.17, 0.61, 0.79))
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.locator_params(nbins=5)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,.10g}")
        draw(axes)
        if axes.get_legend_handles_labels()[1]:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    image = f'<img alt="{html.escape(alt)}" style="max-width: 100%; background: none" src="{source}">'
    return stack(Picture(image, alt), title=title)


def line_chart(
    series: Mapping[str, Mapping[Any, float] | Sequence[float]],
    *,
    title: str,
    x_label: str,
    y_label: str,
    levels: Mapping[str, float] | None = None,
) -> Picture:
    """A line for each series, given as {x: y} or as values for x = 1, 2, ... `levels` are named heights."""
    lines = {
        name: dict(points) if isinstance(points, Mapping) else dict(enumerate(points, 1))
        for name, points in series.items()
    }

    def draw(axes: "Axes") -> None:
        for (name, points), look in zip(lines.items(), cycle(LINE_LOOKS)):
            look = look if len(points) <= 12 else look | {"marker": ""}
            axes.plot([*points], [*points.values()], label=name, **look)
        for name, height in (levels or {}).items():
            axes.axhline(height, color=GREY, linewidth=0.8)
            axes.annotate(name, (0.01, height), xycoords=("axes fraction", "data"), va="bottom", fontsize=9)
        bottom, top = axes.get_ylim()
        lowest = min((y for points in lines.values() for y in points.values()), default=0)
        axes.set_ylim(bottom if lowest < 0 else 0, top * 1.05)

    courses = (_course(name, [*points.values()]) for name, points in lines.items() if points)
    alt = f"Line chart of {y_label} by {x_label}. {' '.join(courses)}"
    return chart(draw, title=title, x_label=x_label, y_label=y_label, alt=alt)


def _course(name: str, values: list[float]) -> str:
    first, highest, last = (
        f"{round(y, 3 if abs(y) < 10 else 1):,.10g}" for y in (values[0], max(values), values[-1])
    )
    return f"{name}: starts at {first}, peaks at {highest}, ends at {last}."
