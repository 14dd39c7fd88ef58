"""Checks for lab 10: the bill, a model of the cache, and three edits to a history."""

from contextgrader.labs.lab10_caching.bills import CACHE_READS, REQUEST_DOLLARS
from contextgrader.labs.lab10_caching.edits import CLEAR_RESULTS, PLACE_BREAKPOINT, STRIP_THINKING

EXERCISES = (REQUEST_DOLLARS, CACHE_READS, PLACE_BREAKPOINT, CLEAR_RESULTS, STRIP_THINKING)
