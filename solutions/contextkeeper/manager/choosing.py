"""Choosing which steps of a full window stay."""

from collections.abc import Set
from dataclasses import dataclass
from itertools import chain
from typing import Literal, get_args

from contextkeeper.errors import SettingError, check_whole
from contextkeeper.manager.window import Entry, Step, total_tokens
from contextkeeper.pruning import Score
from contextlab.messages import blocks, starts_exchange

Strategy = Literal["summary", "drop_oldest", "sliding_window", "selective"]

SHORT_TURN_TOKENS = 40  # "Yes, go on" is no task by itself
SHORT_AGENT_TURN_TOKENS = 120  # with tools, whose results push a task out quickly, more turns count as short
MAX_SHORT_TURNS = 5


@dataclass(frozen=True)
class Policy:
    strategy: Strategy
    window_exchanges: int
    score: Score

    def __post_init__(self) -> None:
        check_whole("window_exchanges", self.window_exchanges, 2)
        if self.strategy not in (known := get_args(Strategy)):
            raise SettingError(f"strategy is {self.strategy!r:.40}, but must be one of {', '.join(known)}.")


def required(steps: list[Step], pins: Set[int], overflowed_at: int) -> set[Entry]:
    """What is never pruned: pinned steps, the person's newest turn, and the newest step.

    After a ContextOverflowError, the message that was too large may be pruned once another follows it.
    """
    turn = next(iter(_turns(steps)), [])
    turn = [entry for entry in turn if entry.index >= overflowed_at] or turn
    loop = steps[_question_position(steps) :]
    # A person can also speak in the middle of a tool loop, in the same message as a result.
    remarks = [step for step in loop if any(map(_has_user_text, step))]
    pinned = [step for step in steps if any(entry.index in pins for entry in step)]
    return set(chain(turn, *pinned, *loop[:1], *remarks[-1:], *loop[-1:]))


def task_behind(steps: list[Step], policy: Policy) -> list[list[Entry]]:
    """What a short turn such as "continue" may refer to: earlier turns, back to one that says more."""
    most = policy.window_exchanges if policy.strategy == "sliding_window" else MAX_SHORT_TURNS + 1
    short_tokens = SHORT_AGENT_TURN_TOKENS if any(len(step) > 1 for step in steps) else SHORT_TURN_TOKENS
    found: list[list[Entry]] = []
    for turn in _turns(steps):
        if all(turn[0].message != newer[0].message for newer in found):
            found.append(turn)
        if total_tokens(turn) > short_tokens or len(found) == most:
            break
    return found[1:]  # the newest turn is required anyway


def choose(
    steps: list[Step], must: set[Entry], policy: Policy, target: int, most: int, room: int
) -> set[Entry]:
    """Add to what must stay: the newest exchange, up to `most` tokens, then older ones, up to `target`."""

    def weigh(entry: Entry) -> int:
        return max(entry.tokens, int(entry.bulk * room))

    kept, used_tokens = set(must), sum(map(weigh, must))

    def try_keep(entries: list[Entry], most_tokens: float) -> bool:
        nonlocal used_tokens
        tokens = sum(weigh(entry) for entry in entries if entry not in kept)
        if tokens and used_tokens + tokens > most_tokens:
            return False
        used_tokens += tokens
        kept.update(entries)
        return True

    question = _question_position(steps)
    older, loop = steps[:question], steps[question:]
    if not try_keep([*chain(*loop)], most):  # a long tool loop: its oldest steps go too
        for step in reversed(loop):
            if not try_keep(step, target):
                break
        return kept

    # "Yes, do that" means nothing without the reply before it, which can be shortened.
    if len(loop) <= 2:  # the question, and at most one reply to it
        replies = [step for step in older[-2:] if step[0].message["role"] == "assistant"]
        try_keep([*chain(*replies[-1:])], float("inf"))
        try_keep([*chain(*_turns(older)[:1])], most)

    exchanges = _exchanges(older)[::-1]  # newest first
    if policy.strategy == "sliding_window":
        exchanges = exchanges[: policy.window_exchanges - 1]
    if policy.strategy == "selective":
        exchanges.sort(key=lambda exchange: policy.score([entry.message for entry in exchange]), reverse=True)
    for exchange in exchanges:
        if not try_keep(exchange, target) and policy.strategy != "selective":
            break
    return kept


def _exchanges(steps: list[Step]) -> list[list[Entry]]:
    found: list[list[Entry]] = []
    for step in steps:
        if not found or starts_exchange(step[0].message):
            found.append([])
        found[-1] += step
    return found


def _turns(steps: list[Step]) -> list[list[Entry]]:
    """The person's turns, newest first."""
    found: list[list[Entry]] = []
    for entry in (step[0] for step in steps if starts_exchange(step[0].message)):
        if not found or found[-1][-1].index != entry.index - 1:
            found.append([])
        found[-1].append(entry)
    return found[::-1]


def _question_position(steps: list[Step]) -> int:
    return next((i for i in reversed(range(len(steps))) if starts_exchange(steps[i][0].message)), 0)


def _has_user_text(entry: Entry) -> bool:
    return entry.message["role"] == "user" and any(block["type"] == "text" for block in blocks(entry.message))
