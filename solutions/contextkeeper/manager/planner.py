"""From the window as it stands to the one that is sent next: recall, prune, shorten, summarise."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain

from contextkeeper.manager import thinking
from contextkeeper.manager.archive import Archive
from contextkeeper.manager.choosing import Policy, choose, required, task_behind
from contextkeeper.manager.fitting import fit_with_room_to_spare, slim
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

    def extend(self, window: Window, entry: Entry, *, errors_sent: bool = False) -> None:
        """Append to the window. If the message moves on while calls are waiting, they get error results."""
        message, results = entry.message, result_ids(entry.message)
        if message["role"] == "assistant":
            moves_on = errors_sent or window.last_role() == "user"
        else:
            moves_on = len(results) < len(blocks(message))
        if message["content"]:
            for errors in window.error_results(results) if moves_on else []:
                window.append(self.meter.entry(REPAIR, errors))
            window.append(entry)

    def checked(self, window: Window) -> Window:
        """Settle it, if it can be sent as it is. This is all that an ordinary turn costs."""
        if window.prompt != self.meter.prompt:
            window = thinking.dropped(window, self.meter)
        if self.archive.messages[-1:] == [user([])] and window.last_role() != "user" and not window.waiting:
            # Leaving an empty question out would end the request with the assistant.
            window.append(self.meter.entry(len(self.archive.messages) - 1, user("...")))
        must_search = window.pruned and _is_new_question(window)
        withheld = window.summary and not window.summary_tokens
        if window.needs_repair or must_search or withheld or self._is_full(window, window.recall):
            return window
        window.settled = True
        if _is_new_question(window):  # nothing is recalled now, so nothing will be in mid-loop
            window.recall = Recall(question=window.question)
        return window

    def revise(self, given: Window, summarize: Summarize | None) -> tuple[Window, Counter[str]]:
        """The next window, and a count of prunings, summary calls and their failures."""
        meter, marks, asked = self.meter, self.meter.marks(), _is_new_question(given)
        window = repaired(given, given, meter)
        entries, summary, recall, tally = window.entries, window.summary, window.recall, Counter[str]()
        if asked:
            recall = self._recall(window, entries, marks.recall if window.pruned else 0)

        if full := self._is_full(window, recall):
            entries, recall = self._prune(window, recall, asked)
            kept = {entry.index for entry in entries} - {REPAIR}
            pruned = [step for step in window.steps if kept.isdisjoint(entry.index for entry in step)]
            if pruned and self.policy.strategy == "summary":
                summary, tally = fold(summary, pruned, summarize, meter)
            tally["prunings"] += bool(pruned)

        left_tokens = marks.room - meter.error_tokens(window) - total_tokens(entries) - recall.tokens
        summary_tokens = (not full and window.summary_tokens) or meter.summary_tokens(summary)
        if summary_tokens > left_tokens:
            summary_tokens = 0
        if full and asked:  # the archive now has more to offer
            recall = self._recall(window, entries, min(marks.recall, left_tokens - summary_tokens))

        recall = replace(recall, question=window.question)
        revised = replace(
            window, entries=entries, summary=summary, summary_tokens=summary_tokens, recall=recall
        )
        revised.pruned |= full
        revised = repaired(revised, window, meter) if full else revised
        return (thinking.dropped(revised, meter) if thinking.is_voided(given, revised) else revised), tally

    def _is_full(self, window: Window, recall: Recall) -> bool:
        marks, policy = self.meter.marks(), self.policy
        tokens = window.tokens - window.recall.tokens + self.meter.error_tokens(window)
        if not window.summary_tokens:
            tokens += self.meter.summary_tokens(window.summary)
        slides = policy.strategy == "sliding_window" and window.exchanges > policy.window_exchanges
        return tokens > marks.high or tokens + recall.tokens > marks.room or window.bulk > MAX_BULK or slides

    def _recall(self, window: Window, entries: list[Entry], most_tokens: int) -> Recall:
        if window.question is None or most_tokens <= 0:
            return NO_RECALL
        return for_turn(self.archive, window.question, shown(entries), most_tokens, self.meter.count)

    def _prune(self, window: Window, recall: Recall, asked: bool) -> tuple[list[Entry], Recall]:
        """The entries that stay, shortened if need be, and the recalled text if it stays too."""
        meter, marks = self.meter, self.meter.marks()
        error_tokens, steps = meter.error_tokens(window), slim(window.steps, meter)
        entries, must = [*chain(*steps)], required(steps, meter.pins.keys(), window.overflowed_at)
        summary_tokens = meter.summary_tokens(window.summary)
        if self.policy.strategy == "summary" and (summary_tokens or len(must) < len(entries)):
            summary_tokens = marks.summary

        def fitted(chosen: set[Entry], reserved_tokens: int) -> list[Entry] | None:
            in_order = [entry for entry in entries if entry in chosen]
            return fit_with_room_to_spare(in_order, marks.room - error_tokens - reserved_tokens, meter)

        def top(recall_tokens: int) -> int:
            return min(marks.high, marks.room - recall_tokens) - summary_tokens - error_tokens

        # 1. What must stay, with as much as fits of the task that a "continue" refers to.
        task = task_behind(steps, self.policy)
        while task and not fitted(must.union(*task), summary_tokens + min(recall.tokens, marks.room // 10)):
            task.pop()  # the oldest turn
        must = must.union(*task)

        # 2. What may stay. Go down to half, so that many turns pass before pruning spoils the cache again.
        recall = NO_RECALL if asked else recall  # a new question is searched for again afterwards
        low_tokens = top(marks.recall if asked else recall.tokens)
        if self.policy.strategy != "sliding_window":
            low_tokens = (low_tokens + meter.pinned_tokens) // 2
        kept = choose(steps, must, self.policy, low_tokens, top(recall.tokens), marks.room)

        # 3. Shorten it to fit. Each attempt gives up one more thing, and the last gives up thinking.
        for chosen, quoted, reserved_tokens in (
            (kept, recall, summary_tokens),
            (must, recall, summary_tokens),
            (must, NO_RECALL, summary_tokens),
            (must, NO_RECALL, 0),
        ):
            if (staying := fitted(chosen, quoted.tokens + reserved_tokens)) is not None:
                return staying, quoted
        least = thinking.stripped([entry for entry in entries if entry in must], meter)
        if (staying := fit_with_room_to_spare(least, marks.room - error_tokens, meter)) is not None:
            return staying, NO_RECALL
        what = "the request being worked on, the newest step and pinned messages"
        raise meter.overflow(what, total_tokens(least))


def shown(entries: list[Entry]) -> set[int]:
    """The indexes of the messages that stand whole among these entries."""
    return {entry.index for entry in entries if not entry.shortened} - {REPAIR}


def _is_new_question(window: Window) -> bool:
    return window.question not in (None, window.recall.question)
