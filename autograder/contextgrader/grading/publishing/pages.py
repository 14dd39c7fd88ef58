"""The templates of the HTML pages. Each page stands alone, and runs no script."""

import functools
from pathlib import Path
from typing import Any

import jinja2
import mistune
from markupsafe import Markup

from contextgrader.grading.formats.tables import points
from contextgrader.grading.formats.times import duration

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_MARKDOWN = mistune.create_markdown(escape=True, plugins=["table"])  # HTML in it stays text


@functools.lru_cache(maxsize=64)
def _markdown(text: str) -> Markup:
    return Markup(_MARKDOWN(text))


_TEMPLATES.filters |= {"points": points, "duration": duration, "markdown": _markdown}


def render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode(errors="replace")
