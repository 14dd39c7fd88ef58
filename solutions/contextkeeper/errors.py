"""What can go wrong. Each error gives the cause, the numbers and a way out."""

from typing import Any

from contextlab.errors import ContextLabError


class SettingError(ContextLabError, ValueError):
    """A setting has a value that makes no sense."""


class BudgetError(SettingError):
    """The settings leave no room for a conversation."""


class ContextOverflowError(ContextLabError):
    """What must be sent is larger than the limit, even with everything else pruned or shortened."""


class MessageError(ContextLabError, ValueError):
    """A message is malformed, or cannot come at this point of the conversation."""


class SummaryError(ContextLabError):
    """A summariser did not return a whole summary."""


class EmbeddingError(ContextLabError):
    """A model cannot be loaded, or did not get texts or give vectors."""


class SessionError(ContextLabError):
    """A session file cannot be written, or cannot be read back."""


class ToolLoopError(ContextLabError):
    """The model was still calling tools after the last step allowed."""


def check_whole(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise SettingError(f"{name} is {value!r:.40}, but must be a whole number, {least} or more.")


def check_functions(**functions: Any) -> None:
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise SettingError(f"{name} is {function!r:.40}, but must be a function or None.")
