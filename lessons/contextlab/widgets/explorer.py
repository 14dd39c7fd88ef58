"""Wire controls to a function that draws a picture."""

from collections.abc import Callable
from textwrap import shorten
from typing import Any

import ipywidgets

from contextlab.guard import TimeLimit, TookTooLong
from contextlab.pictures import Picture, note, stack

DRAW_CPU_SECONDS = 15  # the first draw may load the SDK and replay a whole conversation
LOOK = {"style": {"description_width": "190px"}, "layout": {"width": "620px", "max_width": "95%"}}


def calmly(draw: Callable[..., Picture], *args: Any, **kwargs: Any) -> Picture:
    """`draw(...)`, or a calm note if the learner's code behind it is unwritten, raises or never ends."""
    try:
        with TimeLimit(DRAW_CPU_SECONDS):
            return draw(*args, **kwargs)
    except NotImplementedError:
        return note("Your function is not written yet. Write it, run its cell, then run this one again.")
    except TookTooLong:
        return note("Your function did not finish, so it was stopped. Does one of its loops never end?")
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:300]
        return note(f"There is nothing to draw yet ({cause}). Your function's check will say more.")


class Explorer:
    """Controls above a picture. `draw` is called with each control's value, under the control's name.

    The picture goes in an HTML widget, since Output widgets can stall a notebook that is run without a
    browser. A still copy is saved beside the widget for readers who have no kernel.
    """

    def __init__(self, title: str, draw: Callable[..., Picture], **controls: Any) -> None:
        self.title, self.controls, self._draw = title, controls, draw
        self._view = ipywidgets.HTML()
        heading = ipywidgets.HTML(stack(title=title)._repr_html_())
        self.widget = ipywidgets.VBox([heading, *controls.values(), self._view])
        for control in controls.values():
            control.observe(self._redraw, names="value")
        self._redraw()

    def _redraw(self, _change: object = None) -> None:
        self.picture = calmly(self._draw, **{name: control.value for name, control in self.controls.items()})
        self._view.value = self.picture._repr_html_()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        values = {c.description: str(getattr(c, "label", c.value)) for c in self.controls.values()}
        settings = "; ".join(f"{name}: {shorten(text, 45, placeholder='…')}" for name, text in values.items())
        caption = note(f"A still picture. Run the cell to move the controls ({settings}).")
        still = stack(self.picture, caption, title=self.title)
        return {**self.widget._repr_mimebundle_(), "text/html": still._repr_html_(), "text/plain": still.alt}


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> Any:
    """A slider of whole numbers, or of fractions if `step` is one. Put the unit in the label."""
    kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    return kind(value=value, min=low, max=high, step=step, description=label, **LOOK)


def choice(label: str, options: Any) -> Any:
    return ipywidgets.Dropdown(options=list(options), description=label, **LOOK)


def switch(label: str, value: bool = False) -> Any:
    return ipywidgets.Checkbox(value=value, description=label, **LOOK)


def text_box(label: str, value: str) -> Any:
    return ipywidgets.Textarea(value=value, description=label, rows=4, **LOOK)
