"""Could the model read these words? If not, where were they said, and when did they go?"""

import re
from functools import cache

from contextlab.pictures import Picture, note
from contextlab.pictures.base import GREEN, ORANGE, RED
from contextlab.simulation import Replay, Request
from contextlab.simulation.pieces import KINDS, SHORTENED, WHOLE, SentMessage, readable, spoken


class Search:
    """For a phrase, in any letter case and with any spaces or line breaks between its words."""

    def __init__(self, words: str) -> None:
        self.words = " ".join(words.split())
        self.pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
        self._kinds_in = cache(self._find_kinds)

    def _find_kinds(self, sent: SentMessage) -> frozenset[str]:
        return frozenset(piece.kind for piece in sent.pieces if self.pattern.search(piece.text))

    def holders(self, request: Request) -> list[str]:
        """The parts of the request that hold the words, the conversation's own messages first."""
        found = frozenset().union(*map(self._kinds_in, request.sent))
        return [kind for kind in dict.fromkeys((WHOLE, SHORTENED, *KINDS)) if kind in found]

    def first_holder(self, request: Request) -> str:
        return next(iter(self.holders(request)), "")

    def verdict(self, replay: Replay, number: int) -> Picture:
        request, quoted = replay.requests[number - 1], f"“{self.words}”"
        holders = ["system prompt"] * bool(self.pattern.search(replay.conversation.system))
        if holders := holders + self.holders(request):
            return note(f"✓ {quoted} is in this request. Found in: {'; '.join(holders)}.", GREEN)
        index = self._last_said(replay, request.index)
        if index is None:
            return note(f"{quoted} is not in this request, and nobody has said it yet.", ORANGE)
        turn = next(one.turn for one in replay.requests if one.index >= index)
        fate = "".join(f", which is now {fate}" for fate in request.fates[index : index + 1])
        earlier = (at for at in range(number - 1, 0, -1) if self.holders(replay.requests[at - 1]))
        last = next(earlier, None)
        seen = f"The last request that held it was number {last:,}." if last else "No request has held it."
        said = f"It was last said in message {index + 1:,} (turn {turn:,}){fate}."
        return note(f"✗ {quoted} is not in this request. {said} {seen}", RED)

    def _last_said(self, replay: Replay, newest: int) -> int | None:
        for index in range(newest, -1, -1):
            said = spoken(replay.conversation.messages[index])
            if any(self.pattern.search(readable(block)) for block in said):
                return index
        return None
