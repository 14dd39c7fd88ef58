"""The manager's arithmetic: what a message costs, how much room there is, and when to prune."""

import hashlib
import json
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from contextkeeper.budgets import TOOL_PROMPT_TOKENS
from contextkeeper.errors import BudgetError, ContextOverflowError, SettingError, check_whole
from contextkeeper.manager.recall import MAX_RECALL_TOKENS
from contextkeeper.manager.window import Entry, Window
from contextkeeper.stitching import stitch
from contextkeeper.tokens import MESSAGE_TOKENS, TOOL_BLOCK_TOKENS
from contextlab.images import image_edge, image_tokens
from contextlab.messages import CALL_TYPES, Block, CountText, Message, block_text, blocks, nested_blocks
from contextlab.models import MODELS
from contextlab.pdfs import is_pdf, pdf_pages
from contextlab.pricing import prompt_tokens
from contextlab.rules import MAX_REQUEST_BYTES, is_server_result

REQUEST_TOKENS = 8  # the frame around a whole request
BUILT_IN_TOOL_TOKENS = 1_000  # a guess at the description that the API supplies for one of its own tools
PDF_PAGE_TOKENS = 4_500  # a dense page of text, and the picture of it that the API adds
MAX_SUMMARY_TOKENS = 2_000
MAX_REQUEST_MESSAGES = 100_000
MARGIN = 1.03  # on top of what the API reported, since the next message may be denser
SCALE_RANGE = (0.5, 4.0)
BACK_OFF = 0.7  # the most that a retry may be, of a request that was refused with no figures

_FRAGILE = ("image", "document", "search_result", "_tool_use", "_tool_result")  # see repairs.py
_ENCRYPTED = ("data", "signature", "encrypted_content", "encrypted_stdout")  # billed, though unreadable


class Limits(NamedTuple):
    """For the messages of one request, all in estimated tokens."""

    room: int  # never send more
    prune_above: int
    summary: int  # the most for the summary
    recall: int  # the most for recalled text


class Sent(NamedTuple):
    """The last request, which the API's next figures will be about."""

    messages: int = -1  # how many had been added
    tokens: int = 0
    scale: float = 1.0
    ran_tools: bool = False  # did the API run tools of its own for it?


