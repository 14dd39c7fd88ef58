"""What a request cost, and what the next will read from the cache."""

from collections.abc import Iterator
from math import isclose
from random import Random
from typing import Any

from contextgrader.answer import Answer
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextkeeper import costs
from contextlab import pricing
from contextlab.models import CACHE_READ, CACHE_WRITE_5M

Usage = dict[str, Any]
WRITTEN, READ = "cache_creation_input_tokens", "cache_read_input_tokens"


def some_usage(rng: Random, *cache_fields: str) -> Usage:
    usage = {"input_tokens": 100 * rng.randint(1, 9), "output_tokens": 10 * rng.randint(1, 9)}
    return usage | {name: 1_000 * rng.randint(1, 9) for name in cache_fields}


def priced(rng: Random, usage: Usage) -> Case:
    price = rng.choice([0.1, 2, 3, 5])
    return {"usage": usage, "input_price": price, "output_price": price * rng.choice([4, 5])}


def usages(rng: Random) -> Iterator[Case]:
    none = dict.fromkeys([WRITTEN, READ, "iterations"])
    for unused in ({WRITTEN: 0, READ: 0}, {}, none):
        for fields in ((), (READ,), (WRITTEN,), (WRITTEN, READ)):
            yield priced(rng, unused | some_usage(rng, *fields))


def compacted_usages(rng: Random) -> Iterator[Case]:
    for compactions, fields in ((1, ()), (1, (READ,)), (0, ()), (1, (WRITTEN, READ)), (2, (WRITTEN,))):
        reply = some_usage(rng, *fields)
        steps = [some_usage(rng, *fields) | {"input_tokens": 60_000} for _ in range(compactions)]
        iterations = [*({"type": "compaction"} | step for step in steps), {"type": "message"} | reply]
        yield priced(rng, reply | {"iterations": iterations})


def request_dollars(usage: Usage, input_price: float, output_price: float) -> float:
    write, read = CACHE_WRITE_5M, CACHE_READ
    steps = usage.get("iterations") or [usage]
    inputs = sum(s["input_tokens"] + write * (s.get(WRITTEN) or 0) + read * (s.get(READ) or 0) for s in steps)
    return float(inputs * input_price + sum(s["output_tokens"] for s in steps) * output_price) / 1e6


def bills_every_token(answer: Answer, usage: Usage, input_price: float, output_price: float) -> None:
    got, expected = (
        answer(usage, input_price, output_price),
        request_dollars(usage, input_price, output_price),
    )
    if not isclose(got, expected):
        raise Mistake("got the bill wrong", f"Expected {expected:.8g} dollars, got {got:.8g}.")


def traffic(rng: Random, prompts: str, times: list[int] | None = None, minimum: int = 0) -> Case:
    """`prompts` has a word for each prompt and a letter for each block. A minimum is in blocks of "Sab"."""
    blocks = sorted(set(prompts) - {" "})
    tokens = dict(zip(blocks, rng.sample(range(10, 200, 10), len(blocks)), strict=True))
    return {
        "prompts": [list(prompt) for prompt in prompts.split()],
        "tokens": tokens,
        "times": times or list(range(len(prompts.split()))),
        "minimum_tokens": sum(tokens[block] for block in "Sab"[:minimum]),
    }


def wandering(rng: Random, length: int) -> str:
    """A conversation that mostly grows, and is sometimes pruned or taken back a step."""
    prompts = ["Sab"]
    for block in "cdefghijk"[:length]:
        last = prompts[-1]
        prompts.append(rng.choice([last, last, "S" + last[2:], last[:-1]]) + block)
    return " ".join(prompts)


def busy_traffic(rng: Random) -> Iterator[Case]:
    shapes = ("Sa", "Sa Sa", "Sa Sab", "Sa Ta", "Sab Sbc", "Sab Sac", "Sab Sa", "Sa Sab Sabc", "Sa Sb Sac")
    for prompts in (*shapes, "Sab Sa Sabc", "S S", *(wandering(rng, length) for length in (3, 5, 9))):
        yield traffic(rng, prompts)


