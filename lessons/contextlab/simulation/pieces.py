"""Take a request apart: which blocks were said in the conversation, and which did the manager write?"""

from dataclasses import dataclass

from contextlab.api.counting import block_tokens
from contextlab.messages import CALL_TYPES, Block, Message, block_text, blocks, plain
from contextlab.models import MAIN_MODEL

SUMMARY, RECALLED, WHOLE, SHORTENED = "summary and notes", "recalled text", "messages", "shortened messages"
KINDS = (SUMMARY, WHOLE, SHORTENED, RECALLED)
RECALLED_OPENING = "<recalled_quotes>"  # how ContextManager marks what it brings back
OPENING_CHARACTERS = 40  # a text that begins like one in the conversation is that text, shortened


@dataclass(frozen=True)
class Piece:
    """One block of a request."""

    kind: str  # one of KINDS
    speaker: str
    text: str
    tokens: int
    mark: int  # of the block in the conversation that it comes from


@dataclass(frozen=True, eq=False)
class SentMessage:
    """It is taken apart once, however many requests hold it."""

    message: Message
    pieces: tuple[Piece, ...]
    tokens: tuple[int, ...]  # for each of KINDS


class Origins:
    """What has been said so far, in a form that recognises it when a manager sends it."""

    def __init__(self) -> None:
        self.marks: list[list[int]] = []  # for each message, of each of its blocks
        self._known: set[int] = set()
        self._by_opening: dict[str, int] = {}
        self._sent: dict[int, SentMessage] = {}

    def add(self, message: Message) -> None:
        self.marks.append([_mark(block) for block in blocks(message)])
        self._known.update(self.marks[-1])
        self._by_opening.update(zip(map(_opening, blocks(message)), self.marks[-1], strict=True))

    def take_apart(self, message: Message) -> SentMessage:
        key = hash(repr(message))
        if key not in self._sent:
            message = plain(message)
            pieces = tuple(self._piece(block, message["role"]) for block in blocks(message))
            tokens = tuple(sum(piece.tokens for piece in pieces if piece.kind == kind) for kind in KINDS)
            self._sent[key] = SentMessage(message, pieces, tokens)
        return self._sent[key]

    def _piece(self, block: Block, role: str) -> Piece:
        text, mark = readable(block), _mark(block)
        if mark in self._known:
            kind = WHOLE
        elif text.startswith(RECALLED_OPENING):
            kind = RECALLED
        elif (opening := _opening(block)) in self._by_opening:
            kind, mark = SHORTENED, self._by_opening[opening]
        else:
            kind = SUMMARY if block["type"] == "text" else SHORTENED
        return Piece(kind, speaker(block, role), text, block_tokens(block, MAIN_MODEL), mark)


def spoken(message: Message) -> list[Block]:
    """Without thinking, which was signed for the requests of its own day, so no replay can send it."""
    return [block for block in blocks(message) if not block["type"].endswith("thinking")]


def readable(block: Block) -> str:
    text = block_text(block)
    return f"{block['name']} {text}" if block["type"] in CALL_TYPES else text or f"[{block['type']}]"


def speaker(block: Block, role: str) -> str:
    return "tool call" if block["type"] in CALL_TYPES else "tool result" if "tool_use_id" in block else role


def _mark(block: Block) -> int:
    """What tells a block from others: its call's id and its words, or all of a block that has none."""
    return hash((block.get("id"), block.get("tool_use_id"), block_text(block) or str(block.get("source"))))


def _opening(block: Block) -> str:
    """What a block keeps when it is shortened."""
    call_id = block.get("id") or block.get("tool_use_id")
    return f"{block['type']} {call_id or block_text(block)[:OPENING_CHARACTERS]}"
