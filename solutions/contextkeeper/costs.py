"""What a way of pruning costs over a whole conversation, with prompt caching and summary calls counted."""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

from contextkeeper.caching import breakpoints, place_breakpoint, strip_thinking
from contextkeeper.errors import MessageError, SettingError
from contextkeeper.manager import ContextManager
from contextkeeper.manager.intake import clean
from contextlab.api import ledger
from contextlab.api.accounts import Call
from contextlab.api.refusals import Refusal
from contextlab.facts import Conversation, Fact
from contextlab.messages import Message, assistant, blocks, plain, starts_exchange, user
from contextlab.models import MAIN_MODEL, model_info
from contextlab.simulation import Manager, Strategy, as_manager

CACHE_SECONDS = 300
Spending = list[tuple[int, float]]  # (turn, cost) for each call


def cache_reads(
    prompts: list[list[str]], tokens: dict[str, int], times: list[int], minimum_tokens: int
) -> list[int]:
    """Return how many tokens each prompt reads from a cache that starts empty.

    A prompt is a list of one or more blocks, and tokens[block] is a block's size. prompts[i] is sent at
    times[i] seconds, in order. Every prompt has two breakpoints: after its first block and after its last.
    A prompt reads the longest stored prefix that it starts with, if any. Then it stores the prefix that
    ends at each of its breakpoints, unless that is smaller than minimum_tokens.
    A prefix is gone once CACHE_SECONDS or more have passed since it was last stored or read.
    Do not modify the arguments.
    Example: with 10 tokens a block and no minimum, [S, a], [S, a, b] and [S, b] read 0, 20 and 10.
    """
    ### BEGIN SOLUTION
    last_used: dict[tuple[str, ...], int] = {}
    sizes: set[int] = set()  # no prefix of any other length is worth looking up
    reads = []
    for prompt, now in zip(map(tuple, prompts), times, strict=True):
        prefixes = (prompt[:size] for size in sorted(sizes, reverse=True))
        hit = next((p for p in prefixes if p in last_used and now - last_used[p] < CACHE_SECONDS), ())
        reads.append(sum(tokens[block] for block in hit))
        for prefix in (hit, prompt[:1], prompt):
            if sum(tokens[block] for block in prefix) >= minimum_tokens:
                last_used[prefix] = now
                sizes.add(len(prefix))
    return reads
    ### END SOLUTION


def break_even_turn(baseline: Spending, managed: Spending) -> int | None:
    """Return the first turn from which `managed` stays cheaper in total, or None if it does not end cheaper.

    Each list has a (turn, cost) for every call made, in any order: a turn may have several calls, or none.
    Compare all that each has spent up to the end of a turn. The answer is the earliest turn at which
    managed has spent less, and still has at the end of every later turn. Equal is not cheaper.
    Do not modify the lists.
    Example: if turns 1 to 4 cost 5, 5, 5, 5 and, managed, 4, 9, 2, 2, then return 4.
    """
    ### BEGIN SOLUTION
    saved: dict[int, float] = {}
    for sign, calls in ((1, baseline), (-1, managed)):
        for turn, cost in calls:
            saved[turn] = saved.get(turn, 0) + sign * cost
    lead, since = 0.0, None
    for turn in sorted(saved):
        lead += saved[turn]
        if lead <= 0:
            since = None
        elif since is None:
            since = turn
    return since
    ### END SOLUTION


@dataclass(frozen=True)
class Charge:
    turn: int
    call: Call
    is_summary: bool = False


@dataclass(frozen=True, repr=False)
class Bill:
    """Every call of one replay, and the facts that were still within reach when it ended."""

    charges: list[Charge]
    recalled: list[Fact]

    @property
    def dollars(self) -> float:
        return sum(charge.call.dollars for charge in self.charges)

    @property
    def summary_dollars(self) -> float:
        return sum(charge.call.dollars for charge in self.charges if charge.is_summary)

    @property
    def tokens(self) -> int:
        """The input of the conversation's own requests, cached or not. Summary calls are left out."""
        return sum(charge.call.prompt_tokens for charge in self.charges if not charge.is_summary)

    @property
    def cached_share(self) -> float:
        """The share of `tokens` that was read from the cache."""
        return sum(each.call.cache_read_tokens for each in self.charges if not each.is_summary) / self.tokens

    @property
    def spending(self) -> Spending:
        return [(charge.turn, charge.call.dollars) for charge in self.charges]

    @property
    def dollars_so_far(self) -> dict[int, float]:
        """The running total at the end of each turn."""
        totals = accumulate(dollars for _, dollars in self.spending)
        return dict(zip((turn for turn, _ in self.spending), totals, strict=True))

    def without_cache(self) -> "Bill":
        """The bill for the same calls sent with no breakpoints."""

        def full_price(call: Call) -> Call:
            return Call(call.model, {"input_tokens": call.prompt_tokens, "output_tokens": call.output_tokens})

        return replace(self, charges=[replace(each, call=full_price(each.call)) for each in self.charges])

    def __repr__(self) -> str:
        return f"<Bill: {len(self.charges):,} calls, ${self.dollars:,.4f}>"


