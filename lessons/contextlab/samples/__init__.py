"""Seeded sample conversations with planted facts. Every person, firm and record in them is invented."""

from contextlab.samples.conversation import MAX_EXCHANGES, SCENARIOS, SampleError, sample
from contextlab.samples.script import read

__all__ = ["MAX_EXCHANGES", "SCENARIOS", "TEXTS", "SampleError", "sample"]

# Passages for comparing token counts. The three in human languages say the same thing.
TEXTS: dict[str, str] = dict(read("texts.toml"))
