"""The offline API with the simulated agent as its model. It keeps each request, refused or not."""

import functools
from dataclasses import dataclass
from typing import Any

from contextlab.agents.rules import decide
from contextlab.agents.tools import call_text
from contextlab.api.counting import closing_tokens, part_sizes
from contextlab.api.refusals import Refusal
from contextlab.api.request import lay_out
from contextlab.api.service import Answer, Service
from contextlab.messages import Block
from contextlab.models import model_info

PARTS = ("tool definitions", "task and notes", "the agent's replies", "tool results")


@dataclass
class RecordedRequest:
    body: dict[str, Any]
    reply: list[Block]
    by_subagent: bool
    fault: str = ""  # why the request was refused, or its reply is not whole

    @functools.cached_property
    def parts(self) -> dict[str, int]:
        """The request's tokens, by what they were spent on."""
        request = lay_out(self.body, model_info(self.body["model"]))
        sizes = [0, closing_tokens(request), 0, 0]
        for part, size in zip(request.parts, part_sizes(request), strict=True):
            place = 3 if part.kind == "tool_result" else {"tools": 0, "assistant": 2}.get(part.role, 1)
            sizes[place] += size
        return dict(zip(PARTS, sizes, strict=True))

    @property
    def tokens(self) -> int:
        return sum(self.parts.values())

    @property
    def words(self) -> str:
        return "".join(block.get("text", "") for block in self.reply)

    @property
    def calls(self) -> list[str]:
        return [call_text(block["name"], block["input"]) for block in self.reply if "input" in block]


class AgentService(Service):
    def __init__(self, limit_tokens: int | None, max_requests: int) -> None:
        super().__init__(limit_tokens, draft=lambda sent, key: decide(sent.body, key))
        self.requests: list[RecordedRequest] = []
        self.depth = 0  # of loops within loops
        self._max_requests = max_requests

    def create(self, body: Any, betas: frozenset[str]) -> Answer:
        try:
            if len(self.requests) + 1 >= self._max_requests:
                raise Refusal(f"stopped at request {self._max_requests}, the most that this run allows")
            answer = super().create(body, betas)
        except Refusal as refusal:
            self.requests.append(RecordedRequest(body, [], self.depth > 1, str(refusal)))
            raise
        whole = answer.message["stop_reason"] in ("end_turn", "tool_use")
        fault = "" if whole else "the reply was cut off, because there was no room left for it"
        self.requests.append(RecordedRequest(body, answer.message["content"], self.depth > 1, fault))
        return answer
