"""The finished ContextManager. It holds the state; `planner.py` decides what each request keeps."""

import inspect
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from contextkeeper.caching import has_thinking
from contextkeeper.errors import ContextOverflowError, MessageError, SettingError, check_functions
from contextkeeper.manager import breakpoints, forgetting, intake, session_file, thinking
from contextkeeper.manager.archive import Archive
from contextkeeper.manager.choosing import Policy, Strategy
from contextkeeper.manager.meter import Meter
from contextkeeper.manager.planner import Planner, in_full
from contextkeeper.manager.recall import RECALL_TOOL, for_query
from contextkeeper.manager.status import Fate, Status, as_html, describe, fates
from contextkeeper.manager.window import Window
from contextkeeper.pruning import Score, importance
from contextkeeper.search import Embed
from contextkeeper.tokens import estimate_text
from contextlab.messages import Block, CountText, Message, Summarize, plain
from contextlab.models import MAIN_MODEL


class ContextManager:
    """Keeps a conversation of any length inside a token limit, valid for the API, and able to recall.

    limit_tokens      the most that system, tools, messages and reply may take together
    system, tools     what you send with the messages; they are counted here
    reply_tokens      the room kept for the reply, thinking included; by default it suits the limit
    summarize         (messages) -> str, or async; by default sentences are picked offline
    count             (text) -> tokens; by default an estimate on the safe side
    model             for the cost of images and tools, and for `request`
    threshold         the share of the room for messages at which pruning starts
    strategy          "summary", "drop_oldest", "sliding_window" (window_exchanges) or "selective" (score)
    recall_tokens     the most recalled text in one request; 0 turns recall off
    embed             (texts) -> vectors, to search by meaning as well as by keyword
    """

    def __init__(
        self,
        limit_tokens: int,
        system: str | Sequence[Block] | None = "",
        tools: Sequence[Any] | None = None,
        reply_tokens: int | None = None,
        summarize: Callable[[list[Message]], str | Awaitable[str]] | None = None,
        count: CountText | None = None,
        model: str | None = None,
        *,
        threshold: float = 0.8,
        strategy: Strategy = "summary",
        window_exchanges: int = 10,
        score: Score | None = None,
        recall_tokens: int | None = None,
        embed: Embed | None = None,
    ) -> None:
        check_functions(summarize=summarize, count=count, score=score, embed=embed)
        prompt, count = (intake.clean_system(system), intake.clean_tools(tools)), count or estimate_text
        policy = Policy(strategy, window_exchanges, score or importance)
        meter = Meter(limit_tokens, reply_tokens, *prompt, count, model, threshold, recall_tokens)
        self._planner, self._window = Planner(meter, policy, Archive(embed)), Window(prompt=meter.prompt)
        self.model, self._summarize = model, summarize
        self._files, self._tally = session_file.session_files(), Counter[str]()

    @property
    def _meter(self) -> Meter:
        return self._planner.meter

    @property
    def _messages(self) -> list[Message]:
        return self._planner.archive.messages

    # From `add` to `context`

    def add(self, message: Any, pin: bool = False) -> None:
        """Append a dict, whose blocks may be SDK objects, or an SDK reply. A pinned message always stays.

        A message that raises MessageError, or a pin that raises ContextOverflowError, is not added.
        Nor is a reply that the API says to discard, such as a refusal.
        """
        if intake.is_discarded(message):
            return
        window, meter, archive = self._window, self._meter, self._planner.archive
        entry = meter.entry(len(self._messages), intake.paired(intake.clean(message), window, archive))
        if has_thinking(entry.message) and (usage := getattr(message, "usage", None)):
            # The reply may show only a summary of its thinking. The bill shows it all.
            entry = replace(entry, tokens=max(entry.tokens, usage.output_tokens))
        follows_a_request = meter.sent.messages == entry.index  # which gave waiting calls error results
        entries = self._planner.entries_for(window, entry, errors_sent=follows_a_request)
        if pin and entries:
            meter.pin(entry)  # the last thing that can fail
        archive.add(entry.message)
        for each in entries:
            window.append(each)
        meter.note_added(entry)
        window.settled = False

    def context(self) -> list[Message]:
        """The messages to send now, as plain dicts. They stay the same until something is added."""
        if self._needs_revision():
            self._adopt(*self._revise(self._window, self._summarizer(_cannot_wait)))
        self._meter.note_sent(self._window, len(self._messages))
        messages = self._window.assemble(self._window.history.deep_copy())
        if self._window.has_breakpoints:
            breakpoints.keep_newest(messages, self._meter.tools + self._meter.system)
        return messages

    async def acontext(self) -> list[Message]:
        """`context` for async code: searching and summarising do not hold up the event loop."""
        import asyncio

        loop = asyncio.get_running_loop()

        def wait(summary: Awaitable[str]) -> str:
            return asyncio.run_coroutine_threadsafe(asyncio.wait_for(summary, None), loop).result()

        while self._needs_revision():
            state = self._window, len(self._messages)  # other tasks may change it while this one waits
            try:
                revised = await asyncio.to_thread(self._revise, replace(self._window), self._summarizer(wait))
                if state == (self._window, len(self._messages)):
                    self._adopt(*revised)
            except Exception:
                if state == (self._window, len(self._messages)):
                    raise
        return self.context()

    def _needs_revision(self) -> bool:
        if not self._window.settled:
            self._window = self._planner.settle_if_ready(self._window)
        return not self._window.settled

    def _summarizer(self, wait: Callable[[Awaitable[str]], str]) -> Summarize | None:
        if (given := self._summarize) is None:
            return None
        return lambda messages: wait(summary) if inspect.isawaitable(summary := given(messages)) else summary

    def _revise(self, window: Window, summarize: Summarize | None) -> tuple[Window, Counter[str]]:
        try:
            return self._planner.revise(window, summarize)
        except ContextOverflowError:
            self._window.overflowed_at, self._meter.retry_tokens = len(self._messages), None
            raise

    def _adopt(self, window: Window, tally: Counter[str]) -> None:
        window.settled, window.needs_repair = True, False
        self._window = window
        self._tally += tally

    # Talking to the API

    def request(self, *, cache: bool = True, **options: Any) -> dict[str, Any]:
        """The arguments of `client.messages.create`, with cache breakpoints. Options are passed on."""
        intake.check_options(options, self._meter.reply_tokens)
        request = {"model": self.model or MAIN_MODEL, "max_tokens": self._meter.reply_tokens}
        fixed = {"system": self._meter.system, "tools": self._meter.tools}
        request |= {name: plain(part) for name, part in fixed.items() if part}
        request |= options | {"messages": self.context()}
        if cache:
            breakpoints.place(request, self._window)
        if self._window.has_breakpoints or "cache_control" in options:
            breakpoints.order_lifetimes(request)
        thinking.send_back(request, self._window, self._meter, self._messages)
        return request

    def observe(self, usage: Any) -> None:
        """Correct the estimate from the `usage` that the API reported for the last `context()`."""
        self._meter.observe(plain(usage) or {})

    def refused(self, real_tokens: int | None = None, window_tokens: int | None = None) -> None:
        """The API found the last `context()` too long, perhaps with these figures. Shrink the next."""
        self._meter.back_off(real_tokens, window_tokens)
        self._window.settled = False

    def recall(self, query: str) -> str:
        """Quotations that are relevant to the query, from whatever was pruned or shortened."""
        shown, limits = in_full(self._preview()[0].entries), self._meter.limits()
        most_tokens = limits.recall or limits.room // 3
        return for_query(self._planner.archive, query, shown, most_tokens, self._meter.count)

    def offer_recall(self) -> bool:
        """Add the tool `recall` to this manager's tools, if it has any. Answer its calls with `recall`."""
        if self._meter.tools and self._meter.recall_tokens != 0 and not self._meter.offers_recall:
            self._planner.meter = replace(self._meter, tools=[*self._meter.tools, RECALL_TOOL])
            self._window.settled = False
        return RECALL_TOOL in self._meter.tools

    # Changing the past

    def unpin(self, index: int) -> None:
        """Let a pinned message be pruned. Messages are numbered from 0 in the order they were added."""
        if self._meter.pins.pop(index, None) is None:
            raise MessageError(f"message {index!r} is not pinned; these are: {sorted(self._meter.pins)}.")

    def forget(self, index: int) -> None:
        """Remove a message from the history, the archive, the summary and the next save."""
        self._window = forgetting.forget(index, self._window, self._planner)

    def rewind(self, index: int) -> None:
        """Remove this message and every later one, to edit a question or to ask for another reply."""
        self._window = forgetting.rewind(index, self._window, self._planner)

    # Looking inside

    def status(self) -> Status:
        """The request that `context()` gives now, in tokens by part. It never calls your summariser."""
        window, pending = self._preview()
        return describe(window, self._planner, self._tally + Counter(prunings=pending))

    def trace(self) -> list[Fate]:
        """For each message added, by index: "kept", "shortened", "summarised", "recalled" or "dropped"."""
        return fates(self._preview()[0], self._planner)

    def history(self) -> list[Message]:
        """A copy of every message added, in full, whatever has become of it."""
        return list(map(plain, self._messages))

    def _preview(self) -> tuple[Window, int]:
        """The next window, and 1 if it shows a pruning whose real summary `context()` has yet to write."""
        if self._needs_revision():
            window, tally = self._revise(self._window, None)
            if tally["prunings"] and self._summarize:
                return window, 1
            self._adopt(window, tally)
        return self._window, 0

    def __repr__(self) -> str:
        return (
            f"<ContextManager: {len(self._messages):,} messages, limit_tokens={self._meter.limit_tokens:,}>"
        )

    def _repr_html_(self) -> str:
        try:
            window, pending = self._preview()
        except ContextOverflowError as error:
            return f"<div><b>ContextManager</b>: {escape(str(error))}</div>"
        return as_html(window, self._planner, self._tally, is_pending=bool(pending))

    # Sessions

    def save(self, path: str | Path) -> None:
        """Write the conversation to a file. A crash midway leaves any earlier file whole.

        Raises SessionError if another program has saved there since this manager last loaded or saved it.
        """
        self._files.write(path, session_file.as_json(self._window, self._planner))

    def to_bytes(self) -> bytes:
        """What `save` would write, for a database or a cache. `load` takes it back."""
        return json.dumps(session_file.as_json(self._window, self._planner)).encode()

    def load(self, source: str | Path | bytes) -> None:
        """Replace this manager's conversation with a saved one. Its settings stay, and may differ."""
        loaded = self._files.read(source, lambda saved: session_file.from_json(saved, self._planner))
        (self._window, self._planner), self._tally = loaded, Counter()


def _cannot_wait(summary: Awaitable[str]) -> str:
    if inspect.iscoroutine(summary):
        summary.close()
    raise SettingError("this summariser is async: use `await manager.acontext()`, or AsyncChat.")
