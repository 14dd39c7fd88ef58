"""A chat and tool loop on a manager: it runs the tools, learns from usage and retries an overflow."""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from contextkeeper.claude import is_async
from contextkeeper.errors import (
    BudgetError,
    ContextOverflowError,
    MessageError,
    SettingError,
    ToolLoopError,
    check_functions,
    check_whole,
)
from contextkeeper.manager import ContextManager
from contextkeeper.manager.intake import clean
from contextkeeper.pruning import shorten
from contextlab.messages import Block, plain, tool_result, user
from contextlab.pricing import prompt_tokens
from contextlab.rules import MAX_REQUEST_BYTES

if TYPE_CHECKING:
    from anthropic import APIStatusError
    from anthropic.types import Message as Reply

OnText = Callable[[str], object]

MAX_RETRIES = 3
MAX_UNSTREAMED_TOKENS = 20_000  # the SDK insists on streaming a reply that may be much longer
_TOO_LONG = re.compile(
    r"(?:prompt|input) is too long(?:: (\d+) tokens > (\d+))?|exceeds? [\w ]*context", re.I
)
_RESULT_BLOCKS = ("text", "image", "document", "search_result", "tool_reference", "browser_state")


class _Loop:
    """The decisions of a turn. `Chat` and `AsyncChat` add the waiting."""

    _needs_async_client: bool

    def __init__(
        self,
        client: Any,
        manager: ContextManager,
        functions: Mapping[str, Any] | Iterable[Any] | None = None,
        *,
        max_steps: int = 50,
        **options: Any,
    ) -> None:
        """`functions` gives the code behind each tool: by name, or as a list of the SDK's `@beta_tool`s.

        Options go to `manager.request`.
        """
        if is_async(client) != self._needs_async_client:
            raise SettingError("Chat takes an Anthropic client, and AsyncChat an AsyncAnthropic; swap one.")
        check_whole("max_steps", max_steps, 1)
        tools: dict[str, Any] = (
            dict(functions) if isinstance(functions, Mapping) else _by_name(functions or ())
        )
        self._functions: dict[str, Any] = {name: getattr(tool, "call", tool) for name, tool in tools.items()}
        self._takes_a_dict = {name for name, tool in tools.items() if hasattr(tool, "call")}
        check_functions(**self._functions)
        if manager.offer_recall():
            self._functions["recall"] = lambda query: manager.recall(str(query))
        self.client, self.manager, self._max_steps, self._options = client, manager, max_steps, options
        self._container: Any = None  # where the API has run code for this conversation

    @property
    def _messages_api(self) -> Any:
        return self.client.beta.messages if "betas" in self._options else self.client.messages

    def _request(self) -> dict[str, Any]:
        alive = self._container and self._container.expires_at > datetime.now(UTC)
        return self.manager.request(**({"container": self._container.id} if alive else {}) | self._options)

    def _shrink(self, error: "APIStatusError", attempt: int) -> None:
        """Prepare a smaller request if this one was refused for its size. Raise any other error."""
        too_long = _TOO_LONG.search(error.message) if error.status_code == 400 else None
        if not too_long and error.status_code != 413:
            raise error
        self.manager.refused(*map(int, filter(None, too_long.groups() if too_long else ())))
        with suppress(ContextOverflowError):
            if attempt < MAX_RETRIES and self.manager.status():
                return
        raise ContextOverflowError(
            f"the API found the request too long, and smaller retries ({attempt}) did not help; "
            f"send a shorter message or lower limit_tokens. It said: {error.message}"
        ) from error

    def _take(self, reply: "Reply") -> list[Any] | None:
        """Record the reply. Returns the calls to run before asking again, or None if the turn is over."""
        self.manager.observe(reply.usage)
        if reply.stop_reason == "max_tokens" and all("thinking" in block.type for block in reply.content):
            raise BudgetError(
                f"the model used all of reply_tokens ({reply.usage.output_tokens:,}) for thinking, and gave "
                "no answer; raise reply_tokens. The message is still in the manager."
            )
        if reply.stop_reason == "model_context_window_exceeded":  # the window is smaller than the limit
            real_tokens = prompt_tokens(reply.usage)
            self.manager.refused(real_tokens, real_tokens + reply.usage.output_tokens)
        self.manager.add(reply)
        self._container = reply.container or self._container
        calls = [block for block in reply.content if block.type == "tool_use"]
        if reply.stop_reason == "tool_use" and calls:  # after "max_tokens" a call may be half written
            return calls
        return [] if reply.stop_reason == "pause_turn" else None

    def _use(self, call: Any) -> Any:
        if call.name not in self._functions:
            raise LookupError(f"There is no tool named {call.name}.")
        function, arguments = self._functions[call.name], plain(call.input)
        return function(arguments) if call.name in self._takes_a_dict else function(**arguments)

    def _add_results(self, results: Iterable[Block]) -> None:
        if content := list(results):
            self.manager.add(user(content))

    def _out_of_steps(self) -> ToolLoopError:
        return ToolLoopError(
            f"the model was still at work after max_steps={self._max_steps}. "
            "Nothing is lost: send() with no content carries on."
        )


