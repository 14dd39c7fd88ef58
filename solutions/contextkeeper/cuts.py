"""Where a history can be cut without breaking it."""

from contextlab.messages import Message, result_ids


def safe_cut(messages: list[Message], target: int) -> int:
    """Return the largest i <= target that leaves every tool result in messages[i:] with its call.

    The caller drops messages[:i]. Results directly follow the message that called for them, in one
    message or in several. Assume 0 <= target <= len(messages). Do not modify messages.
    Example: for [user, call(c1), result(c1), assistant], target 2 gives 1 and target 3 gives 3.
    """
    ### BEGIN SOLUTION
    cut = target
    while 0 < cut < len(messages) and result_ids(messages[cut]):
        cut -= 1
    return cut
    ### END SOLUTION
