"""Seeded sample conversations with planted facts. Every person, firm and record in them is invented."""

from contextlab.samples.conversation import MAX_EXCHANGES, SCENARIOS, SampleError, sample
from contextlab.samples.texts import TEXTS

__all__ = ["MAX_EXCHANGES", "SCENARIOS", "TEXTS", "SampleError", "sample"]
