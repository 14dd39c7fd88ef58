"""Widgets: each answers one question, shown as its title, about a function that the learner wrote."""

from contextlab.widgets.explorer import Explorer, calmly
from contextlab.widgets.scrubber import turn_scrubber

__all__ = ["Explorer", "calmly", "turn_scrubber"]
