"""The part of a conversation that is sent: a summary, the messages kept, and any recalled text."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from contextkeeper.caching import THINKING_TYPES
from contextkeeper.manager.copying import MessageList
from contextkeeper.manager.recall import NO_RECALL, Recall
from contextkeeper.pruning import INTERRUPTED
from contextkeeper.stitching import stitch
from contextlab.messages import Block, Message, starts_exchange, tool_result, user
from contextlab.rules import is_server_call, is_server_result

REPAIR = -1  # the index of a message that the manager wrote itself


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One message as it is sent, counted once."""

    index: int  # among the messages added, or REPAIR
    message: Message
    tokens: int
    bulk: float  # the API also limits a request's bytes, images and messages: this is its share of those
    shortened: bool
    has_breakpoints: bool  # the caller's own `cache_control`
    fragile: bool  # can other messages make it invalid? See repairs.py
    image_edges: tuple[float, ...]  # the long edge of each image, in pixels


Step = list[Entry]  # a question, or a reply with the results of its calls: kept or pruned as a whole


@dataclass(eq=False)
class Window:
    """Its entries only grow. Pruning builds a new one, so a failure leaves the old one whole."""

    entries: list[Entry] = field(default_factory=list)
    summary: str = ""
    summary_tokens: int = 0  # 0 if the summary is not sent, because a very large question leaves no room
    recall: Recall = NO_RECALL
    pruned: bool = False  # does the archive hold anything that is not here in full?
    overflowed_at: int = 0  # how many messages there were at the last ContextOverflowError
    prompt: str = ""  # a hash of the system prompt and tools. Thinking is valid only while they stay the same

    def __post_init__(self) -> None:
        self.history_tokens, self.bulk, self.has_breakpoints = 0, 0.0, False
        self.settled = False  # is this the window to send?
        self.needs_repair = False  # has anything been added that repairs.py must look at?
        self.steps: list[Step] = []
        self.last_reply: Step = []  # the last step; or less, if a server tool made it span several replies
        self.exchanges: dict[int, int] = {}  # for each question's index, its position among the entries
        self.thinking_ends = 0  # the position after the last entry that has thinking
        self.waiting: dict[str, Block] = {}  # unanswered calls, with the fields that a result must repeat
        self.running: set[str] = set()  # server tools, whose result may come in a later reply
        self.history = MessageList()
        given, self.entries = self.entries, []
        for entry in given:
            self.append(entry)

    def append(self, entry: Entry) -> None:
        message, is_question = entry.message, starts_exchange(entry.message)
        if is_question or not self.steps or (self.last_role(), message["role"]) == ("user", "assistant"):
            self.last_reply = []
            if is_question or not self.running:
                self.steps.append([])
        self.steps[-1].append(entry)
        self.last_reply.append(entry)
        self.entries.append(entry)
        self.history.append(message)
        self.history_tokens += entry.tokens
        self.bulk += entry.bulk
        self.has_breakpoints |= entry.has_breakpoints
        self.needs_repair |= entry.fragile or bool(self.running)
        if is_question:
            self.running.clear()
            self.exchanges[entry.index] = len(self.entries) - 1
        if not isinstance(message["content"], str):
            self._follow(message["content"])

    def _follow(self, content: list[Block]) -> None:
        for block in content:
            if block["type"] == "tool_use":
                toolset = block.get("toolset_name")  # a named group of tools; the API wants it on results too
                self.waiting[block["id"]] = {"toolset_name": toolset} if toolset else {}
            elif block["type"] in THINKING_TYPES:
                self.thinking_ends = len(self.entries)
            elif is_server_call(block):
                self.running.add(block["id"])
            elif is_server_result(block):
                self.running.discard(block["tool_use_id"])
            elif block["type"] == "tool_result":
                self.waiting.pop(block["tool_use_id"], None)

    @property
    def question(self) -> int | None:
        """The index of the newest question."""
        return next(reversed(self.exchanges), None)

    def last_role(self) -> str | None:
        return self.entries[-1].message["role"] if self.entries else None

    def has_new_question(self) -> bool:
        """Is there a question that the archive has not been searched for?"""
        return self.question not in (None, self.recall.question)

    def error_results(self, arriving: Container[str] = ()) -> list[Message]:
        """One message, or none, that answers the waiting calls whose results are not arriving."""
        calls = [call for call in self.waiting if call not in arriving]
        errors = [tool_result(call, INTERRUPTED, is_error=True) | self.waiting[call] for call in calls]
        return [user(errors)] if errors else []

    def assemble(self, history: list[Message]) -> list[Message]:
        """Put the recalled text, the summary and any error results into a copy of the history."""
        if self.recall.text and self.recall.question in self.exchanges:
            position = self.exchanges[self.recall.question]
            history[position] = self.recall.attach(history[position])
        history[:0] = stitch(self.summary if self.summary_tokens else "", [])
        history += self.error_results()
        return history

    def sent_position(self, position: int) -> int:
        """Where an entry stands in the request, which may begin with the summary."""
        return position + bool(self.summary_tokens)


def total_tokens(entries: Iterable[Entry]) -> int:
    return sum(entry.tokens for entry in entries)
