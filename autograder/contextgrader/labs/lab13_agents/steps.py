"""Pruning inside one turn."""

from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import WORDS, count_history, count_message, words
from contextlab.agents.reading import records_in
from contextlab.messages import (
    Message,
    assistant,
    result_ids,
    text_block,
    text_of,
    tool_result,
    tool_use,
    user,
)
from contextlab.rules import violations

PLACEHOLDER_TOKENS = 12  # the room that the contract promises for each old result

NO_TASK = Misconception(
    "dropped the task", "The task is the oldest message, and the agent needs it at every step."
)
NO_NEWEST_STEP = Misconception(
    "changed or dropped the newest step",
    "The agent has not read the newest results yet. Without them it repeats the call.",
)
LOST_FINDING = Misconception(
    "lost something that the agent had found",
    "A fact that leaves the request is looked up again, and the agent goes in a circle.",
)
EMPTIED = Misconception(
    "kept a call but removed its result",
    "Each call needs a tool_result block with its id, and one message can hold several. "
    "To clear a result, keep its block and replace only its content.",
)


def loop_history(rng: Random, steps: int) -> list[Message]:
    messages, names = [user(f"Find the {words(rng, 3)}.")], rng.sample(WORDS, steps + 1)
    for step in range(steps):
        ids = [f"c{step + 1}{letter}" for letter in "ab"[: 1 + (steps > 2 and step % 3 == 1)]]
        found = text_block(f"Found: {names[step]} next={names[step + 1]}")
        messages.append(assistant([found, *(tool_use(call_id, "read_file") for call_id in ids)]))
        messages.append(user([tool_result(call_id, words(rng, rng.randint(30, 90))) for call_id in ids]))
    return messages


def tight_budgets(rng: Random) -> Iterator[Case]:
    for steps in (2, 2, 3, 3, 4, 5, 7, 12):
        messages = loop_history(rng, steps)
        old = messages[2:-1:2]
        total = count_history(messages)
        least = total - sum(count_message(each) - PLACEHOLDER_TOKENS * len(result_ids(each)) for each in old)
        for budget_tokens in (least, rng.randrange(least, total)):
            yield {"messages": messages, "budget_tokens": budget_tokens}


def any_budgets(rng: Random) -> Iterator[Case]:
    for steps in (0, 1, 2, 5):
        messages = loop_history(rng, steps)
        yield {"messages": messages, "budget_tokens": count_history(messages) + 9 * (steps % 2)}
    yield from tight_budgets(rng)


def fits(fit_steps: Answer, messages: list[Message], budget_tokens: int) -> list[Message]:
    sent = fit_steps(messages, budget_tokens, count_message)
    got = f"Got {brief(sent)}."
    if text_of(messages[:1]) not in text_of(sent[:1]):
        raise NO_TASK.seen(got)
    if sent[-2:] != messages[-2:]:
        raise NO_NEWEST_STEP.seen(got)
    if faults := violations(sent):
        if "without `tool_result`" in faults[0].text:
            raise EMPTIED.seen(f"{faults[0].text}\n{got}")
        concept = "A call and its result stay together or go together, and no message may be empty."
        raise Mistake("made a request that the API refuses", f"{faults[0].text}\n{got}", concept=concept)
    if (tokens := count_history(sent)) > budget_tokens:
        raise Mistake(
            "went over the budget", f"It returned {tokens} tokens (here, a word is one token). {got}"
        )
    return list(sent)


def remembers(fit_steps: Answer, messages: list[Message], budget_tokens: int) -> None:
    sent = fits(fit_steps, messages, budget_tokens)
    if count_history(messages) <= budget_tokens and sent != messages:
        concept = "Any change loses information, and makes the prompt cache miss."
        raise Mistake("changed a history that already fits", f"Got {brief(sent)}.", concept=concept)
    kept = records_in(text_of(sent))
    for (subject, field), value in records_in(text_of(messages)).items():
        if kept.get((subject, field)) != value:
            detail = f"The request no longer holds '{subject} {field}={value}'. Got {brief(sent)}."
            raise LOST_FINDING.seen(detail)


FIT_STEPS = Exercise(
    "fit_steps",
    returns=list[dict],  # type: ignore[type-arg]
    parts=(
        Part("fits", "makes a valid request that fits", tight_budgets, fits),
        Part("remembers", "keeps what the agent has found", any_budgets, remembers),
    ),
    misconceptions=(NO_TASK, NO_NEWEST_STEP, LOST_FINDING, EMPTIED),
    hints=(
        "An old step has a large part that the agent has already used, and a small part that says what it "
        "learned. Which is which?",
        "One design: keep every message, and replace the content of old results with a few words. Another: "
        "drop old steps whole, and copy the text of their replies into a message after the task.",
        "Copy the list. The old results are at indexes 2, 4, ... up to but not including the last. While "
        "the total is over the budget, replace the next of them with a new user message that has "
        'tool_result(id, "[cleared]") for each id in result_ids(message).',
    ),
    why="Results are most of the tokens, and the agent has already taken what it needs from the old ones. "
    "Each cleared result keeps its id, so the request is valid, and the agent's own words keep its findings.",
)
