"""Switch an agent's parts on and off, and see which kinds of question it then has the evidence for."""

from collections.abc import Callable
from typing import Protocol

from contextlab.material.boatyard import KINDS
from contextlab.pictures import Picture, bars, note, stack
from contextlab.widgets.explorer import Explorer, slider, switch


class Result(Protocol):
    @property
    def cost_tokens(self) -> float: ...
    def recall(self, kind: str | None = None) -> float: ...


def recall_by_kind(result: Result) -> Picture:
    shares = bars({kind: result.recall(kind) for kind in KINDS}, title="", label="{:.0%} recalled")
    return stack(
        shares, note(f"Recall {result.recall():.0%}, for {result.cost_tokens:,.0f} tokens a question.")
    )


def switchboard(measure: Callable[..., Result]) -> Explorer:
    """`measure` is called with each control's value, under the name of that setting."""
    return Explorer(
        "Which part cures which failure?",
        lambda **settings: recall_by_kind(measure(**settings)),
        window_exchanges=slider("Window (exchanges)", 12, 1, 40),
        pins=switch("Pin the rules"),
        summary=switch("Summary (simulated drift)"),
        search=switch("Search an archive"),
        keyword_weight=slider("Keyword weight (0 to 1)", 0, 0, 1, 0.1),
        register=switch("Look up names first"),
    )
