from functools import partial
from random import Random

import pytest

from contextkeeper.budgets import (
    allocate,
    count_request,
    fit_request,
    safe_threshold,
    turn_sizes,
)
from contextkeeper.errors import BudgetError, ContextOverflowError
from contextlab import MAIN_MODEL, client, prompt_tokens, sample, user
from contextlab.material import QUERY_WEIGHTS, classify_query
from contextlab.material.passages import PASSAGES


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("When does the ferry leave?", "simple"),
        ("Is there a shoulder of lamb on the planet?", "simple"),
        ("", "simple"),
        ("What DID WE agree?", "history-dependent"),
        ("Review the plan in the light of her history.", "complex"),
    ],
)
def test_queries_are_classified(question, kind):
    assert classify_query(question) == kind
    assert sum(QUERY_WEIGHTS[kind].values()) == 100


@pytest.mark.parametrize(("documents", "expected"), [(900, (200, 600)), (300, (500, 300))])
def test_the_documented_allocations(documents, expected):
    wanted, weights = {"history": 900, "documents": documents}, {"history": 1, "documents": 3}
    assert tuple(allocate(1_000, {"reply": 200}, wanted, weights).values()) == (200, *expected)


@pytest.mark.parametrize("seed", range(50))
def test_an_allocation_uses_all_that_is_wanted_and_no_more_than_the_limit(seed):
    rng = Random(seed)
    wanted = {f"part {number}": rng.randint(0, 900) for number in range(rng.randint(0, 6))}
    limit_tokens = rng.randint(100, 3_000)
    given = allocate(limit_tokens, {"reply": 100}, wanted, {name: rng.randint(1, 9) for name in wanted})
    assert given["reply"] == 100
    assert all(0 <= given[name] <= wanted[name] for name in wanted)
    assert sum(given.values()) == min(limit_tokens, 100 + sum(wanted.values()))


def test_fixed_parts_that_do_not_fit_are_refused_with_the_numbers():
    with pytest.raises(BudgetError, match=r"\(system, reply\) need 1,200 tokens but limit_tokens is 1,000"):
        allocate(1_000, {"system": 900, "reply": 300}, {}, {})


def build(texts):
    job = sample("coding", exchanges=1)
    messages = [user("".join([*texts, "Where may dogs stay?"]))]
    return {
        "model": MAIN_MODEL,
        "system": job.system,
        "tools": job.tools,
        "messages": messages,
        "max_tokens": 200,
    }


def test_the_count_is_what_the_same_request_is_billed():
    api, request = client(), build([]) | {"metadata": {"user_id": "someone"}}
    assert count_request(api, request) == prompt_tokens(api.messages.create(**request).usage)


@pytest.mark.parametrize("limit_tokens", [1_300, 2_000, 2_900])
def test_a_fitted_request_is_answered_and_one_more_extra_would_not_fit(limit_tokens):
    api, texts = client(window_tokens=limit_tokens), [passage.text for passage in PASSAGES]
    request = fit_request(build, texts, limit_tokens, partial(count_request, api))
    kept = sum(text in request["messages"][0]["content"] for text in texts)
    assert api.messages.create(**request).stop_reason == "end_turn"
    assert (
        count_request(api, request) + 200 <= limit_tokens < count_request(api, build(texts[: kept + 1])) + 200
    )


def test_a_request_that_can_never_fit_is_refused_with_the_numbers():
    with pytest.raises(ContextOverflowError, match="need 290 tokens but limit_tokens is 250"):
        fit_request(build, ["a"], 250, lambda request: 90)


@pytest.mark.parametrize(
    ("turns", "scale", "allowed", "percent"),
    [
        ([120, 255, 40], 1, 0, 74),
        ([120, 255, 40], 1, 1, 88),
        ([200], 1.25, 0, 64),
        ([1_500, 100], 1, 0, 0),
        ([0], 1, 0, 100),
    ],
)
def test_the_highest_safe_threshold(turns, scale, allowed, percent):
    assert safe_threshold(turns, 1_000, scale, allowed) == percent


def test_turn_sizes_add_up_to_the_request_whatever_is_fixed():
    api, job = client(), sample("coding", exchanges=6)

    def count(messages):
        fixed = {"model": MAIN_MODEL, "system": job.system, "tools": job.tools}
        return api.messages.count_tokens(messages=messages, **fixed).input_tokens

    sizes = turn_sizes(job.messages, count)
    assert len(sizes) == 6
    assert sum(sizes) == count([*job.messages, user(".")]) - count([user(".")])