def awkward_traffic(rng: Random) -> Iterator[Case]:
    yield from (traffic(rng, "Sa Sab Sb", minimum=blocks) for blocks in (1, 2, 3))
    yield from (traffic(rng, "Sa Sab", [0, pause]) for pause in (299, 300, 900))
    for prompts in ("Sa Sa Sa", "Sa Sab Sac", "Sa Sab Sb", "Sa Sb Sab"):
        yield traffic(rng, prompts, [0, 200, 400])
    for length in (4, 6, 9):
        times = sorted(rng.sample(range(0, 2_000, 50), length + 1))
        yield traffic(rng, wandering(rng, length), times, rng.randint(0, 3))


def predicts_reads(
    cache_reads: Answer,
    prompts: list[list[str]],
    tokens: dict[str, int],
    times: list[int],
    minimum_tokens: int,
) -> None:
    reads = cache_reads(prompts, tokens, times, minimum_tokens)
    expected = costs.cache_reads(prompts, tokens, times, minimum_tokens)
    if reads == expected:
        return
    detail = f"Expected {expected}, got {reads}."
    if len(reads) != len(prompts):
        raise Mistake("did not give one number for each prompt", detail)
    at = next(index for index, read in enumerate(reads) if read != expected[index])
    if reads[at] < expected[at]:
        raise Mistake("gave too few tokens" if reads[at] else "missed a stored prefix", detail)
    if reads[at] < minimum_tokens:
        concept = "A prefix under the minimum is not stored, and the API does not say so."
        raise Mistake("read a prefix that was too small to be stored", detail, concept=concept)
    if reads[at] <= costs.cache_reads(prompts, tokens, [0] * len(times), minimum_tokens)[at]:
        concept = "Each prefix has its own five minutes, from when it was last stored or read."
        raise Mistake("read a prefix that had expired", detail, concept=concept)
    concept = "A prefix is stored only if an earlier prompt had a breakpoint at its end."
    raise Mistake("read something that was never stored", detail, concept=concept)


REQUEST_DOLLARS = Exercise(
    "request_dollars",
    returns=float,
    parts=(
        Part("prices", "prices input, cache writes, cache reads and output", usages, bills_every_token),
        Part("iterations", "bills a compaction, and the reply once", compacted_usages, bills_every_token),
    ),
    hints=(
        "A request with a compaction is several calls to the model. Which of them do the top-level fields "
        "cover?",
        "Price one step first. Then the whole is a sum over a list of steps, which may be just [usage].",
        'Take steps = usage.get("iterations") or [usage]. Read each field with step.get(name) or 0. Weight '
        "writes and reads by their multiples, apply the two prices, and divide the sum by a million.",
    ),
    why="The three input fields do not overlap, so each is priced once. When there are iterations they "
    "replace the top-level fields, because the reply is one of them. `or 0` covers a field that is missing "
    "and one that is None.",
    library=(pricing.dollars,),
)

CACHE_READS = Exercise(
    "cache_reads",
    returns=list[int],
    parts=(
        Part("matches", "reads the longest prefix stored at a breakpoint", busy_traffic, predicts_reads),
        Part("forgets", "honours the minimum and the five minutes", awkward_traffic, predicts_reads),
    ),
    hints=(
        "The cache does not compare a prompt with the one before. It holds whole prefixes, and a prompt "
        "either starts with one of them or does not.",
        "Keep a dict from each stored prefix, as a tuple, to when it was last used. For each prompt, read "
        "first and store afterwards.",
        "Among the stored prefixes younger than CACHE_SECONDS, find the longest with prompt[:len(prefix)] == "
        "prefix, and note its tokens. Then set the time of that prefix, of prompt[:1] and of the whole "
        "prompt to now, skipping any under the minimum.",
    ),
    why="Only prefixes that ended at a breakpoint are keys, so a shared beginning with no breakpoint is "
    "not read. Reading comes before storing, so a prompt cannot read itself. A read renews the "
    "prefix's time, so a prefix in regular use does not expire.",
    library=(costs.cache_reads,),
)
