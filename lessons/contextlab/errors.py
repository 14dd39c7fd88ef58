"""The one base exception."""


class ContextLabError(Exception):
    """Base of every error that contextlab, contextkeeper and contextgrader raise on purpose."""
