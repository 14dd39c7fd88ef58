"""From the window as it stands to the one that is sent next: recall, prune, shorten, summarise."""

from collections import Counter
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain

from contextkeeper.manager import thinking
from contextkeeper.manager.archive import Archive
from contextkeeper.manager.choosing import Policy, choose, required, task_behind
from contextkeeper.manager.fitting import cap_pinned_steps, fit_with_room_to_spare
from contextkeeper.manager.folding import fold
from contextkeeper.manager.meter import Meter
from contextkeeper.manager.recall import NO_RECALL, Recall, for_turn
from contextkeeper.manager.repairs import repaired
from contextkeeper.manager.window import REPAIR, Entry, Window, total_tokens
from contextlab.messages import Summarize, blocks, result_ids, user

MAX_BULK = 0.8  # of the API's caps on bytes, images and messages


@dataclass
class Planner:
    """Revising never changes the window that it is given, so an error or a cancelled task loses nothing."""

    meter: Meter
    policy: Policy
    archive: Archive

    def entries_for(self, window: Window, entry: Entry, *, errors_sent: bool = False) -> list[Entry]:
        """What a new message appends. If it moves on while calls are waiting, they get error results."""
        message, results = entry.message, result_ids(entry.message)
        if message["role"] == "assistant":
            moves_on = errors_sent or window.last_role() == "user"
        else:
            moves_on = len(results) < len(blocks(message))
        errors = window.error_results(results) if moves_on else []
        return [*(self.meter.entry(REPAIR, each) for each in errors), entry] if message["content"] else []

    def settle_if_ready(self, window: Window) -> Window:
        """Set `settled` if the window can be sent with no revision. Most requests need no more than this."""
        if window.prompt != self.meter.prompt:
            window = thinking.dropped(window, self.meter)
        question_was_empty = self.archive.messages[-1:] == [user([])]
        if question_was_empty and window.last_role() != "user" and not window.waiting:
            # A request must end with the user, so something must stand in its place.
            window.append(self.meter.entry(len(self.archive.messages) - 1, user("...")))
        must_search = window.pruned and window.has_new_question()
        summary_unsent = window.summary and not window.summary_tokens
        if not (window.needs_repair or must_search or summary_unsent or self._is_full(window, window.recall)):
            window.settled = True
            if window.has_new_question():  # record that it needs no search, even if its tool loop is pruned
                window.recall = Recall(question=window.question)
        return window

    def revise(self, given: Window, summarize: Summarize | None) -> tuple[Window, Counter[str]]:
        """The next window, and a count of prunings, summary calls and their failures."""
        meter, limits = self.meter, self.meter.limits()
        window = repaired(given, meter, before=given)
        entries, summary, recall, tally = window.entries, window.summary, window.recall, Counter[str]()
        if window.has_new_question():
            recall = self._recall(window, entries, limits.recall if window.pruned else 0)

        if is_full := self._is_full(window, recall):
            entries, recall = self._prune(window, recall)
            kept = {entry.index for entry in entries} - {REPAIR}
            pruned = [step for step in window.steps if kept.isdisjoint(entry.index for entry in step)]
            if pruned and self.policy.strategy == "summary":
                summary, tally = fold(summary, pruned, summarize, meter)
            tally["prunings"] += bool(pruned)

        left_tokens = limits.room - meter.error_tokens(window) - total_tokens(entries) - recall.tokens
        is_counted = summary == window.summary and window.summary_tokens
        summary_tokens = window.summary_tokens if is_counted else meter.summary_tokens(summary)
        if summary_tokens > left_tokens:
            summary_tokens = 0
        if is_full and window.has_new_question():  # the archive now has more to offer
            recall = self._recall(window, entries, min(limits.recall, left_tokens - summary_tokens))

        new = repaired(replace(window, entries=entries), meter, before=window) if is_full else copy(window)
        new.summary, new.summary_tokens, new.pruned = summary, summary_tokens, window.pruned or is_full
        new.recall = replace(recall, question=window.question)
        return (thinking.dropped(new, meter) if thinking.is_voided(given, new) else new), tally

    def _is_full(self, window: Window, recall: Recall) -> bool:
        limits, policy = self.meter.limits(), self.policy
        summary_tokens = window.summary_tokens or self.meter.summary_tokens(window.summary)
        tokens = summary_tokens + window.history_tokens + self.meter.error_tokens(window)
        slides = policy.strategy == "sliding_window" and len(window.exchanges) > policy.window_exchanges
        too_many_tokens = tokens > min(limits.prune_above, limits.room - recall.tokens)
        return too_many_tokens or window.bulk > MAX_BULK or slides

    def _recall(self, window: Window, entries: list[Entry], most_tokens: int) -> Recall:
        if window.question is None or most_tokens <= 0:
            return NO_RECALL
        return for_turn(self.archive, window.question, in_full(entries), most_tokens, self.meter.count)

    def _prune(self, window: Window, recall: Recall) -> tuple[list[Entry], Recall]:
        """The entries that stay, shortened if need be, and the recalled text if it stays too."""
        meter, limits = self.meter, self.meter.limits()
        steps = cap_pinned_steps(window.steps, meter)
        entries, must = [*chain(*steps)], required(steps, meter.pins.keys(), window.overflowed_at)
        error_tokens, summary_tokens = meter.error_tokens(window), meter.summary_tokens(window.summary)
        if self.policy.strategy == "summary" and (summary_tokens or len(must) < len(entries)):
            summary_tokens = limits.summary  # the next summary may be this large

        def fitted(chosen: set[Entry], reserved_tokens: int) -> list[Entry] | None:
            in_order = [entry for entry in entries if entry in chosen]
            return fit_with_room_to_spare(in_order, limits.room - error_tokens - reserved_tokens, meter)

        def history_ceiling(recall_tokens: int) -> int:
            """A larger history than this would make the window full again at once."""
            return min(limits.prune_above, limits.room - recall_tokens) - summary_tokens - error_tokens

        # 1. What must stay, with as much as fits of the task that a "continue" refers to.
        task = task_behind(steps, self.policy)
        while task and not fitted(must.union(*task), summary_tokens + min(recall.tokens, limits.room // 10)):
            task.pop()  # the oldest turn
        must = must.union(*task)

        # 2. What may stay. A tool loop keeps its quotations; a new question gets room for a new search.
        quoted = NO_RECALL if window.has_new_question() else recall
        target_tokens = history_ceiling(limits.recall if window.has_new_question() else quoted.tokens)
        if self.policy.strategy != "sliding_window":  # go down to half: each pruning spoils the cache
            target_tokens = (target_tokens + meter.pinned_tokens) // 2
        kept = choose(steps, must, self.policy, target_tokens, history_ceiling(quoted.tokens), limits.room)

        # 3. Shorten it to fit. Each attempt gives up one more thing, and the last gives up thinking.
        for chosen, quotations, reserved_tokens in (
            (kept, quoted, summary_tokens),
            (must, quoted, summary_tokens),
            (must, NO_RECALL, summary_tokens),
            (must, NO_RECALL, 0),
        ):
            if (staying := fitted(chosen, quotations.tokens + reserved_tokens)) is not None:
                return staying, quotations
        least = thinking.stripped([entry for entry in entries if entry in must], meter)
        if (staying := fit_with_room_to_spare(least, limits.room - error_tokens, meter)) is not None:
            return staying, NO_RECALL
        what = "the request being worked on, the newest step and pinned messages"
        raise meter.overflow(what, total_tokens(least))


def in_full(entries: list[Entry]) -> set[int]:
    """The indexes of the messages that are among these entries and are not shortened."""
    return {entry.index for entry in entries if not entry.shortened} - {REPAIR}
