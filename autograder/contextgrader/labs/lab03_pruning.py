"""Checks for lab 03: the two TODOs of the small manager, a sliding window and selective pruning."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import (
    count_exchanges,
    count_history,
    count_message,
    flat,
    history,
    kept_exchanges,
    summarised_other_messages,
    words,
)
from contextgrader.shapes import require_type
from contextkeeper import pruning, stitching
from contextlab.messages import Message, exchanges, plain, text_of

SUMMARY_HEADER = "[SUMMARY OF EARLIER TURNS]"
NEW_SUMMARY = "the new summary"

FORGOT_SUMMARY = Misconception(
    "forgot the previous summary",
    "The summariser knows only what you give it, and its answer replaces the old summary.",
)
PILES_UP = Misconception(
    "adds the new summary to the old one", "A summary that only grows will fill the window by itself."
)
NO_SUMMARY = Misconception("left the summary out", "The model reads the request and nothing else.")
WRONG_ROLE = Misconception(
    "does not send the summary with the user's role",
    "`messages` cannot start with a system message, and the model reads an assistant message as its own "
    "words.",
)


@dataclass
class StandIn:
    """Takes the place of `self`, so that each TODO is judged without the other."""

    messages: list[Message]
    summary: str = ""
    failing: bool = False
    asked: list[list[Message]] = field(default_factory=list)
    limit_tokens: int = 1
    fixed_tokens: int = 0
    threshold: float = 0.8
    count: Callable[[Message], int] = count_message

    def tokens(self) -> int:
        return count_history(self.messages)

    def context(self) -> list[Message]:
        return list(self.messages)

    def summarize(self, messages: Any) -> str:
        require_type(messages, list[Message], "gave self.summarize")
        self.asked.append(plain(messages))
        if self.failing:
            raise ConnectionError("the summary call failed")
        return NEW_SUMMARY


def chats(rng: Random) -> Iterator[Case]:
    for size in (2, 3, 4, 4, 5, 6, 7, 8, 11, 16, 25):
        for pending in (False, True):
            yield {"messages": history(rng, size, pending=pending, tools=0.3 * (size > 5))}


def summarised_chats(rng: Random) -> Iterator[Case]:
    return (case | {"summary": f"Earlier: {words(rng, 3)}."} for case in chats(rng))


def replaces_older_half(prune: Answer, messages: list[Message], summary: str = "") -> StandIn:
    """The manager as `prune` leaves it, provided that a summary has replaced the older half."""
    manager = StandIn(plain(messages), summary)
    prune(manager)
    require_type(manager.messages, list[Message], "set self.messages to")
    total, left = len(exchanges(messages)), manager.messages
    if left == messages:
        concept = "A summary saves nothing until the messages that it stands for are gone."
        raise Mistake("removed nothing", "self.messages is as it was.", concept=concept)
    if NEW_SUMMARY in text_of(left):
        concept = "Keep one summary in one place, self.summary. TODO 2 sends it; a copy would be sent twice."
        raise Mistake("put the summary among the messages", f"It left {brief(left)}.", concept=concept)
    kept = kept_exchanges(messages, left)
    if kept not in (list(range(total // 2, total)), list(range(-(-total // 2), total))):
        detail = f"Of {total} exchanges, expected the last {total - total // 2} to stay; got {brief(left)}."
        raise Mistake("did not keep the newer half", detail)
    removed = messages[: len(messages) - len(left)]
    if len(manager.asked) != 1:
        detail = f"Expected 1 call to self.summarize, got {len(manager.asked)}."
        raise Mistake("did not summarise exactly once", detail, concept="Each summary is a paid request.")
    read = text_of(manager.asked[0])
    if any(text_of([message]) not in read for message in removed) or text_of(left[:1]) in read:
        raise summarised_other_messages(removed, manager.asked[0])
    if not isinstance(manager.summary, str) or NEW_SUMMARY not in manager.summary:
        detail = f"Expected self.summary to be {NEW_SUMMARY!r}, got {brief(manager.summary)}."
        raise Mistake("did not store the summary", detail, concept="TODO 2 looks for it in self.summary.")
    return manager


def folds_in_summary(prune: Answer, messages: list[Message], summary: str) -> None:
    manager = replaces_older_half(prune, messages, summary)
    if manager.summary != NEW_SUMMARY:
        detail = f"Expected self.summary to be {NEW_SUMMARY!r}, got {brief(manager.summary)}."
        raise PILES_UP.seen(detail)
    if summary not in text_of(manager.asked[0]):
        raise FORGOT_SUMMARY.seen(f"self.summarize was given {brief(manager.asked[0])}.")


def awkward_moments(rng: Random) -> Iterator[Case]:
    for size in (0, 1, 2, 3, 6):
        for summary in ("", f"Earlier: {words(rng, 2)}."):
            yield {"messages": history(rng, size), "summary": summary, "summarize_fails": size > 1}


def loses_nothing(prune: Answer, messages: list[Message], summary: str, summarize_fails: bool) -> None:
    manager = StandIn(plain(messages), summary, failing=summarize_fails)
    with suppress(Raised if summarize_fails else ()):  # type: ignore[arg-type]
        prune(manager)
    changed = (manager.messages, manager.summary) != (messages, summary)
    detail = f"It left messages={brief(manager.messages)}, summary={brief(manager.summary)}."
    if changed and summarize_fails:
        concept = "The summary call can fail. Change the manager only after the call has returned."
        raise Mistake("changed the manager although the summary call failed", detail, concept=concept)
    if changed or (manager.asked and not summarize_fails):
        concept = "A single exchange is the one being answered, so there is no older half."
        raise Mistake("pruned a history of fewer than two exchanges", detail, concept=concept)


def sends_summary_first(context: Answer, messages: list[Message], summary: str) -> None:
    sent = context(StandIn(plain(messages), summary))
    got = f"Got {brief(sent)}."
    if summary not in text_of(sent):
        raise NO_SUMMARY.seen(got)
    if text_of(sent).count(summary) > 1:
        raise Mistake("sent the summary twice", got, concept="A second copy costs tokens and adds nothing.")
    if summary in text_of(sent[:1]) and sent[0].get("role") != "user":
        raise WRONG_ROLE.seen(got)
    if summary not in text_of(sent[:1]) or set(sent[0]) != {"role", "content"}:
        concept = "The summary stands for the oldest turns, so it goes first, as a user message."
        raise Mistake("did not open with the summary as a user message", got, concept=concept)
    if sent[1:] != messages:
        concept = 'Two user messages in a row are fine: the API merges them. No "Understood" turn is needed.'
        raise Mistake("did not follow the summary with exactly self.messages", got, concept=concept)
    if not text_of(sent[:1]).startswith(SUMMARY_HEADER):
        concept = "Without its header, a summary reads as something that the user has just said."
        detail = f"Expected it to start with {SUMMARY_HEADER!r}. {got}"
        raise Mistake("did not start the summary with SUMMARY_HEADER", detail, concept=concept)


def maybe_summarised(rng: Random) -> Iterator[Case]:
    return (case | {"summary": text} for case in summarised_chats(rng) for text in ("", case["summary"]))


def leaves_manager_alone(context: Answer, messages: list[Message], summary: str) -> None:
    manager = StandIn(plain(messages), summary)
    sent = context(manager)
    if (manager.messages, manager.summary) != (messages, summary):
        detail = f"It left messages={brief(manager.messages)}, summary={brief(manager.summary)}."
        concept = "context() runs on every turn, so whatever it changes, it changes again and again."
        raise Mistake("modified its input, the manager", detail, concept=concept)
    if not summary and sent != messages:
        concept = "Before the first prune there is no summary to send."
        raise Mistake("sent a summary message with no summary in it", f"Got {brief(sent)}.", concept=concept)
    if sent is manager.messages:
        concept = "A caller that appends to the request would be editing the manager's history."
        raise Mistake("returned self.messages itself, not a new list", concept=concept)


def windows(rng: Random) -> Iterator[Case]:
    for size in (2, 2, 3, 3, 4, 5, 6, 9, 14, 20):
        for tools in (0, 0.6):
            messages = history(rng, size, tools=tools, pending=rng.random() < 0.5)
            yield {"messages": messages, "n": rng.randint(1, size - 1)}


def extreme_windows(rng: Random) -> Iterator[Case]:
    for size in (0, 1, 2, 3, 7):
        for n in (0, size, size + 1, size + rng.randint(2, 9)):
            yield {"messages": history(rng, size, tools=0.3), "n": n}


def keeps_last_n(sliding_window: Answer, messages: list[Message], n: int) -> None:
    sent, total = sliding_window(messages, n), len(exchanges(messages))
    kept, expected = kept_exchanges(messages, sent), list(range(total))[max(0, total - n) :]
    if kept != expected:
        raise Mistake(
            "did not keep the last n exchanges", f"Exchanges, counting from 0. {versus(expected, kept)}"
        )


def selections(rng: Random, even: bool = True) -> Iterator[Case]:
    """With `even`, the exchanges are one size and no scores tie, so only the ranking is tested."""
    for size in (3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 8, 8, 12, 12, 20) * (1 if even else 2):
        messages = history(rng, size, longest=1 if even else 9, tools=0 if even else 0.2)
        tokens = count_exchanges(messages)
        scores = rng.sample(range(1, 2 * size), size) if even else rng.choices(range(1, 4), k=size)
        others = rng.sample(tokens[:-1], rng.randint(1, size - 2))
        budget = tokens[-1] + sum(others) + (1 if even else rng.choice([0, 0, 2, -sum(others) - 1]))
        yield {"_messages": messages, "tokens": tokens, "scores": scores, "budget_tokens": budget}


def uneven_selections(rng: Random) -> Iterator[Case]:
    yield from selections(rng, even=False)
    repeated, other, newest = exchanges(history(rng, 3, longest=1))
    for groups, room in (([repeated, other, repeated, newest], 2), ([repeated, other, repeated], 1)):
        yield {"messages": plain(flat(groups)), "budget_tokens": room * count_history(newest)}


def packs(keep_selected: Answer, **case: Any) -> None:
    (tells_repeats_apart if "messages" in case else keeps_the_best)(keep_selected, **case)


def tells_repeats_apart(keep_selected: Answer, messages: list[Message], budget_tokens: int) -> None:
    given = messages, budget_tokens, count_message, lambda _: 1
    if (sent := keep_selected(*given)) != (expected := pruning.keep_selected(*given)):
        detail = f"All the scores are 1, and a word is a token. {versus(expected, sent)}"
        raise Mistake("went wrong on a history in which two exchanges are the same", detail)


def keeps_the_best(
    keep_selected: Answer, _messages: list[Message], tokens: list[int], scores: list[int], budget_tokens: int
) -> None:
    score_of = {group[0]["content"]: score for group, score in zip(exchanges(_messages), scores, strict=True)}
    sent = keep_selected(_messages, budget_tokens, count_message, lambda group: score_of[group[0]["content"]])
    kept, newest = kept_exchanges(_messages, sent), len(tokens) - 1
    got = f"Counting from 0, it kept exchanges {kept}."
    if newest not in kept:
        concept = "The newest exchange holds the question being answered, whatever its score or size."
        raise Mistake("dropped the newest exchange", got, concept=concept)
    spent = sum(tokens[index] for index in kept)
    if spent > budget_tokens and kept != [newest]:
        raise Mistake("went over the budget", f"{got} They cost {spent}.")
    for left_out in set(range(newest)) - set(kept):
        better = [i for i in kept[:-1] if (scores[i], i) > (scores[left_out], left_out)]
        if sum(tokens[i] for i in [*better, newest, left_out]) > budget_tokens:
            continue
        detail = f"{got} Exchange {left_out} would have fitted when its turn came."
        if better == kept[:-1]:
            raise Mistake("left room unused", detail)
        raise Mistake("skipped a better exchange", detail)


EXERCISES = (
    Exercise(
        "prune",
        returns=None,
        parts=(
            Part("replaces", "replaces the older half with a summary", chats, replaces_older_half),
            Part("folds", "folds the previous summary into the new one", summarised_chats, folds_in_summary),
            Part("safe", "loses nothing when it cannot prune", awkward_moments, loses_nothing),
        ),
        misconceptions=(FORGOT_SUMMARY, PILES_UP),
        hints=(
            "After a prune, each old message must be in exactly one place: still in self.messages, or in "
            "the summary. And where do the facts of the previous summary go?",
            "Cut the list of exchanges, not the list of messages, then flatten each half. Use local "
            "variables, and assign to self only when the summary has arrived.",
            "Take groups = exchanges(self.messages) and return if it has fewer than two. Flatten the first "
            "len(groups) // 2 into `old`. If there is a summary, put user(self.summary) before what you "
            "pass to self.summarize. Store its answer, then keep self.messages[len(old):].",
        ),
        why="The cut falls between exchanges, so no answer loses its question. The old summary goes back "
        "through the summariser, so there is only ever one and its size is capped. Nothing is removed until "
        "the call has succeeded.",
    ),
    Exercise(
        "context",
        returns=list[dict],  # type: ignore[type-arg]
        parts=(
            Part(
                "injects", "opens the request with the summary, once", summarised_chats, sends_summary_first
            ),
            Part("pure", "adds nothing else and changes nothing", maybe_summarised, leaves_manager_alone),
        ),
        misconceptions=(NO_SUMMARY, WRONG_ROLE),
        hints=(
            "The list that you store can differ from the list that you send. Which of the two holds the "
            "summary?",
            "Build a new list each time. There are two cases: with a summary, and without.",
            "With no summary, return a copy of self.messages. Otherwise make one user(...) message from "
            "SUMMARY_HEADER, a line break and self.summary, and return a new list with it in front.",
        ),
        why="The summary is stored once and joins the messages only in the request, so calling context() "
        "twice cannot send it twice, and the next prune does not mistake it for an exchange.",
        library=(stitching.stitch,),
    ),
    Exercise(
        "sliding_window",
        returns=list[dict],  # type: ignore[type-arg]
        returns_a_new_list=True,
        parts=(
            Part("slides", "keeps the last n exchanges", windows, keeps_last_n),
            Part("edges", "handles a window of 0 or one too large", extreme_windows, keeps_last_n),
        ),
        hints=(
            "Is an exchange always two messages? And what does [1, 2, 3][-0:] give?",
            "Group into exchanges, and work out the index of the first one to keep, counting from the front.",
            "That index is len(groups) - n, but never below 0. Slice the groups from there and flatten them.",
        ),
        why="Counting from the front avoids the -0 slice, max(..., 0) covers a window larger than the "
        "history, and slicing exchanges keeps each question with its answer.",
        library=(pruning.sliding_window,),
    ),
    Exercise(
        "keep_selected",
        returns=list[dict],  # type: ignore[type-arg]
        returns_a_new_list=True,
        parts=(
            Part("ranks", "keeps the newest exchange and the best of the rest", selections, keeps_the_best),
            Part("packs", "handles uneven sizes and ties", uneven_selections, packs),
        ),
        hints=(
            "There are two orders here: the one in which you choose, and the one in which the model reads.",
            "Choose indexes into the list of exchanges. Indexes can be ranked by score now and sorted back "
            "into the order of the conversation later.",
            "Start with the last index and take its cost from the budget. Sort the others by (score, index), "
            "highest first. Add each that fits what is left. Sort the chosen indexes and flatten.",
        ),
        why="The newest exchange is paid for before anything competes for the room. Skipping one that "
        "is too large lets smaller ones use the rest, and sorting the indexes restores the story's order.",
        library=(pruning.keep_selected,),
    ),
)
