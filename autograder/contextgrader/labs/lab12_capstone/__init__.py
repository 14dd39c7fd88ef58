"""Checks for the capstone: name the failure, choose the cures, and assemble a manager from them."""

from contextgrader.labs.lab12_capstone import assembling, choosing, diagnosing

EXERCISES = (diagnosing.EXERCISE, choosing.EXERCISE, assembling.EXERCISE)
