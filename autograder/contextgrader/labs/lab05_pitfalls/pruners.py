"""Pruners for a learner's test to judge: some sound, and some with one fault each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from contextgrader.labs.histories import flat
from contextkeeper.pruning import drop_oldest, keep_selected
from contextlab.messages import CountMessage, Message, exchanges, plain

Pruner = Callable[[list[Message], int, CountMessage], list[Message]]


@contextmanager
def on_trial(pruner: Pruner, broken: list[str]) -> Iterator[Pruner]:
    """The pruner under a name that gives nothing away. Promises that it breaks go in `broken`.

    Afterwards, any list that it modified is put back: a test may use one history for every pruner.
    """
    lent: dict[int, tuple[list[Message], list[Message]]] = {}

    def prune(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
        before = list(messages)
        lent.setdefault(id(messages), (messages, before))
        sent = pruner(messages, budget_tokens, count)
        if not broken and pruner not in SOUND.values():
            broken.extend(_broken_promises(before, budget_tokens, count, sent, list(messages)))
        return sent

    try:
        yield prune
    finally:
        for messages, before in lent.values():
            if list(messages) != before:
                messages[:] = before


def _broken_promises(
    before: list[Message], budget_tokens: int, count: CountMessage, sent: list[Message], after: list[Message]
) -> list[str]:
    groups, kept, newest = exchanges(before), exchanges(sent), _newest(before)
    in_order, roomy = iter(groups), _fits(newest, budget_tokens, count)
    promises = {
        "only whole exchanges come back": all(group in groups for group in kept),
        "the exchanges come back in order, each once": all(group in in_order for group in kept),
        "the newest exchange stays": not before or newest in kept,
        "the result fits the budget": not roomy or _fits(sent, budget_tokens, count),
        "a newest exchange that is too large comes back alone": roomy or sent == newest,
        "a history that fits comes back whole": sent == before or not _fits(before, budget_tokens, count),
        "`messages` is not modified (compare it with a copy that was made before)": after == before,
    }
    return [promise for promise, is_kept in promises.items() if not is_kept]


def _fits(messages: list[Message], budget_tokens: int, count: CountMessage) -> bool:
    return sum(map(count, messages)) <= budget_tokens


def _newest(messages: list[Message]) -> list[Message]:
    return exchanges(messages)[-1] if messages else []


def _deeply(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    fits = _fits(messages, budget_tokens, count)
    copies: list[Message] = plain(messages if fits else drop_oldest(messages, budget_tokens // 2, count))
    return copies


def _selectively(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    return keep_selected(messages, budget_tokens, count, lambda exchange: exchange[0] is messages[0])


def _cutting_before(may_open: Callable[[Message], bool]) -> Pruner:
    def prune(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
        last = len(messages) - len(_newest(messages))
        cuts = (cut for cut in range(last) if may_open(messages[cut]))
        return messages[next((cut for cut in cuts if _fits(messages[cut:], budget_tokens, count)), last) :]

    return prune


def _from_the_new_end(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    groups = exchanges(messages)
    while len(groups) > 1 and not _fits(flat(groups), budget_tokens, count):
        groups.pop()
    kept, newest = flat(groups), _newest(messages)
    return kept if _fits(kept, budget_tokens, count) and _fits(newest, budget_tokens, count) else newest


def _backwards(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    kept = drop_oldest(messages, budget_tokens, count)
    return kept if kept == messages else flat(reversed(exchanges(kept)))


def _older_backwards(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    kept = drop_oldest(messages, budget_tokens, count)
    return kept if kept == messages else flat(reversed(exchanges(kept)[:-1])) + _newest(kept)


def _repeating(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    kept = drop_oldest(messages, budget_tokens, count)
    twice = flat(exchanges(messages)[:1] * 2) + _newest(messages)
    return twice if kept != messages and _fits(twice, budget_tokens, count) else kept


def _once(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    groups = exchanges(messages)
    first = 0 if _fits(messages, budget_tokens, count) else len(groups) // 2
    return flat(groups[first:])


def _blind_to_blocks(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    return drop_oldest(messages, budget_tokens, lambda each: count(each) * isinstance(each["content"], str))


def _to_nothing(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    kept = drop_oldest(messages, budget_tokens, count)
    return kept if _fits(kept, budget_tokens, count) else []


def _giving_up(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    return _to_nothing(messages, budget_tokens, count) or list(messages)


def _off_by(tokens: int) -> Pruner:
    return lambda messages, budget_tokens, count: drop_oldest(messages, budget_tokens + tokens, count)


def _in_place(messages: list[Message], budget_tokens: int, count: CountMessage) -> list[Message]:
    messages[:] = drop_oldest(messages, budget_tokens, count)
    return list(messages)


SOUND: dict[str, Pruner] = {
    "drops as few old exchanges as it can": drop_oldest,
    "prunes down to half the budget, and returns copies": _deeply,
    "keeps the first exchange if it can, and skips any that is too large": _selectively,
}
PLAINLY_BROKEN: dict[str, Pruner] = {
    "never prunes": lambda messages, budget_tokens, count: list(messages),
    "keeps only the newest exchange, even when all would fit": lambda messages, *_: _newest(messages),
    "drops the newest exchanges first": _from_the_new_end,
    "cuts at any message": _cutting_before(lambda message: True),
    "returns what it keeps newest first": _backwards,
}
SUBTLY_BROKEN: dict[str, Pruner] = {
    "cuts at any user message, even a tool result": _cutting_before(
        lambda message: message["role"] == "user"
    ),
    "counts tool calls and results as free": _blind_to_blocks,
    "drops the older half once, and does not count again": _once,
    "returns nothing when the newest exchange alone is too large": _to_nothing,
    "returns everything when the newest exchange alone is too large": _giving_up,
    "prunes a history that fits exactly": _off_by(-1),
    "goes one token over the budget": _off_by(1),
    "prunes the caller's own list": _in_place,
}

# A short history cannot show these faults. A test must catch them if its own inputs do show them.
OUT_OF_ORDER: dict[str, Pruner] = {
    "reverses the older exchanges that it keeps": _older_backwards,
    "returns the oldest exchange twice": _repeating,
}
