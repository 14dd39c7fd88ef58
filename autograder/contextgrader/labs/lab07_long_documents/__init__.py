"""Checks for lab 07: chunks, the map step, merging, the recursive reduce, and tiers."""

from contextgrader.labs.lab07_long_documents.chunks import PACK_CHUNKS
from contextgrader.labs.lab07_long_documents.findings import COLLECT_FINDINGS, MERGE_FINDINGS
from contextgrader.labs.lab07_long_documents.summaries import CHOOSE_TIERS, REDUCE_TEXTS

EXERCISES = (PACK_CHUNKS, COLLECT_FINDINGS, MERGE_FINDINGS, REDUCE_TEXTS, CHOOSE_TIERS)
