"""The real `anthropic` client, answered in this process unless you ask for the live API."""

from contextlab.api.accounts import Ledger
from contextlab.api.clients import async_client, client, ledger
from contextlab.api.script import Reply

__all__ = ["Ledger", "Reply", "async_client", "client", "ledger"]
