"""Passages for comparing token counts. The three in human languages say the same thing."""

from contextlab.samples.script import read

TEXTS: dict[str, str] = dict(read("texts.toml"))
