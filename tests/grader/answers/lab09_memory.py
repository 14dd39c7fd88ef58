import math
import re
from datetime import UTC, datetime, timedelta

from contextkeeper.errors import BudgetError
from contextlab.memories import figures, name_words
from support.bank import right, wrong


def tidy(text):
    return " ".join(name_words(text))


def linked(text, aliases, *, edge=r"\b", longest_first=True, spell=tidy):
    names = sorted(
        {spell(name) for names in aliases.values() for name in names}, key=len, reverse=longest_first
    )
    found = re.findall(f"{edge}(?:{'|'.join(names)}){edge}", spell(text)) if names else []
    return [{entity for entity in aliases if name in map(spell, aliases[entity])} for name in found]


@right("link_entities")
def link_with_one_pattern(text, aliases):
    return linked(text, aliases)


@wrong("link_entities", "found more names than the text has")
def link_substrings(text, aliases):
    return linked(text, aliases, edge="")


@wrong("link_entities", "missed a name")
def link_in_lower_case_only(text, aliases):
    return linked(text, aliases, spell=str.lower)


@wrong("link_entities", "longest name")
def link_the_first_name_that_fits(text, aliases):
    return linked(text, aliases, longest_first=False)


@wrong("link_entities", "keeps only the last id of a shared name")
def link_to_the_last_owner(text, aliases):
    return [{max(ids)} for ids in linked(text, aliases)]


def exact_age(elapsed):
    return max(elapsed, timedelta(0)) / timedelta(days=1)


def ranked_by(memories, similarities, now, weights, *, age=exact_age, scale=10, half_life=365, floor=0):
    scores = {}
    for memory, similarity in zip(memories, similarities, strict=True):
        days = age(now - memory.when)
        importance = memory.importance / scale * math.exp(-math.log(2) * days / half_life)
        signals = similarity, importance, max(floor, (180 - days) / 180)
        scores[memory] = math.fsum(w * signal for w, signal in zip(weights, signals, strict=True))
    return sorted(memories, key=scores.get, reverse=True)


@right("rank_memories")
def rank_with_a_table_of_scores(*arguments):
    return ranked_by(*arguments)


@wrong("rank_memories", "raised TypeError")
def rank_by_a_clock_with_no_time_zone(memories, similarities, now, weights):
    return ranked_by(memories, similarities, datetime.now(), weights)


@wrong("rank_memories", "measures age from the computer's clock, not from `now`")
def rank_by_the_real_clock(memories, similarities, now, weights):
    return ranked_by(memories, similarities, datetime.now(UTC), weights)


@wrong("rank_memories", "scale importance")
def rank_with_importance_out_of_ten(*arguments):
    return ranked_by(*arguments, scale=1)


@wrong("rank_memories", "does not let importance fade")
def rank_without_decay(*arguments):
    return ranked_by(*arguments, half_life=math.inf)


@wrong("rank_memories", "below 0")
def rank_with_negative_recency(*arguments):
    return ranked_by(*arguments, floor=-math.inf)


@wrong("rank_memories", "counts only whole days of age")
def rank_by_whole_days(*arguments):
    return ranked_by(*arguments, age=lambda elapsed: max(elapsed.days, 0))


@wrong("rank_memories", "gives a memory from the future a negative age")
def rank_with_negative_ages(*arguments):
    return ranked_by(*arguments, age=lambda elapsed: elapsed / timedelta(days=1))


def by_date(memories):
    return sorted(memories, key=lambda memory: memory.when)


def selected(ranked, budget_tokens, count, percent, *, pins=True, passes=3):
    chosen = [memory for memory in ranked if memory.pinned and pins]
    room = budget_tokens - sum(map(count, chosen))
    if room < 0:
        raise BudgetError("the pins do not fit")
    share = int(room * percent / 100)
    for order, allowance in [(ranked, share), (by_date(ranked)[::-1], room - share), (ranked, None)][:passes]:
        ceiling = budget_tokens if allowance is None else sum(map(count, chosen)) + allowance
        for memory in order:
            if memory not in chosen and sum(map(count, [*chosen, memory])) <= ceiling:
                chosen.append(memory)
    return chosen


@right("select_memories")
def select_up_to_ceilings(*arguments):
    return by_date(selected(*arguments))


@wrong("select_memories", "went over the budget")
def select_by_an_average_size(ranked, budget_tokens, count, percent):
    size = min(map(count, ranked), default=1)
    return by_date(
        selected(ranked, budget_tokens, lambda memory: count(memory) if memory.pinned else size, percent)
    )


@wrong("select_memories", "dropped a pinned memory")
def select_without_pins(*arguments):
    return by_date(selected(*arguments, pins=False))


