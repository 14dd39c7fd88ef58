"""Checks and hints for the labs, class grading, and the command line."""

from contextgrader.checking import CheckFailed, check
from contextgrader.hints import hint, solution

__all__ = ["CheckFailed", "check", "hint", "solution"]
