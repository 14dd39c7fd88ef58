"""Keep a long conversation inside its context window: every technique of the course, and the manager."""

from contextkeeper.budgets import history_room
from contextkeeper.chat import AsyncChat, Chat
from contextkeeper.claude import ClaudeSummarizer
from contextkeeper.errors import (
    BudgetError,
    ContextOverflowError,
    MessageError,
    SessionError,
    SettingError,
    SummaryError,
)
from contextkeeper.manager import ContextManager
from contextkeeper.strategies import drop_oldest, importance, keep_selected, sliding_window
from contextkeeper.tokens import estimate_message, estimate_text
from contextkeeper.transcript import render

__all__ = [
    "AsyncChat",
    "BudgetError",
    "Chat",
    "ClaudeSummarizer",
    "ContextManager",
    "ContextOverflowError",
    "MessageError",
    "SessionError",
    "SettingError",
    "SummaryError",
    "drop_oldest",
    "estimate_message",
    "estimate_text",
    "history_room",
    "importance",
    "keep_selected",
    "render",
    "sliding_window",
]
