"""The part of a conversation that is sent: a summary, the messages kept, and any recalled text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from contextkeeper.manager.recall import NO_RECALL, Recall
from contextkeeper.pruning import INTERRUPTED
from contextkeeper.stitching import stitch
from contextlab.messages import Block, Message, plain, starts_exchange, tool_result, user
from contextlab.rules import is_server_call

REPAIR = -1  # the index of a message that the manager wrote itself


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One message as it is sent, counted once."""

    index: int  # among the messages added, or REPAIR
    message: Message
    tokens: int
    bulk: float  # its share of what one request may hold in bytes, images and messages
    shortened: bool
    marked: bool  # did the caller put a cache breakpoint in it?
    fragile: bool  # can other messages make it invalid? See repairs.py
    image_edges: tuple[float, ...]  # the long edge of each image, in pixels


Step = list[Entry]  # a person's message, or one turn of the assistant with the results of its calls


@dataclass
class _Sent:
    """The dicts of one class's instances share their keys, so Python copies them almost twice as fast."""

    role: str
    content: object


@dataclass(eq=False)
class Window:
    """A window only grows. Pruning builds a new one, so a failure leaves the old one whole."""

    entries: list[Entry] = field(default_factory=list)
    summary: str = ""
    summary_tokens: int = 0  # 0 while a very large question leaves it no room
    recall: Recall = NO_RECALL
    pruned: bool = False  # does the archive hold anything that is not here in full?
    overflowed_at: int = 0  # how many messages there were when a request last could not fit
    prompt: str = ""  # a fingerprint of the system prompt and tools, which thinking is signed for

    def __post_init__(self) -> None:
        self.messages = stitch(self.summary if self.summary_tokens else "", [])
        self.tokens = self.summary_tokens + self.recall.tokens
        self.bulk, self.exchanges, self.marked = 0.0, 0, False
        self.needs_repair = False  # has anything been added that repairs.py must look at?
        self.settled = False  # is this the window to send?
        self.steps: list[Step] = []  # the smallest groups that can be kept or pruned
        self.last_reply: Step = []  # the last step; or less, if a server tool made it span several replies
        self.question: int | None = None  # the index of the newest message of the person
        self.waiting: dict[str, Block] = {}  # unanswered calls, with the fields that a result must repeat
        self.running: set[str] = set()  # a server tool's result may come in a later reply
        self._with_blocks: list[int] = []  # the positions of messages whose content is not a string
        given, self.entries = self.entries, []
        for entry in given:
            self.append(entry)

    def append(self, entry: Entry) -> None:
        message, asks = entry.message, starts_exchange(entry.message)
        if asks or not self.steps or (message["role"], self.last_role()) == ("assistant", "user"):
            self.last_reply = []
            if asks or not self.running:
                self.steps.append([])
        self.steps[-1].append(entry)
        self.last_reply.append(entry)
        self.entries.append(entry)
        self.tokens += entry.tokens
        self.bulk += entry.bulk
        self.marked |= entry.marked
        self.needs_repair |= entry.fragile or bool(self.running)
        self.settled = False
        if asks:
            self.question, self.exchanges, self.running = entry.index, self.exchanges + 1, set()
        if self.recall.text and entry.index == self.recall.question:
            message = self.recall.attach(message)
        if not isinstance(message["content"], str):
            self._with_blocks.append(len(self.messages))
            self._follow_calls(message["content"])
        self.messages.append(vars(_Sent(message["role"], message["content"])))

    def _follow_calls(self, content: list[Block]) -> None:
        for block in content:
            if block["type"] == "tool_use":
                self.waiting[block["id"]] = {
                    name: block[name] for name in ["toolset_name"] if block.get(name)
                }
            elif is_server_call(block):
                self.running.add(block["id"])
            elif call_id := block.get("tool_use_id"):
                self.waiting.pop(call_id, None)
                self.running.discard(call_id)

    def last_role(self) -> str | None:
        return self.entries[-1].message["role"] if self.entries else None

    def error_results(self, arriving: Iterable[str] = ()) -> list[Message]:
        """One message, or none, that answers the waiting calls whose results are not arriving."""
        calls = [call_id for call_id in self.waiting if call_id not in arriving]
        errors = [
            tool_result(call_id, INTERRUPTED, is_error=True) | self.waiting[call_id] for call_id in calls
        ]
        return [user(errors)] if errors else []

    def to_send(self) -> list[Message]:
        """A deep copy. Most messages are just two strings, and need only the quick kind."""
        messages = list(map(dict.copy, self.messages))
        for position in self._with_blocks:
            messages[position]["content"] = plain(messages[position]["content"])
        messages += self.error_results()
        return messages


def total_tokens(entries: Iterable[Entry]) -> int:
    return sum(entry.tokens for entry in entries)
