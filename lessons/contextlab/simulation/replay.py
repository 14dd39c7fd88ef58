"""Give a manager a conversation, message by message, and judge each request by the offline API's rules."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Any, Protocol

from contextlab.api.counting import REPLY_OPENING_TOKENS, TURN_TOKENS, part_sizes
from contextlab.api.refusals import Refusal, too_long
from contextlab.api.request import Request as ApiRequest
from contextlab.facts import Conversation
from contextlab.messages import Message, blocks, plain, starts_exchange, text_block, user
from contextlab.models import MAIN_MODEL
from contextlab.simulation.pieces import KINDS, WHOLE, Origins, SentMessage, spoken
from contextlab.simulation.request import Request

FIXED = "system and tools"
Strategy = Callable[[list[Message]], list[Message]]  # from the whole history to what is sent


class Manager(Protocol):
    def add(self, message: Message) -> object: ...
    def context(self) -> list[Message]: ...


def as_manager(manager: Manager | Strategy) -> Manager:
    return _Stateless(manager) if callable(manager) else manager


class Replay:
    """The assistant's turns come from the conversation, so every manager meets the same messages."""

    def __init__(self, manager: Manager | Strategy, conversation: Conversation, limit_tokens: int) -> None:
        self.conversation, self.limit_tokens = conversation, limit_tokens
        self.requests: list[Request] = []
        self._manager = as_manager(manager)
        self._origins = Origins()
        self._sent: list[SentMessage] = []
        self._fixed_tokens = sum(part_sizes(self._as_read([user(".")]))[:-1])
        self._stops = _stops(conversation.messages)

    def __len__(self) -> int:
        """How many requests the whole conversation makes."""
        return len(self._stops)

    def step(self) -> Request:
        """Make the next request. An error from the manager is recorded, so that the replay can go on."""
        request = Request(self.conversation, self._origins, *self._stops[len(self.requests)])
        try:
            self._add_up_to(request.index)
            request = self._filled(request, self._manager.context())
        except Exception as error:
            request = replace(request, error=error)
        self.requests.append(request)
        return request

    def _add_up_to(self, index: int) -> None:
        new, errors = self.conversation.messages[len(self._origins.marks) : index + 1], []
        for message in map(_without_thinking, new):
            self._origins.add(message)
            try:
                self._manager.add(plain(message))
            except Exception as error:  # one message that it turns down must not cost it the others
                errors.append(error)
        if errors:
            raise errors[0]

    def _filled(self, request: Request, messages: list[Message]) -> Request:
        try:
            sent = self._take_apart(messages)
        except (TypeError, KeyError, AttributeError):  # these are no messages, and the API can say why
            return replace(request, traced=[], refusal=self._refusal(plain(messages)))
        sizes = [sum(column) for column in zip([0] * len(KINDS), *(one.tokens for one in sent), strict=True)]
        parts = {FIXED: self._fixed_tokens} | dict(zip(KINDS, sizes, strict=True))
        turns = sum(1 for _ in groupby(one.message["role"] for one in sent))
        parts[WHOLE] += TURN_TOKENS * turns + REPLY_OPENING_TOKENS
        if (tokens := sum(parts.values())) > self.limit_tokens:
            refusal = str(too_long(tokens, self.limit_tokens))
        else:
            refusal = self._refusal([one.message for one in sent])
        traced = self._traced(request.index + 1)
        return replace(request, shared=sent, length=len(sent), parts=parts, traced=traced, refusal=refusal)

    def _take_apart(self, messages: list[Message]) -> list[SentMessage]:
        """Most requests begin as the last one did, so only the rest needs any work."""
        same = 0
        for message, before in zip(messages, self._sent, strict=False):
            if message != before.message:
                break
            same += 1
        rest = [self._origins.take_apart(message) for message in messages[same:]]
        if same < len(self._sent):
            self._sent = self._sent[:same]
        self._sent += rest
        return self._sent

    def _traced(self, messages: int) -> list[tuple[str, int]] | None:
        fates = self._manager.trace() if hasattr(self._manager, "trace") else []
        return [(fate, len(list(run))) for fate, run in groupby(fates)] if len(fates) == messages else None

    def _refusal(self, messages: Any) -> str:
        try:
            self._as_read(messages)
        except Refusal as refusal:
            return str(refusal)
        return ""

    def _as_read(self, messages: Any) -> ApiRequest:
        from contextlab.api.validation import read_request  # it takes a moment to load

        body = {"model": MAIN_MODEL, "max_tokens": 1, "messages": messages}
        body |= {name: value for name in ("system", "tools") if (value := getattr(self.conversation, name))}
        return read_request(body, frozenset(), None, counting=False)


def _stops(messages: list[Message]) -> list[tuple[int, int]]:
    """The turn and the newest message's index for each request. One follows each run of user messages."""
    stops, turn = [], 0
    for role, run in groupby(range(len(messages)), key=lambda index: messages[index]["role"]):
        if role == "user":
            indexes = list(run)
            turn += any(starts_exchange(messages[index]) for index in indexes)
            stops.append((max(turn, 1), indexes[-1]))
    return stops


def _without_thinking(message: Message) -> Message:
    kept = spoken(message)
    return message if kept == blocks(message) else message | {"content": kept or [text_block("(thinking)")]}


class _Stateless:
    """A strategy as a manager: it keeps the whole history, and chooses anew for each request."""

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy
        self.history: list[Message] = []

    def add(self, message: Message) -> None:
        self.history.append(message)

    def context(self) -> list[Message]:
        return self.strategy(list(self.history))
