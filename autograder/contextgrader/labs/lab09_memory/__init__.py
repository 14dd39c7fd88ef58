"""Checks for lab 09: whom a memory is about, how it ranks, whether it is sent, and how it is rewritten."""

from contextgrader.labs.lab09_memory import distilling, linking, ranking, selecting

EXERCISES = (linking.EXERCISE, ranking.EXERCISE, selecting.EXERCISE, distilling.EXERCISE)
