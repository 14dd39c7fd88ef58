import json
import statistics
from bisect import bisect_right

from contextkeeper.budgets import TOOL_PROMPT_TOKENS
from contextkeeper.errors import BudgetError, ContextOverflowError
from support.bank import right, wrong


def room_left(limit, system, tools, reply, count):
    return limit - reply - count(system) - bool(tools) * (count(json.dumps(tools)) + TOOL_PROMPT_TOKENS)


@right("history_room")
def room_by_subtracting(limit, *rest):
    if (room := room_left(limit, *rest)) < 1:
        raise BudgetError(f"need {limit - room}, have {limit}")
    return room


@wrong("history_room", "no room for the reply")
def room_without_the_reply(limit, system, tools, reply, count):
    return room_left(limit, system, tools, 0, count)


@wrong("history_room", "leaves out the tools")
def room_without_the_tools(limit, system, tools, reply, count):
    return room_left(limit, system, [], reply, count)


@wrong("history_room", "charges for tools when there are none")
def room_always_with_a_tool_prompt(limit, system, tools, reply, count):
    return limit - reply - count(system) - count(json.dumps(tools)) - TOOL_PROMPT_TOKENS


@wrong("history_room", "returns 0 when there is no room, and does not raise")
def room_clamped_to_zero(*args):
    return max(0, room_left(*args))


@wrong("history_room", "without the numbers")
def room_with_a_bare_error(*args):
    if room_left(*args) < 1:
        raise BudgetError("too big")
    return room_left(*args)


@right("safe_threshold")
def threshold_by_trying_each(turns, limit, scale, allowed):
    for percent in range(100, 0, -1):
        if len([turn for turn in turns if percent / 100 * limit * scale + turn > limit]) <= allowed:
            return percent
    return 0


@wrong("safe_threshold", "makes room for an average turn")
def threshold_from_the_average(turns, limit, scale, allowed):
    return threshold_by_trying_each([statistics.mean(turns)], limit, scale, 0)


@wrong("safe_threshold", "ignores scale")
def threshold_trusting_the_estimate(turns, limit, scale, allowed):
    return threshold_by_trying_each(turns, limit, 1, allowed)


@wrong("safe_threshold", "ignores `allowed`, and makes room for the largest turn")
def threshold_allowing_nothing(turns, limit, scale, allowed):
    return threshold_by_trying_each(turns, limit, scale, 0)


@wrong("safe_threshold", "outside 0 to 100")
def threshold_below_zero(turns, limit, scale, allowed):
    return int(100 * (limit - sorted(turns)[-1 - allowed]) / scale / limit)


@wrong("safe_threshold", "modified its input")
def threshold_sorting_in_place(turns, *rest):
    turns.sort()
    return threshold_by_trying_each(turns, *rest)