@dataclass
class Meter:
    limit_tokens: int
    given_reply_tokens: int | None
    system: list[Block]
    tools: list[dict[str, Any]]
    given_count: CountText
    model: str | None
    threshold: float
    recall_tokens: int | None
    scale: float = 1.0  # real tokens for each estimated one, once the API has reported some
    retry_tokens: int | None = None  # a lower room, while a refused request is tried again
    pins: dict[int, int] = field(default_factory=dict)  # the tokens of each pinned message, by index
    sent: Sent = field(default_factory=Sent)

    def __post_init__(self) -> None:
        check_whole("limit_tokens", self.limit_tokens, 1)
        check_whole("reply_tokens", self.given_reply_tokens or 0, 0)
        check_whole("recall_tokens", self.recall_tokens or 0, 0)
        if not isinstance(share := self.threshold, int | float) or not 0 < share <= 1:
            raise SettingError(f"threshold is {share!r:.40}, but must be above 0 and at most 1, such as 0.8.")
        info = MODELS.get(self.model or "")  # a model that is not in the table gets safe figures
        if info and self.limit_tokens > info.window_tokens:
            raise BudgetError(
                f"limit_tokens is {self.limit_tokens:,}; {info.id} holds {info.window_tokens:,}."
            )
        self._known_model = info.id if info else None
        self._max_images = info.max_images if info else 600 if self.limit_tokens > 200_000 else 100
        self._thinks = info.thinks_by_default if info else True
        self.prompt = fingerprint([self.system, self.tools, self.model])
        self.binds_thinking = info.binds_thinking if info else True
        self.offers_recall = any(tool.get("name") == "recall" for tool in self.tools)
        self.system_tokens = REQUEST_TOKENS + sum(self.count(block["text"]) for block in self.system)
        self.tool_tokens = sum(self._tool_tokens(t) for t in self.tools if not t.get("defer_loading"))
        if self.tools:
            self.tool_tokens += info.tool_prompt_tokens if info else TOOL_PROMPT_TOKENS
        if self.limits().room <= MESSAGE_TOKENS:
            needed_tokens = self.system_tokens + self.tool_tokens + self.reply_tokens + MESSAGE_TOKENS
            raise BudgetError(
                f"system, tools, reply and an empty message need {needed_tokens:,} tokens "
                f"but limit_tokens is {self.limit_tokens:,}; raise the limit or trim them."
            )

    @property
    def reply_tokens(self) -> int:
        """Thinking is paid from the reply's tokens, so a model that thinks gets more by default."""
        usual = max(min(self.limit_tokens, 80_000) // (5 if self._thinks else 20), 500)
        return usual if self.given_reply_tokens is None else self.given_reply_tokens

    def count(self, text: str) -> int:
        return math.ceil(self.given_count(text))

    def message_tokens(self, message: Message) -> int:
        return MESSAGE_TOKENS + sum(map(self.block_tokens, blocks(message)))

    def block_tokens(self, block: Block) -> int:
        """Its words, and whatever else is in it at any depth."""
        if block["type"] == "text":
            return self.count(block["text"])
        words_tokens = self.count(block_text(block))
        other_tokens = sum(map(self._tokens_beyond_words, nested_blocks(block)))
        if block["type"] == "thinking":  # the signature holds the thinking, whether or not it is shown
            return max(words_tokens, other_tokens)
        return words_tokens + other_tokens

    def _tokens_beyond_words(self, block: Block) -> int:
        kind = block["type"]
        if kind == "image":
            return image_tokens(block, self._known_model)
        if is_pdf(block):
            return (pdf_pages(block) or 1) * PDF_PAGE_TOKENS
        if kind in CALL_TYPES or "tool_use_id" in block:
            return TOOL_BLOCK_TOKENS + (self.count(block["name"]) if "name" in block else 0)
        if kind == "tool_reference":  # it loads a deferred tool
            return sum(self._tool_tokens(t) for t in self.tools if t.get("name") == block["tool_name"])
        if encrypted := sum(len(str(block.get(name) or "")) for name in _ENCRYPTED):
            return encrypted // 4
        if "tool_references" in block:
            return sum(map(self._tokens_beyond_words, block["tool_references"]))
        return 0 if block_text(block) else self.count(json.dumps(block, ensure_ascii=False))  # never free

    def _tool_tokens(self, tool: dict[str, Any]) -> int:
        built_in = "type" in tool and "input_schema" not in tool
        return self.count(json.dumps(tool, ensure_ascii=False)) + BUILT_IN_TOOL_TOKENS * built_in

    def summary_tokens(self, summary: str) -> int:
        return sum(map(self.message_tokens, stitch(summary, [])))

    def error_tokens(self, window: Window) -> int:
        return sum(map(self.message_tokens, window.error_results()))

    def window_tokens(self, window: Window) -> int:
        return (
            window.summary_tokens + window.history_tokens + window.recall.tokens + self.error_tokens(window)
        )

    def entry(self, index: int, message: Message, shortened: bool = False) -> Entry:
        """Screenshots reach the API's caps on bytes and images long before they fill a large window."""
        inside = list(nested_blocks(message["content"]))
        edges = tuple(image_edge(block) for block in inside if block["type"] == "image")
        pictures = len(edges) + sum(pdf_pages(block) or 1 for block in inside if is_pdf(block))
        size_bytes = len(json.dumps(message["content"]))
        bulk = max(size_bytes / MAX_REQUEST_BYTES, pictures / self._max_images, 1 / MAX_REQUEST_MESSAGES)
        fragile = any(block.get("citations") or block["type"].endswith(_FRAGILE) for block in inside)
        marked = any(block.get("cache_control") for block in inside)
        return Entry(index, message, self.message_tokens(message), bulk, shortened, marked, fragile, edges)

    def changed(self, entry: Entry, message: Message, shortened: bool = False) -> Entry:
        """The entry with this message in it, counted again only if the message differs."""
        same = message == entry.message
        return entry if same else self.entry(entry.index, message, shortened or entry.shortened)

    @property
    def pinned_tokens(self) -> int:
        return sum(self.pins.values())

    def pin(self, entry: Entry) -> None:
        if (needed_tokens := self.pinned_tokens + entry.tokens) > self.limits().room:
            raise self.overflow("pinned messages", needed_tokens)
        self.pins[entry.index] = entry.tokens

    def overflow(self, what: str, needed_tokens: int) -> ContextOverflowError:
        room = self.limits().room
        unpin = f", unpin a message (pins take {self.pinned_tokens:,})" if self.pins else ""
        return ContextOverflowError(
            f"{what} need {needed_tokens:,} tokens, but limit_tokens={self.limit_tokens:,} leaves {room:,} "
            f"after system, tools and reply. Add a shorter message{unpin} or raise the limit."
        )

    def limits(self) -> Limits:
        """Shares are of the room that pins leave, or many pins would set off pruning on every turn."""
        fixed_tokens, pinned_tokens = self.system_tokens + self.tool_tokens, self.pinned_tokens

        def room_at(scale: float) -> int:
            tokens = int((self.limit_tokens - self.reply_tokens) / scale) - fixed_tokens
            return tokens if self.retry_tokens is None else min(tokens, self.retry_tokens)

        # An estimate that has proved high delays pruning, but is never trusted to raise the ceiling.
        room = room_at(max(self.scale, 1))
        high = min(room, pinned_tokens + int(self.threshold * (room_at(self.scale) - pinned_tokens)))
        free = max(room - pinned_tokens, 0)
        recall = min(free * 2 // 3, MAX_RECALL_TOKENS if self.recall_tokens is None else self.recall_tokens)
        if self.tools and self.recall_tokens is None:
            recall = min(free // 3, recall)  # it stays through a tool loop, whose results need room too
        return Limits(room, high, min(max(room, 0) // 9, MAX_SUMMARY_TOKENS), recall)

    # Learning from the API

    def note_sent(self, window: Window, messages: int) -> None:
        self.sent = Sent(messages, self.window_tokens(window), self.scale)

    def note_added(self, entry: Entry) -> None:
        self.retry_tokens = None
        if entry.index == self.sent.messages and any(map(is_server_result, blocks(entry.message))):
            # The usage of this reply must not be observed, or must be unlearned if it came first.
            self.scale, self.sent = self.sent.scale, self.sent._replace(ran_tools=True)

    def observe(self, usage: dict[str, Any]) -> None:
        """With server tools, `usage` adds up several passes, and says nothing about the prompt's size."""
        several = len(usage.get("iterations") or []) > 1 or any((usage.get("server_tool_use") or {}).values())
        if (
            self.sent.tokens
            and not (several or self.sent.ran_tools)
            and (real_tokens := prompt_tokens(usage))
        ):
            self._correct(real_tokens)

    def back_off(self, real_tokens: int | None, window_tokens: int | None) -> None:
        """Figures in a refusal are kept for good. A refusal with none says nothing about later turns."""
        self.limit_tokens = min(self.limit_tokens, window_tokens or self.limit_tokens)
        if real_tokens:
            self._correct(real_tokens)
        if self.limits().room >= self.sent.tokens:
            self.retry_tokens = int(BACK_OFF * self.sent.tokens)

    def _correct(self, real_tokens: int) -> None:
        """Take in the true size of a request. Believe bad news at once, and good news by halves."""
        seen = MARGIN * real_tokens / (self.system_tokens + self.tool_tokens + self.sent.tokens)
        self.scale = min(max(seen, (seen + self.scale) / 2, SCALE_RANGE[0]), SCALE_RANGE[1])


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode("ascii")).hexdigest()
