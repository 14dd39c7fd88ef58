"""What every picture is made of: a piece of HTML, and the same content in words."""

import html
from abc import ABC, abstractmethod
from dataclasses import dataclass

# Okabe and Ito's palette, less black and yellow, which vanish in one theme or the other.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
GREY = "#808080"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY)


@dataclass(frozen=True, repr=False)
class Picture:
    """Shown as HTML in a notebook. `alt` says what it shows, numbers included, for readers and for tests."""

    html: str
    alt: str

    def _repr_html_(self) -> str:
        style = "max-width: 760px; width: 100%; line-height: 1.45; font-size: 14px"
        return f'<div class="contextlab mathjax_ignore" style="{style}">{self.html}</div>'

    def __repr__(self) -> str:
        return self.alt


class Pictured(ABC):
    """A result that a notebook shows as its picture."""

    @abstractmethod
    def picture(self) -> Picture: ...

    def _repr_html_(self) -> str:
        return self.picture()._repr_html_()

    def __repr__(self) -> str:
        return self.picture().alt


def escape(value: object) -> str:
    """Text that stays text in a page: neither a tag nor, between two dollar signs, a formula."""
    return html.escape(str(value)).replace("$", "<span>$</span>")


def tint(colour: str, opacity: float = 0.22) -> str:
    """A see-through colour, on which the theme's own text colour stays readable, light or dark."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"


def legend_key(name: str, colour: str) -> str:
    return f'<span style="color: {colour}">■</span>&nbsp;{escape(name)}'


def stack(*pictures: Picture, title: str = "") -> Picture:
    """Pictures one above the other, under an optional title."""
    if title:
        pictures = (Picture(f"<b>{escape(title)}</b>", title), *pictures)
    parts = "".join(f'<div style="margin: 6px 0">{picture.html}</div>' for picture in pictures)
    return Picture(parts, "\n".join(picture.alt for picture in pictures))


def note(text: str, colour: str = GREY) -> Picture:
    """A sentence or two with a coloured edge. The words must carry the meaning without the colour."""
    style = f"border-left: 4px solid {colour}; background-color: {tint(colour, 0.12)}; padding: 6px 10px"
    return Picture(f'<div style="{style}; white-space: pre-wrap">{escape(text)}</div>', text)