def in_rounds(limit, fixed, wanted, weights, rounds):
    given, short = dict(fixed), dict(wanted)
    for _ in range(rounds + 1):
        room, total = limit - sum(given.values()), sum(weights[name] for name in short)
        shares = {name: room * weights[name] // total for name in short}
        given |= {name: short.pop(name) for name, share in shares.items() if share >= wanted[name]}
    return shares | given


@right("allocate")
def allocate_in_rounds(limit, fixed, wanted, weights):
    if sum(fixed.values()) > limit:
        raise BudgetError("the fixed parts do not fit")
    return in_rounds(limit, fixed, wanted, weights, len(wanted))


@wrong("allocate", "changed the size of a fixed part")
def allocate_scaling_everything(limit, fixed, wanted, weights):
    asked = fixed | wanted
    return {name: int(size * min(1, limit / sum(asked.values()))) for name, size in asked.items()}


@wrong("allocate", "over the limit")
def allocate_shares_of_the_whole_limit(limit, fixed, wanted, weights):
    return fixed | in_rounds(limit, {}, wanted, weights, 0)


@wrong("allocate", "1 too many")
def allocate_rounding_to_the_nearest(limit, fixed, wanted, weights):
    room = limit - sum(fixed.values())
    return fixed | {name: round(room * weight / sum(weights.values())) for name, weight in weights.items()}


@wrong("allocate", "did not share by weight")
def allocate_evenly(limit, fixed, wanted, weights):
    return allocate_in_rounds(limit, fixed, wanted, dict.fromkeys(weights, 1))


@wrong("allocate", "does not pass on the room that a part leaves")
def allocate_without_passing_on(*args):
    return in_rounds(*args, rounds=0)


@wrong("allocate", "passes on unused room only once")
def allocate_passing_on_once(*args):
    return in_rounds(*args, rounds=1)


@wrong("allocate", "more than it wants")
def allocate_satisfying_two_parts_at_most(limit, fixed, wanted, weights):
    given, short = dict(fixed), dict(wanted)
    for may_satisfy in (True, True, False):
        room, total = limit - sum(given.values()), sum(weights[name] for name in short)
        shares = {name: room * weights[name] // total for name in short}
        given |= {name: short.pop(name) for name in shares if may_satisfy and shares[name] >= wanted[name]}
    return shares | given


@wrong("allocate", "more than it wants")
def allocate_in_four_rounds_whatever_the_number_of_parts(limit, fixed, wanted, weights):
    if sum(fixed.values()) > limit:
        raise BudgetError("the fixed parts do not fit")
    given, short = dict(fixed), dict(wanted)
    for may_satisfy in (True, True, True, True, False):
        room, total = limit - sum(given.values()), sum(weights[name] for name in short)
        shares = {name: room * weights[name] // total for name in short}
        given |= {name: short.pop(name) for name in shares if may_satisfy and shares[name] >= wanted[name]}
    return shares | given


@wrong("allocate", "did not raise BudgetError for what cannot fit")
def allocate_into_debt(*args):
    return in_rounds(*args, rounds=len(args[2]))


@right("fit_request")
def fit_with_bisect(build, extras, limit, count):
    def needed(n):
        return count(build(extras[:n])) + build(extras[:n])["max_tokens"]

    if needed(len(extras)) <= limit:
        return build(extras)
    if not (fitting := bisect_right(range(len(extras)), limit, key=needed)):
        raise ContextOverflowError("nothing fits")
    return build(extras[: fitting - 1])


@wrong("fit_request", "no room for the reply")
def fit_the_input_only(build, extras, limit, count):
    return fit_with_bisect(build, extras, limit + build([])["max_tokens"], count)


@wrong("fit_request", "over the limit")
def fit_without_recounting(build, extras, limit, count):
    request = build(extras)
    return request if count(request) + request["max_tokens"] <= limit else build(extras[:-1])


@wrong("fit_request", "the first n extras")
def fit_dropping_the_best(build, extras, limit, count):
    return fit_with_bisect(build, extras[::-1], limit, count)


@wrong("fit_request", "returns a request that cannot fit, and does not raise")
def fit_or_send_anyway(build, *rest):
    try:
        return fit_with_bisect(build, *rest)
    except ContextOverflowError:
        return build([])


@wrong("fit_request", "tries the extras one at a time, which takes too many counts")
def fit_one_at_a_time(build, extras, limit, count):
    for n in range(len(extras), -1, -1):
        request = build(extras[:n])
        if count(request) + request["max_tokens"] <= limit:
            return request
    raise ContextOverflowError("nothing fits")


@wrong("fit_request", "treats an exact fit as too large")
def fit_with_a_token_to_spare(build, extras, limit, count):
    return fit_with_bisect(build, extras, limit - 1, count)


@wrong("allocate", "refused what can fit")
def allocate_refusing_an_exact_fit(limit, fixed, wanted, weights):
    if sum(fixed.values()) >= limit:
        raise BudgetError("the fixed parts do not fit")
    return allocate_in_rounds(limit, fixed, wanted, weights)


@wrong("history_room", "refused what can fit")
def room_refusing_the_last_token(limit, *rest):
    return (
        room_by_subtracting(limit, *rest) if room_left(limit, *rest) != 1 else room_by_subtracting(0, *rest)
    )


@wrong("safe_threshold", "rounds the threshold to the nearest percent")
def threshold_rounded_to_the_nearest(turns, limit, scale, allowed):
    return max(0, round(100 * (limit - sorted(turns)[-1 - allowed]) / scale / limit))


@right("safe_threshold")
def threshold_from_the_share_left(turns, limit, scale, allowed):
    return max(0, int((1 - sorted(turns)[-1 - allowed] / limit) / scale * 100))
