"""Bringing pruned turns back: as many as the turn needs, word for word, each with its origin."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace

from contextkeeper.manager.archive import RECALL_OPEN, Archive, Passage
from contextkeeper.manager.ranking import DIRECT_HITS, Need, Search
from contextlab.messages import CountText, Message, blocks, starts_exchange, text_block

RECALL_CLOSE = "\n</recalled_quotes>"
NOTHING_FOUND = "Nothing that was pruned or shortened matches. Try other words, such as an exact name."
RECALL_TOOL = {
    "name": "recall",
    "description": (
        "Search the earlier messages and tool results of this conversation that were summarised or "
        "shortened. Returns exact quotations. Use it before you repeat a call."
    ),
    "input_schema": {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "Words that the text probably contains."}},
        "required": ["query"],
    },
}
MAX_TURN_MESSAGES = 3
MAX_RECALL_TOKENS = 4_000  # by default, for a turn that is wholly a request
_RECALL_TAG = re.compile(r"<(?=[\s/]*recalled_quotes)", re.IGNORECASE)
_MISSES_BEFORE_STOPPING = 10


@dataclass(frozen=True)
class Recall:
    text: str = ""
    tokens: int = 0
    sources: tuple[int, ...] = ()  # the indexes of the messages quoted
    question: int | None = None  # the index of the last message that the archive was searched for

    def attach(self, question: Message) -> Message:
        """The question with the quotations before it, so that what the person asked is read last."""
        return {**question, "content": [text_block(self.text), *blocks(question)]}


NO_RECALL = Recall()


def for_turn(archive: Archive, last: int, shown: Set[int], most_tokens: int, count: CountText) -> Recall:
    """Recall for the person's turn that ends with message `last`. It is paid in full, never cached."""
    first = last
    while first - 1 in shown and starts_exchange(archive.messages[first - 1]):
        first -= 1
    turn = archive.messages[first : last + 1][-MAX_TURN_MESSAGES:]
    said = ["\n".join(b["text"] for b in blocks(m) if b["type"] == "text") for m in reversed(turn)]
    with archive.lock:
        search = Search(archive, shown, before=first)
        needs = [search.need(text) for text in said]
        sure_hits = [hit for need in needs for hit in need.sure_hits]
        greatest = max(needs, key=lambda need: need.share)
        return _quote(search, replace(greatest, sure_hits=sure_hits), most_tokens, count)


def for_query(archive: Archive, query: str, shown: Set[int], most_tokens: int, count: CountText) -> str:
    with archive.lock:
        search = Search(archive, shown, before=len(archive.messages))
        return _quote(search, Need(query, 1, []), most_tokens, count).text or NOTHING_FOUND


def _quote(search: Search, need: Need, most_tokens: int, count: CountText) -> Recall:
    """Quote the sure hits within most_tokens, and others as needed, in the order they were said."""
    budget_tokens = min(int(need.share * max(most_tokens, MAX_RECALL_TOKENS)), most_tokens)
    chosen: dict[tuple[str, str], Passage] = {}
    tried: set[int] = set()
    used_tokens, misses = count(RECALL_OPEN + RECALL_CLOSE), 0

    def unquoted(group: list[Passage]) -> tuple[dict[tuple[str, str], Passage], int]:
        new = {(p.origin, p.text): p for p in group if (p.origin, p.text) not in chosen}
        return new, sum(count(_line(origin, text) + "\n") for origin, text in new)

    for positions, tokens_allowed in (
        (need.sure_hits, most_tokens),
        (search.ranked(need.query), budget_tokens),
    ):
        for position in positions if used_tokens < tokens_allowed else ():
            if position in tried:
                continue
            tried.add(position)
            # A statement comes with its corrections or not at all. It is chosen after them, so that the
            # trimming below, which removes the last chosen first, never leaves it without them.
            group = search.with_corrections(position, thorough=len(tried) <= DIRECT_HITS // 2)[::-1]
            new, tokens = unquoted(group)
            if used_tokens + tokens > tokens_allowed and len(tried) <= DIRECT_HITS:
                new, tokens = unquoted([*group[:-1], search.narrowed(group[-1])])
            if used_tokens + tokens <= tokens_allowed:
                chosen |= new
                used_tokens += tokens
            elif (misses := misses + 1) >= _MISSES_BEFORE_STOPPING:
                break
    while chosen:  # a counter need not be additive, so measure the whole
        passages = sorted(chosen.values(), key=lambda passage: passage.position)
        text = _format(passages)
        if (tokens := count(text)) <= most_tokens:
            return Recall(text, tokens, tuple(dict.fromkeys(passage.index for passage in passages)))
        chosen.popitem()
    return NO_RECALL


def _format(passages: list[Passage]) -> str:
    quotes: list[tuple[str, str]] = []
    following = None  # where the rest of the last passage's text would begin
    for passage in passages:
        if (passage.position, passage.start) == following:
            quotes[-1] = (passage.origin, quotes[-1][1] + passage.text)
        else:
            quotes.append((passage.origin, passage.text))
        following = (passage.position + 1, passage.start + len(passage.text))
    return RECALL_OPEN + "\n".join(_line(origin, text) for origin, text in quotes) + RECALL_CLOSE


def _line(origin: str, text: str) -> str:
    """Only an origin stands at the margin. Further lines are indented, so none can pose as a new speaker."""
    return f"{origin}: " + "\n  ".join(_RECALL_TAG.sub("&lt;", text).splitlines())
