"""Replay a conversation through a manager and the offline API, and record what each request held."""

import functools
from collections import Counter
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from contextlab.api import client
from contextlab.facts import Conversation, Fact
from contextlab.messages import Message, block_text, blocks, plain, starts_exchange, user
from contextlab.models import MAIN_MODEL
from contextlab.pictures import Picture, fact_chips, line_chart, note, stack, table
from contextlab.pictures.base import GREEN, RED
from contextlab.pricing import prompt_tokens
from contextlab.tokenizer import count_tokens

Strategy = Callable[[list[Message]], list[Message]]  # from the whole history to what is sent


class Manager(Protocol):
    def add(self, message: Message) -> object: ...
    def context(self) -> list[Message]: ...


@dataclass(frozen=True, repr=False)
class Request:
    turn: int  # how many times the person has spoken; a tool loop makes several requests in one turn
    messages: list[Message]
    parts: dict[str, int]  # its tokens, by what they were spent on
    told: list[Fact]  # the facts stated so far
    surviving: list[Fact]  # those of them that the request still holds
    fates: list[str]  # of every message so far
    refusal: str  # the API's error, or "" if it accepted the request

    @property
    def tokens(self) -> int:
        return sum(self.parts.values())


@dataclass(frozen=True, repr=False)
class Run:
    """The requests of one replay, up to the first that was refused."""

    limit_tokens: int
    requests: list[Request]

    @property
    def last(self) -> Request:
        return self.requests[-1]

    @property
    def total_tokens(self) -> int:
        return sum(request.tokens for request in self.requests)

    @property
    def tokens_by_turn(self) -> dict[int, int]:
        """The size of each turn's last request."""
        return {request.turn: request.tokens for request in self.requests}

    def picture(self) -> Picture:
        sizes = line_chart(
            {"request": self.tokens_by_turn},
            title="How large was each request?",
            x_label="turn",
            y_label="input tokens",
            levels={"limit": self.limit_tokens},
        )
        if self.last.refusal:
            verdict = note(f"✗ The API refused turn {self.last.turn}: {self.last.refusal}", RED)
            nothing = stack(fact_chips(self.last.told, []), title="A refused request gets no fact through")
            return stack(sizes, verdict, nothing)
        verdict = note(f"✓ All {self.last.turn} turns were accepted. In the last request:", GREEN)
        return stack(sizes, verdict, fact_chips(self.last.told, self.last.surviving))

    def _repr_html_(self) -> str:
        return self.picture()._repr_html_()

    def __repr__(self) -> str:
        return self.picture().alt


def simulate(
    manager: Manager | Strategy,
    conversation: Conversation,
    limit_tokens: int,
    *,
    only: Container[int] | None = None,
) -> Run:
    """Send the offline API a request after each user message, in a window of `limit_tokens`.

    The assistant's turns come from the conversation's script, so every manager meets the same messages.
    Given `only`, the manager still gets every message, but a request follows just those at these indexes.
    """
    keeper = _Stateless(manager) if callable(manager) else manager
    send = functools.partial(_send, client(window_tokens=limit_tokens), conversation)
    fixed_tokens = send([user(".")])[0]
    texts = [_texts(message) for message in conversation.messages]
    original = frozenset().union(*texts)
    marks = [_marks(message) for message in conversation.messages]
    requests: list[Request] = []
    turn = 0
    for index, message in enumerate(conversation.messages):
        keeper.add(plain(message))
        turn += starts_exchange(message)
        if message["role"] != "user" or (only is not None and index not in only):
            continue
        sent = plain(keeper.context())
        tokens, refusal = send(sent)
        present = frozenset().union(*map(_texts, sent))
        added_tokens = min(sum(map(count_tokens, present - original)), tokens)
        fixed = min(fixed_tokens, tokens - added_tokens)
        parts = {
            "system and tools": fixed,
            "summary and notes": added_tokens,
            "messages": tokens - fixed - added_tokens,
        }
        told = [fact for fact in conversation.facts if fact.index <= index]
        surviving = [fact for fact in conversation.surviving(sent) if fact in told]
        fates = _fates(keeper, marks[: index + 1], sent, "summarised" if added_tokens else "dropped")
        requests.append(Request(turn, sent, parts, told, surviving, fates, refusal))
        if refusal:
            break
    return Run(limit_tokens, requests)


def compare(
    managers: Mapping[str, Manager | Strategy], conversation: Conversation, limit_tokens: int
) -> Picture:
    """Replay one conversation through each fresh manager or strategy, and tabulate how it ends."""
    rows: list[tuple[object, ...]] = []
    for name, manager in managers.items():
        try:
            run = simulate(manager, conversation, limit_tokens)
        except NotImplementedError:
            rows.append((name, "not written yet", "", "", ""))
            continue
        if run.last.refusal:
            rows.append((name, f"refused at turn {run.last.turn}", "", "", ""))
        else:
            facts = f"{len(run.last.surviving)} of {len(run.last.told)}"
            largest = max(request.tokens for request in run.requests)
            rows.append((name, "finished", facts, largest, run.total_tokens))
    header = ("strategy", "outcome", "facts at the end", "largest request (tokens)", "all requests (tokens)")
    return table(header, rows)


def _send(api: Any, conversation: Conversation, messages: list[Message]) -> tuple[int, str]:
    """The request's size, and why it was refused, if it was."""
    import anthropic

    request: dict[str, Any] = {"model": MAIN_MODEL, "messages": _without_thinking(messages)}
    request |= {name: value for name in ("system", "tools") if (value := getattr(conversation, name))}
    try:
        return prompt_tokens(api.messages.create(**request, max_tokens=1).usage), ""
    except anthropic.BadRequestError as error:
        body: Any = error.body
        refusal: str = body["error"]["message"]
    if refusal.startswith("prompt is too long"):
        return api.messages.count_tokens(**request).input_tokens, refusal
    # The API does not count a malformed request, so the words in it stand for its size.
    return sum(count_tokens(text) for message in messages for text in _texts(message)), refusal


def _texts(message: Message) -> frozenset[str]:
    return frozenset(map(block_text, blocks(message)))


def _without_thinking(messages: list[Message]) -> list[Message]:
    """Recorded thinking was signed for the requests of its own day, so no replay can send it."""
    sent = []
    for message in messages:
        kept = [block for block in blocks(message) if not block["type"].endswith("thinking")]
        if len(kept) == len(blocks(message)):
            sent.append(message)
        elif kept:
            sent.append(message | {"content": kept})
    return sent


def _marks(message: Message) -> Counter[int]:
    """What tells a message's blocks from others: their words, or all of a block that has none."""
    return Counter(hash(block_text(block) or str(block)) for block in blocks(message))


def _fates(manager: Manager, marks: list[Counter[int]], sent: list[Message], gone: str) -> list[str]:
    """A manager that keeps a trace knows best. Of any other we can only see what it sent."""
    if hasattr(manager, "trace"):
        return list(manager.trace())
    unclaimed = Counter(mark for message in sent for mark in _marks(message).elements())
    fates = []
    for wanted in reversed(marks):  # of ten messages that say "ok", the one that was sent is the newest
        kept = wanted.keys() <= unclaimed.keys() and all(unclaimed[mark] >= n for mark, n in wanted.items())
        if kept:
            unclaimed.subtract(wanted)
        fates.append("kept" if kept else gone)
    return fates[::-1]


class _Stateless:
    """A strategy as a manager: it keeps the whole history, and chooses anew for each request."""

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy
        self.history: list[Message] = []

    def add(self, message: Message) -> None:
        self.history.append(message)

    def context(self) -> list[Message]:
        return self.strategy(list(self.history))
