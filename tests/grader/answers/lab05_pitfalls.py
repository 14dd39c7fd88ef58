from copy import deepcopy
from itertools import groupby
from random import Random

from contextgrader.labs.histories import count_message, history
from contextkeeper.errors import ContextOverflowError, SummaryError
from contextkeeper.pruning import INTERRUPTED, drop_oldest
from contextlab.material.outage import OUTAGE
from contextlab.messages import (
    call_ids,
    exchanges,
    reply_text,
    result_ids,
    starts_exchange,
    text_of,
    tool_result,
    user,
)
from support.bank import right, wrong


@right("safe_cut")
def cut_by_trying_each(messages, target):
    def whole(kept):
        calls = {call_id for message in kept for call_id in call_ids(message)}
        return all(calls.issuperset(result_ids(message)) for message in kept)

    return max(cut for cut in range(target + 1) if whole(messages[cut:]))


@wrong("safe_cut", "leaves the cut on a tool result")
def cut_at_the_target(messages, target):
    return target


@wrong("safe_cut", "leaves the cut on a tool result")
def cut_at_the_next_user_message(messages, target):
    while target < len(messages) and messages[target]["role"] != "user":
        target += 1
    return target


@wrong("safe_cut", "moves the cut forward, not back")
def cut_after_the_results(messages, target):
    while target < len(messages) and result_ids(messages[target]):
        target += 1
    return target


@wrong("safe_cut", "steps back only once")
def cut_one_step_back(messages, target):
    return target - bool(target < len(messages) and result_ids(messages[target]))


@wrong("safe_cut", "goes back to the start of the exchange")
def cut_at_an_exchange(messages, target):
    return max(cut for cut in range(target + 1) if starts_exchange(messages[cut]))


@wrong("safe_cut", "IndexError")
def cut_looks_past_the_end(messages, target):
    while result_ids(messages[target]):
        target -= 1
    return target


def summarised(text, ask, max_tokens, retry=("max_tokens",), tries=2, read=reply_text):
    for attempt in range(tries):
        reply = ask(text, max_tokens * 2**attempt)
        if reply.stop_reason == "end_turn" and read(reply).strip():
            return read(reply)
        if reply.stop_reason not in retry:
            break
    raise SummaryError(reply.stop_reason)


@right("whole_summary")
def summary_of_the_repr(messages, ask, max_tokens):
    return summarised(repr(messages), ask, max_tokens)


@wrong("whole_summary", "did not show the summariser a text block")
def summary_with_placeholders(messages, ask, max_tokens):
    contents = (message["content"] for message in messages)
    return summarised(
        "\n".join(c if isinstance(c, str) else "[tool call]" for c in contents), ask, max_tokens
    )


@wrong("whole_summary", "did not show the summariser a tool's name")
def summary_without_the_tools_names(messages, ask, max_tokens):
    return summarised(text_of(messages), ask, max_tokens)


@wrong("whole_summary", "cut a long text short")
def summary_of_the_first_200(messages, ask, max_tokens):
    return summarised("\n".join(str(message["content"][:200]) for message in messages), ask, max_tokens)


@wrong("whole_summary", "cut off, refused or blank")
def summary_ignores_stop_reason(messages, ask, max_tokens):
    return reply_text(ask(repr(messages), max_tokens))


@wrong("whole_summary", "reads only content[0] of the reply")
def summary_from_the_first_block(messages, ask, max_tokens):
    return summarised(repr(messages), ask, max_tokens, read=lambda reply: reply.content[0].text)


@wrong("whole_summary", "retry just once")
def summary_doubles_for_ever(messages, ask, max_tokens):
    return summarised(repr(messages), ask, max_tokens, tries=1_000)


@wrong("whole_summary", "only when cut off")
def summary_retries_a_refusal(messages, ask, max_tokens):
    return summarised(repr(messages), ask, max_tokens, retry=("max_tokens", "refusal"))


def shrunk(messages, budget, count, steps, keep_worse=False, complaint="{} tokens is over {}"):
    steps = list(steps)
    while count(messages) > budget:
        if not steps:
            raise ContextOverflowError(complaint.format(count(messages), budget))
        attempt = steps[0](messages)
        saved = count(attempt) < count(messages)
        messages = attempt if saved or keep_worse else messages
        steps = steps if saved else steps[1:]
    return messages


@right("shrink_to_fit")
def shrink_in_one_loop(*args):
    return shrunk(*args)


@wrong("shrink_to_fit", "does not fit")
def shrink_checks_just_once_more(messages, budget, count, steps):
    for _ in range(2):
        if count(messages) > budget:
            messages = steps[0](messages)
    return messages


@wrong("shrink_to_fit", "kept repeating")
def shrink_until_it_fits(messages, budget, count, steps):
    while count(messages) > budget:
        messages = steps[0](messages)
    return messages


@wrong("shrink_to_fit", "made things worse")
def shrink_keeps_a_longer_summary(*args):
    return shrunk(*args, keep_worse=True)


@wrong("shrink_to_fit", "treats an exact fit as too large")
def shrink_past_an_exact_fit(messages, budget, count, steps):
    return shrunk(messages, budget - 1, count, steps)


@wrong("shrink_to_fit", "left the numbers out")
def shrink_with_a_vague_error(*args):
    return shrunk(*args, complaint="irreducible context")


def repaired(messages, is_error=True, horizon=None, whole_turns=True):
    mended, owed = [], []
    for index, message in enumerate(messages, 1):
        later = messages[index:][:horizon]
        mended.append(message)
        owed += [call for call in call_ids(message) if not any(call in result_ids(each) for each in later)]
        if owed and not (whole_turns and later and later[0]["role"] == "assistant"):
            mended.append(user([tool_result(call, INTERRUPTED, is_error=is_error) for call in owed]))
            owed = []
    return mended


