"""Checks for lab 05: cuts, summaries that lose things, pruning that never ends, and a test of one's own."""

from contextgrader.labs.lab05_pitfalls.pairs import ANSWER_INTERRUPTED, SAFE_CUT
from contextgrader.labs.lab05_pitfalls.shrinking import SHRINK_TO_FIT
from contextgrader.labs.lab05_pitfalls.summaries import WHOLE_SUMMARY
from contextgrader.labs.lab05_pitfalls.testing import VERIFY_PRUNER

EXERCISES = (SAFE_CUT, WHOLE_SUMMARY, SHRINK_TO_FIT, ANSWER_INTERRUPTED, VERIFY_PRUNER)
