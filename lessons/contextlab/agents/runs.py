"""Give the simulated agent a job, behind the real SDK client, and record every request that it gets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from contextlab.agents.tools import Tool, tool_definition
from contextlab.api.clients import client_of
from contextlab.errors import ContextLabError
from contextlab.messages import Block, Message, assistant, plain, reply_text, tool_result, user
from contextlab.models import MAIN_MODEL
from contextlab.pictures.agents import run_picture
from contextlab.pictures.base import Picture, Pictured

if TYPE_CHECKING:
    from contextlab.agents.recording import RecordedRequest

REPLY_TOKENS = 400
MAX_REQUESTS = 80  # in one run, so that an agent that goes in a circle is stopped


@dataclass(frozen=True)
class Job:
    task: str
    facts: tuple[str, ...]  # what a right report holds, one a line
    tools: list[Tool]
    files: Mapping[str, str]


class AgentRun(Pictured):
    """One try at a job. A harness is given this, and uses `task`, `tools`, `files`, and `api` or `loop`."""

    def __init__(self, job: Job, limit_tokens: int | None = None, max_requests: int = MAX_REQUESTS) -> None:
        from contextlab.agents.recording import AgentService

        self.job, self.limit_tokens = job, limit_tokens
        self.task, self.tools, self.files = job.task, list(job.tools), job.files
        self._service = AgentService(limit_tokens, max_requests)
        self.api = client_of(self._service)

    def loop(
        self,
        task: str,
        tools: Sequence[Tool],
        *,
        context: Callable[[list[Message]], list[Message]] = list,
        shrink: Callable[[str], str] = str,
    ) -> str:
        """Run a tool loop in a new, empty window, and return the agent's last words.

        Each request sends `context(the whole history)`. Each tool result passes through `shrink` once, on
        its way into the history. `tools` is read again for each request, so a tool may add to that list.
        """
        history, described = [user(task)], dict[Tool, Block]()
        self._service.depth += 1
        try:
            while True:
                described |= {tool: tool_definition(tool) for tool in tools if tool not in described}
                offered = {tool.__name__: tool for tool in tools}
                request: dict[str, Any] = {
                    "tools": [described[tool] for tool in offered.values()],
                    "messages": context(list(history)),
                    "cache_control": {"type": "ephemeral"},
                }
                reply = self.api.messages.create(model=MAIN_MODEL, max_tokens=REPLY_TOKENS, **request)
                if reply.stop_reason != "tool_use":
                    return reply_text(reply)
                content = plain(reply.content)
                calls = [block for block in content if block["type"] == "tool_use"]
                results = [_answer(call, offered[call["name"]], shrink) for call in calls]
                history += [assistant(content), user(results)]
        finally:
            self._service.depth -= 1

    @property
    def requests(self) -> "list[RecordedRequest]":
        return self._service.requests

    @property
    def tokens(self) -> int:
        """Input and output, over all answered requests."""
        return sum(call.prompt_tokens + call.output_tokens for call in self._service.ledger.calls)

    @property
    def dollars(self) -> float:
        return self._service.ledger.dollars

    @property
    def largest_request(self) -> int:
        return max((request.tokens for request in self.requests), default=0)

    @property
    def report(self) -> str:
        """The agent's last reply, provided that it is whole and calls no tool."""
        return "".join(
            request.words for request in self.requests[-1:] if not request.calls and not request.fault
        )

    @property
    def facts_right(self) -> int:
        return len(set(self.job.facts) & set(self.report.splitlines()))

    @property
    def done(self) -> bool:
        return self.facts_right == len(self.job.facts)

    @property
    def outcome(self) -> str:
        if self.done:
            return "done"
        if not self.report:
            return (self.requests and self.requests[-1].fault) or "the loop ended before the agent reported"
        lines = self.report.splitlines()
        wrong = [line for line in lines[1:] if line not in self.job.facts] or lines
        return f'the agent said "{wrong[0]}"'

    def picture(self) -> Picture:
        return run_picture(self)


Harness = Callable[[AgentRun], object]


def watch(
    harness: Harness, job: Job, limit_tokens: int | None = None, *, max_requests: int = MAX_REQUESTS
) -> AgentRun:
    """Let `harness` try the job with the simulated agent. If the API refuses, the run ends quietly."""
    from anthropic import BadRequestError

    run = AgentRun(job, limit_tokens, max_requests)
    try:
        harness(run)
    except BadRequestError:
        if not run.requests or not run.requests[-1].fault:
            raise
    return run


def _answer(call: Block, tool: Tool, shrink: Callable[[str], str]) -> Block:
    try:
        output = tool(**call["input"])
    except (OSError, ValueError, LookupError) as error:  # any other is a bug, which its author should see
        return tool_result(call["id"], str(error), is_error=True)
    if not isinstance(output, str):
        raise ContextLabError(
            f"the tool {call['name']} returned {type(output).__name__}; it must return text"
        )
    return tool_result(call["id"], shrink(output))