@right("answer_interrupted")
def repair_by_looking_ahead(messages):
    return repaired(messages)


@right("answer_interrupted")
def repair_from_the_next_turn_alone(messages):
    turns = [list(turn) for _, turn in groupby(messages, key=lambda message: message["role"])]
    mended = []
    for turn, following in zip(turns, [*turns[1:], []], strict=False):
        done = {call for message in following for call in result_ids(message)}
        owed = [call for message in turn for call in call_ids(message) if call not in done]
        errors = [tool_result(call, INTERRUPTED, is_error=True) for call in owed]
        mended += [*turn, user(errors)] if errors else turn
    return mended


@wrong("answer_interrupted", "removed or changed")
def repair_by_deleting_the_call(messages):
    answered = {call for message in messages for call in result_ids(message)}
    return [message for message in messages if answered.issuperset(call_ids(message))]


@wrong("answer_interrupted", "left a call unanswered")
def repair_only_the_end(messages):
    return messages[:-1] + repaired(messages[-1:])


@wrong("answer_interrupted", "already had a result")
def repair_looks_one_message_ahead(messages):
    return repaired(messages, horizon=1)


@wrong("answer_interrupted", "leaves out is_error=True")
def repair_with_ordinary_results(messages):
    return repaired(messages, is_error=False)


@wrong("answer_interrupted", "answers after each assistant message, not after the whole turn")
def repair_in_mid_turn(messages):
    return repaired(messages, whole_turns=False)


def verify(prune, tools=0.5, copy=deepcopy, smallest=lambda messages: 0):
    messages = history(Random(3), 5, tools=tools, longest=2)
    groups, total = exchanges(messages), sum(map(count_message, messages))
    for budget in range(smallest(messages), total + 2):
        given = copy(messages)
        sent = prune(given, budget, lambda message: count_message(message))
        places = [groups.index(group) for group in exchanges(sent)]  # ValueError counts as a catch
        assert places == sorted({*places, len(groups) - 1})
        assert sum(map(count_message, sent)) <= budget or len(places) == 1
        assert budget < total or len(places) == len(groups)
        assert given == messages


@right("verify_pruner")
def verify_on_a_random_history(prune):
    verify(prune)


@right("verify_pruner")
def verify_on_one_shared_history(prune):
    before, groups = deepcopy(OUTAGE), exchanges(OUTAGE)
    for budget in range(len(before) + 1):
        sent = prune(OUTAGE, budget, lambda message: 1)
        assert before == OUTAGE
        assert exchanges(sent) == [*(group for group in groups[:-1] if group[0] in sent), groups[-1]]
        assert sent == before if budget == len(before) else len(sent) <= max(budget, 1)


def verify_as_it_grows(prune, forgets=""):
    def count(message):
        return 1 + len(text_of([message])) // 20

    for messages in (OUTAGE[:end] for end in (4, 9, len(OUTAGE))):
        groups, total = exchanges(messages), sum(map(count, messages))
        for budget in range(1, total + 1):
            given = deepcopy(messages)
            sent = prune(given, budget, count)
            roomy = sum(map(count, groups[-1])) <= budget
            holds = {
                "whole": exchanges(sent) == [group for group in groups if group[0] in sent],
                "newest": groups[-1] in exchanges(sent),
                "budget": not roomy or sum(map(count, sent)) <= budget,
                "only the newest": roomy or sent == groups[-1],
                "all": budget < total or sent == messages,
                "unmodified": given == messages,
            }
            assert all(held for promise, held in holds.items() if promise != forgets)


@right("verify_pruner")
def verify_at_several_lengths(prune):
    verify_as_it_grows(prune)


@wrong("verify_pruner", "drops the newest")
def verify_forgets_the_newest(prune):
    verify_as_it_grows(prune, forgets="newest")


@wrong("verify_pruner", "has no assert for a promise that the pruner broke")
def verify_forgets_the_budget(prune):
    verify_as_it_grows(prune, forgets="budget")


@wrong("verify_pruner", "returns everything")
def verify_excuses_anything_when_nothing_fits(prune):
    verify_as_it_grows(prune, forgets="only the newest")


@wrong("verify_pruner", "never gives the pruner an input that shows its bug")
def verify_nothing_much(prune):
    assert prune([user("Hello")], 10, count_message) == [user("Hello")]


@wrong("verify_pruner", "failed a correct pruner")
def verify_rejects_everything(prune):
    raise AssertionError("broken")


@wrong("verify_pruner", "failed a correct pruner")
def verify_against_one_right_answer(prune):
    messages = history(Random(3), 5, tools=0.5)
    for budget in range(80):
        assert prune(deepcopy(messages), budget, count_message) == drop_oldest(
            messages, budget, count_message
        )


@wrong("verify_pruner", "tool ")
def verify_only_on_chat(prune):
    verify(prune, tools=0)


@wrong("verify_pruner", "newest exchange alone is too large")
def verify_only_roomy_budgets(prune):
    verify(prune, smallest=lambda messages: sum(map(count_message, exchanges(messages)[-1])))


@wrong("answer_interrupted", "returned the list that it was given")
def repair_hands_back_a_complete_history(messages):
    answered = [call_id for message in messages for call_id in result_ids(message)]
    sent = []
    for _, group in groupby(messages, key=lambda message: message["role"]):
        turn = list(group)
        owed = [call_id for message in turn for call_id in call_ids(message) if call_id not in answered]
        sent += turn + [user([tool_result(each, INTERRUPTED, is_error=True) for each in owed])] * bool(owed)
    return messages if sent == messages else sent
