"""Widgets: each answers one question, shown as its title, about a function that the learner wrote."""

from contextlab.widgets.explorer import Explorer, calmly

__all__ = ["Explorer", "calmly"]
