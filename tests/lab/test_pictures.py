import base64
import re

import pytest

from contextlab import pictures
from contextlab.facts import Fact
from contextlab.messages import user

MARKUP = '"><script>alert($x$)</script>'
FACT = Fact(MARKUP, "value", "question", 0, "user")


@pytest.mark.parametrize(
    "draw",
    [
        lambda: pictures.note(MARKUP),
        lambda: pictures.stack(title=MARKUP),
        lambda: pictures.table([MARKUP], [[MARKUP]], title=MARKUP),
        lambda: pictures.bars({MARKUP: 1}, title=MARKUP),
        lambda: pictures.budget_bar({MARKUP: 1}, 1),
        lambda: pictures.show_messages([user(MARKUP)], remarks={0: MARKUP}),
        lambda: pictures.fact_chips([FACT], []),
        lambda: pictures.line_chart({MARKUP: [1, 2]}, title=MARKUP, x_label=MARKUP, y_label=MARKUP),
    ],
)
def test_text_stays_text(draw):
    picture = draw()
    assert "<script" not in picture.html
    assert "&lt;script" in picture.html
    assert MARKUP in picture.alt


def test_the_budget_bar_says_how_far_over():
    assert (
        pictures.budget_bar({"a": 900, "b": 350}, 1000).alt
        == "1,250 of 1,000 tokens: 250 over (a 900, b 350)"
    )


def test_a_chart_has_alt_text_and_labelled_axes():
    picture = pictures.line_chart({"request": [5, 1200, 7]}, title="Size", x_label="turn", y_label="tokens")
    assert (
        'alt="Line chart of tokens by turn. request: starts at 5, peaks at 1,200, ends at 7."' in picture.html
    )
    svg = base64.b64decode(re.search(r'base64,([^"]+)', picture.html)[1]).decode()
    assert ">turn<" in svg
    assert ">tokens<" in svg