def replay_bill(
    manager: Manager | Strategy,
    conversation: Conversation,
    *,
    summary_client: Any = None,
    model: str = MAIN_MODEL,
    pause_seconds: float = 0,
) -> Bill:
    """Replay a conversation through a fresh manager, or a function from history to request, and bill it.

    The offline API does the counting, so the replay is free. The replies are the conversation's own, less
    their thinking. Give as summary_client the contextlab client that the manager's summariser calls, or
    those calls are not on the bill. pause_seconds passes between turns. Afterwards each fact's question is
    put to the manager, unbilled, to see whether the request then holds the fact. A request that the API
    would refuse raises MessageError.
    """
    from contextlab.api.service import Service  # without the SDK around it, which would only add time

    if not pause_seconds >= 0:
        raise SettingError(f"pause_seconds is {pause_seconds!r}, but must be 0 or more.")
    if not callable(manager) and manager.context():
        raise SettingError("the manager already holds a conversation; make a new one for each replay.")
    player = as_manager(manager)
    cleaned = [message for message in map(clean, conversation.messages) if message["content"]]
    messages = plain(strip_thinking(cleaned))
    for block in breakpoints([block for message in messages for block in blocks(message)]):
        del block["cache_control"]  # the replay places its own
    answered = {
        index: reply["content"]
        for index, (message, reply) in enumerate(pairwise(messages))
        if (message["role"], reply["role"]) == ("user", "assistant")
    }
    if not answered:
        raise MessageError("there is nothing to bill: no user message in the conversation has a reply.")
    turn = 0
    api = Service(window_tokens=None, clock=lambda: turn * pause_seconds, replies=answered.values())
    fixed = _fixed_part(conversation, model)
    summaries = ledger(summary_client).calls if summary_client is not None else []
    charges: list[Charge] = []
    for index, message in enumerate(messages):
        turn += starts_exchange(message)
        summaries_before = len(summaries)
        player.add(plain(message))
        if index in answered:
            request = fixed | {"messages": _marked_request(player)}
            try:
                api.create(request, betas=frozenset())
            except Refusal as refusal:
                raise MessageError(f"the API refuses the request of turn {turn}: {refusal}") from None
            charges.append(Charge(turn, api.ledger.calls[-1]))
        charges += [Charge(turn, call, is_summary=True) for call in summaries[summaries_before:]]
    return Bill(charges, [fact for fact in conversation.facts if _reaches(manager, messages, fact)])


def _fixed_part(conversation: Conversation, model: str) -> dict[str, Any]:
    """Tools and system, with the breakpoint that no pruning can spoil."""
    tools = plain(list(conversation.tools or []))
    system = plain(blocks({"content": conversation.system or []}))
    for block in tools + system:
        block.pop("cache_control", None)
    for last in (tools + system)[-1:]:
        last["cache_control"] = {"type": "ephemeral"}
    request = {"model": model, "max_tokens": model_info(model).max_output_tokens}
    return request | {name: part for name, part in (("tools", tools), ("system", system)) if part}


def _marked_request(manager: Manager) -> Any:
    if isinstance(manager, ContextManager):  # it knows which of its text will be gone by the next turn
        return manager.request()["messages"]
    return place_breakpoint(sent := manager.context(), len(sent))


def _reaches(manager: Manager | Strategy, history: list[Message], fact: Fact) -> bool:
    if callable(manager):  # it keeps no state, so no question need see another
        return fact.survives(manager([*history, user(fact.question)]))
    manager.add(user(fact.question))
    survives = fact.survives(manager.context())
    manager.add(assistant("..."))
    return survives