@wrong("select_memories", "has no third pass, or does not give it all the room that is left")
def select_in_two_passes(*arguments):
    return by_date(selected(*arguments, passes=2))


@wrong("select_memories", "oldest first")
def select_in_the_order_chosen(*arguments):
    return selected(*arguments)


@wrong("select_memories", "fills the whole budget by rank, with no share for the newest")
def select_by_rank_alone(ranked, budget_tokens, count, percent):
    return by_date(selected(ranked, budget_tokens, count, 100))


@wrong("select_memories", "did not raise BudgetError")
def select_pins_whatever_they_cost(ranked, budget_tokens, count, percent):
    pinned_tokens = sum(count(memory) for memory in ranked if memory.pinned)
    return by_date(selected(ranked, max(budget_tokens, pinned_tokens), count, percent))


def days_of(memories, figure=None):
    return {memory.when.date() for memory in memories if figure is None or figure in figures(memory.text)}


def all_figures(memories):
    return figures(" ".join(memory.text for memory in memories))


@right("is_faithful")
def faithful_one_figure_at_a_time(before, after):
    for figure in [None, *all_figures(before + after)]:
        was, now = days_of(before, figure), days_of(after, figure)
        if now - was or max(was) not in now:
            return False
    return True


@wrong("is_faithful", "compares the figures without their days")
def faithful_without_dates(before, after):
    return all_figures(before) == all_figures(after)


@wrong("is_faithful", "invented figure")
def faithful_if_nothing_is_lost(before, after):
    return all_figures(before) <= all_figures(after)


@wrong("is_faithful", "earlier repeat")
def faithful_only_if_every_day_stays(before, after):
    return all(days_of(before, each) == days_of(after, each) for each in [None, *all_figures(before + after)])


@wrong("is_faithful", "accepts a figure that survives only on an earlier day")
def faithful_if_any_mention_stays(before, after):
    placed = all(days_of(after, each) <= days_of(before, each) for each in [None, *all_figures(after)])
    return placed and all_figures(before) == all_figures(after) and max(days_of(before)) in days_of(after)


@right("link_entities")
def link_by_shrinking_the_rest_of_the_text(text, aliases):
    names = {}
    for entity, known in aliases.items():
        for name in known:
            names.setdefault(tuple(name_words(name)), set()).add(entity)
    words, found, i = name_words(text), [], 0
    while i < len(words):
        for j in range(len(words), i, -1):
            if tuple(words[i:j]) in names:
                found.append(names[tuple(words[i:j])])
                i = j
                break
        else:
            i += 1
    return found


def carried(ranked, budget_tokens, count, first_share, *, second_share=None, roll_over=False):
    chosen = {memory for memory in ranked if memory.pinned}
    room = budget_tokens - sum(map(count, chosen))
    if room < 0:
        raise BudgetError("the pins do not fit")

    def take(order, allowance):
        for memory in order:
            if memory not in chosen and count(memory) <= allowance:
                chosen.add(memory)
                allowance -= count(memory)
        return allowance

    left = take(ranked, first_share(room))
    share = second_share(room) if second_share else room - first_share(room)
    newest = by_date(ranked)[::-1]
    take(ranked, take(newest, share + left) if roll_over else left + take(newest, share))
    return by_date(chosen)


@right("select_memories")
def select_by_adding_up_the_leftovers(ranked, budget_tokens, count, percent):
    return carried(ranked, budget_tokens, count, lambda room: room * percent // 100)


@wrong("select_memories", "loses a token to floating point in the first share")
def select_with_a_float_share(ranked, budget_tokens, count, percent):
    return carried(ranked, budget_tokens, count, lambda room: int(room * (percent / 100)))


@wrong("select_memories", "lets the second pass spend what the first one left")
def select_gives_the_first_leftover_to_the_newest(ranked, budget_tokens, count, percent):
    return carried(ranked, budget_tokens, count, lambda room: room * percent // 100, roll_over=True)


@wrong("select_memories", "left room unused")
def select_rounds_both_shares_down(ranked, budget_tokens, count, percent):
    first, second = (lambda room: room * percent // 100), (lambda room: room * (100 - percent) // 100)
    return carried(ranked, budget_tokens, count, first, second_share=second)


@wrong("select_memories", "although the pins fit")
def select_refuses_an_exact_fit(ranked, budget_tokens, count, percent):
    if sum(count(memory) for memory in ranked if memory.pinned) == budget_tokens:
        raise BudgetError("the pins do not fit")
    return by_date(selected(ranked, budget_tokens, count, percent))


@wrong("is_faithful", "invented day")
def faithful_ignores_new_days_without_figures(before, after):
    known = [memory for memory in after if figures(memory.text) or memory.when.date() in days_of(before)]
    return faithful_one_figure_at_a_time(before, known)