class Chat(_Loop):
    """`Chat(client, manager, {"name": function}).send("Hello")` runs one turn, tool calls included."""

    _needs_async_client = False

    def send(
        self, content: str | list[Block] | None = None, *, on_text: OnText | None = None, pin: bool = False
    ) -> "Reply":
        """Add the person's message and return the final reply. `on_text` is given the text as it streams.

        After an error the message is still in the manager: call again with no content to retry.
        """
        if any(map(inspect.iscoroutinefunction, [on_text, *self._functions.values()])):
            raise SettingError("Chat cannot wait for an async function; use AsyncChat.")
        if content is not None:
            self.manager.add(user(content), pin=pin)
        for _ in range(self._max_steps):
            reply: Reply = self._ask(on_text)
            if (calls := self._take(reply)) is None:
                return reply
            results = []
            try:
                for call in calls:
                    results.append(self._run(call, len(calls)))
            finally:  # after an interruption, the model must still learn what has been done
                self._add_results(results)
        raise self._out_of_steps()

    def _ask(self, on_text: OnText | None, attempt: int = 0) -> Any:
        from anthropic import APIStatusError

        request = self._request()
        try:
            if on_text is None and request["max_tokens"] <= MAX_UNSTREAMED_TOKENS:
                return self._messages_api.create(**request)
            with self._messages_api.stream(**request) as stream:
                for text in stream.text_stream:
                    if on_text:
                        on_text(text)
                return stream.get_final_message()
        except APIStatusError as error:
            self._shrink(error, attempt)
        return self._ask(on_text, attempt + 1)

    def _run(self, call: Any, siblings: int) -> Block:
        try:
            output = self._use(call)
        except Exception as error:  # the model can often recover, if it is told
            return _failure(call, error, siblings)
        return _success(call, output, siblings)


class AsyncChat(_Loop):
    """`Chat` for `AsyncAnthropic`. Parallel calls run together: async tools as tasks, others in threads."""

    _needs_async_client = True

    async def send(
        self, content: str | list[Block] | None = None, *, on_text: OnText | None = None, pin: bool = False
    ) -> "Reply":
        """As `Chat.send`. A conversation has one turn at a time: await each before sending the next."""
        if content is not None:
            self.manager.add(user(content), pin=pin)
        for _ in range(self._max_steps):
            reply: Reply = await self._ask(on_text)
            if (calls := self._take(reply)) is None:
                return reply
            if calls:
                await self._run_together(calls)
        raise self._out_of_steps()

    async def _ask(self, on_text: OnText | None, attempt: int = 0) -> Any:
        from anthropic import APIStatusError

        await self.manager.acontext()
        request = self._request()
        try:
            if on_text is None and request["max_tokens"] <= MAX_UNSTREAMED_TOKENS:
                return await self._messages_api.create(**request)
            async with self._messages_api.stream(**request) as stream:
                async for text in stream.text_stream:
                    if on_text:
                        await _awaited(on_text(text))
                return await stream.get_final_message()
        except APIStatusError as error:
            self._shrink(error, attempt)
        return await self._ask(on_text, attempt + 1)

    async def _run_together(self, calls: list[Any]) -> None:
        import asyncio

        tasks = [asyncio.create_task(self._run(call, len(calls))) for call in calls]
        try:
            await asyncio.wait(tasks)
        except asyncio.CancelledError:
            for call, task in zip(calls, tasks, strict=True):
                if inspect.iscoroutinefunction(self._functions.get(call.name)):
                    task.cancel()
            await asyncio.wait(tasks)  # a thread cannot be stopped, so what it does must be recorded
            raise
        finally:
            self._add_results(task.result() for task in tasks if task.done() and not task.cancelled())

    async def _run(self, call: Any, siblings: int) -> Block:
        import asyncio

        try:
            is_async_tool = inspect.iscoroutinefunction(self._functions.get(call.name))
            output = self._use(call) if is_async_tool else await asyncio.to_thread(self._use, call)
            output = await _awaited(output)
        except Exception as error:
            return _failure(call, error, siblings)
        return _success(call, output, siblings)


def _by_name(tools: Iterable[Any]) -> dict[str, Any]:
    return {getattr(tool, "name", None) or tool.__name__: tool for tool in tools}


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def _failure(call: Any, error: Exception, siblings: int) -> Block:
    return tool_result(call.id, _sendable(f"{type(error).__name__}: {error}", siblings), is_error=True)


def _success(call: Any, output: Any, siblings: int) -> Block:
    """The tool has done its work, so this never fails: told of an error, the model would do it again."""
    items = output if isinstance(output, list) else []
    if items and all(isinstance(item, dict) and item.get("type") in _RESULT_BLOCKS for item in items):
        with suppress(MessageError):  # data that only looks like content blocks
            result: Block = clean(user([tool_result(call.id, items)]))["content"][0]
            return result
    for write in (_as_json, repr):
        with suppress(Exception):
            return tool_result(
                call.id, _sendable(output if isinstance(output, str) else write(output), siblings)
            )
    return tool_result(call.id, f"Done. The tool returned a {type(output).__name__}.")


def _as_json(output: Any) -> str:
    return json.dumps(plain(output), ensure_ascii=False, default=str)


def _sendable(text: str, siblings: int) -> str:
    """UTF-8 cannot hold every Python string, such as some file names, and a message has a largest size."""
    text = text.encode("utf-8", "backslashreplace").decode("utf-8")
    return shorten(text, MAX_REQUEST_BYTES // (7 * siblings), len)  # in JSON, a character takes up to 6 bytes
