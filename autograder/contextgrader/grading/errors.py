"""What stops a whole run, and what stops only one submission."""

from contextlab.errors import ContextLabError


class GradingError(ContextLabError):
    """The run cannot go on. Marks already saved stay as they are."""


class NotGradable(ContextLabError):
    """One submission cannot be given a fair mark. The message is the reason shown beside it."""
