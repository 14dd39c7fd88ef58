"""Replies and failures written in advance, for tests and for lessons about what can go wrong."""

from collections.abc import Iterable
from dataclasses import dataclass

from contextlab.api.refusals import ERROR_TYPES
from contextlab.errors import ContextLabError
from contextlab.messages import Block


@dataclass(frozen=True)
class Reply:
    content: str | list[Block]
    stop_reason: str | None = None  # by default, what the content and max_tokens imply
    interrupted: bool = False  # the server is overloaded midway: a stream breaks off after its first piece


Scripted = Reply | str | list[Block] | int | None  # an int is an HTTP status; None lets the stand-in answer


def read_script(replies: Iterable[Scripted]) -> list[Reply | int | None]:
    if isinstance(replies, str):
        raise ContextLabError("replies is one string, not a list of replies; write replies=[text]")
    return [_step(reply) for reply in replies]


def _step(reply: Scripted) -> Reply | int | None:
    if isinstance(reply, str | list):
        return Reply(reply)
    if reply is None or isinstance(reply, Reply) or (isinstance(reply, int) and reply in ERROR_TYPES):
        return reply
    raise ContextLabError(
        f"cannot script {reply!r}; give text, a list of blocks, a Reply, None, "
        f"or one of the statuses {', '.join(map(str, ERROR_TYPES))}"
    )
