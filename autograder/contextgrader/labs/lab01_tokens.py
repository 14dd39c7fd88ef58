"""Checks for lab 01: the bill, an estimate for text, an estimate for messages, and calibration."""

import json
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from math import isclose
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief, versus
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import count_words, words
from contextkeeper import tokens
from contextkeeper.tokens import MESSAGE_TOKENS, TOOL_BLOCK_TOKENS
from contextlab import tokenizer
from contextlab.material.passages import PASSAGES, Passage
from contextlab.messages import (
    Block,
    CountText,
    Message,
    assistant,
    block_text,
    text_block,
    tool_result,
    tool_use,
    user,
)

JOINED_SLACK = 0.05  # an estimate that suits two passages may round differently on the pair
MOST_AVERAGE_RATIO = 1.4
IMAGE_TOKENS = 700
SAMPLES = {"a letter": "a", "a space": " ", "a digit": "7", "a Chinese character": "书"}

ONE_SIZE = Misconception(
    "gives every character the same size",
    "A letter is less than half a token, a digit about one, and a Chinese character more than one. No "
    "single size is right for all three.",
)
WORDS = Misconception(
    "counts words, not characters", "Chinese has no spaces between words, and code and JSON have few."
)
BYTES = Misconception(
    "gives every byte the same size",
    "A letter and a digit are one byte each, but the digit is more than twice as many tokens.",
)
ROUNDS_EACH = Misconception(
    "gives each character a whole number of tokens", "Add up the fractions first. Round up only the total."
)
SMALL_SYMBOLS = Misconception(
    "gives digits and punctuation the size of a letter",
    "Letters join into long tokens. A digit, a quote or a bracket is often a whole token.",
)


def conversations(rng: Random, with_system: bool = False) -> Iterator[Case]:
    for size in (0, 1, 2, 3, 8, 40) if with_system else (2, 1, 3, 4, 8, 40):
        turns = [(10 * rng.randint(1, 9), 100 * rng.randint(1, 9)) for _ in range(size)]
        yield {"turns": turns, "system_tokens": 1_000 * rng.randint(1, 5) * with_system}


def bills_the_past(billed_input: Answer, turns: list[tuple[int, int]], system_tokens: int) -> None:
    got, expected = billed_input(turns, system_tokens), tokens.billed_input(turns, system_tokens)
    if got != expected:
        fault = (
            "got a turn's bill wrong" if len(got) == len(turns) else "did not give one number for each turn"
        )
        raise Mistake(fault, versus(expected, got))


def passages(kinds: tuple[str, ...], rng: Random) -> Iterator[Case]:
    chosen = [passage for passage in PASSAGES if passage.kind in kinds]
    for passage in sorted(chosen, key=lambda passage: len(passage.text)):
        yield {"text": passage.text, "_kind": passage.kind, "_count": passage.tokens, "_slack": 0}
    for size in (2, 3):
        for kind in kinds:
            joined = rng.sample([passage for passage in chosen if passage.kind == kind], size)
            text, count = "".join(each.text for each in joined), sum(each.tokens for each in joined)
            yield {"text": text, "_kind": kind, "_count": count, "_slack": JOINED_SLACK}


def is_safe(estimate_tokens: Answer, text: str, _kind: str, _count: int, _slack: float = 0) -> None:
    got = estimate_tokens(text)
    detail = f"This text counts {_count:,} tokens, so expected {_count:,} to {2 * _count:,}; got {got:,}."
    if got < _count * (1 - _slack):
        raise by_its_sizes(estimate_tokens, f"is too low on {_kind}", detail)
    if got > 2 * _count * (1 + _slack):
        raise by_its_sizes(estimate_tokens, f"is more than double the count on {_kind}", detail)


def by_its_sizes(estimate_tokens: Answer, fault: str, detail: str) -> Mistake:
    """Measure the size that the answer gives to each kind of character, which shows its method."""
    sizes = {kind: estimate_tokens(character * 1_000) / 1_000 for kind, character in SAMPLES.items()}
    detail += f"\nIt gives {', '.join(f'{size:.2f} tokens to {kind}' for kind, size in sizes.items())}."
    letter, *_, chinese = sizes.values()
    word = estimate_tokens("a " * 1_000) / 1_000
    methods: dict[Misconception, Callable[[str], float]] = {
        ONE_SIZE: lambda text: letter * len(text),
        BYTES: lambda text: letter * len(text.encode()),
        WORDS: lambda text: word * len(text.split()),
        SMALL_SYMBOLS: lambda text: sum(letter if each.isascii() else chinese for each in text),
    }
    if letter == 1 and chinese == 2:
        return ROUNDS_EACH.seen(detail)
    for usual, size in methods.items():
        if all(isclose(estimate_tokens(p.text), size(p.text), rel_tol=0.02, abs_tol=2) for p in PASSAGES):
            return usual.seen(detail)
    return Mistake(fault, f"{detail}\nCompare these sizes with the ones that the lesson measured.")


def is_close(estimate_tokens: Answer, _passages: list[Passage]) -> None:
    ratios: dict[str, list[float]] = {passage.kind: [] for passage in PASSAGES}
    for passage in _passages:
        is_safe(estimate_tokens, passage.text, passage.kind, passage.tokens)
        ratios[passage.kind].append(estimate_tokens(passage.text) / passage.tokens)
    average = statistics.fmean(ratio for row in ratios.values() for ratio in row)
    if average > MOST_AVERAGE_RATIO:
        by_kind = ", ".join(f"{kind} {statistics.fmean(row):.0%}" for kind, row in ratios.items())
        detail = f"Expected at most {MOST_AVERAGE_RATIO:.0%} of the count, got {average:.1%} ({by_kind})."
        raise by_its_sizes(estimate_tokens, "wastes too much on average", detail)


def count_image(block: Block) -> int:
    """Stands in for reading a real image's header, which would mean loading an imaging library."""
    return IMAGE_TOKENS if block["type"] == "image" else 0


Priced = tuple[str, Message, int]  # what it tests, the message, and the cost of its blocks


def common_blocks(rng: Random, count: CountText) -> Iterator[Priced]:
    first, second = words(rng, 2), words(rng, 3)
    yield "plain text", user(first), count(first)
    yield "a list of text blocks", user([text_block(first), text_block(second)]), count(first) + count(second)
    call = tool_use("c1", "look_up", query=second, town="São Luís")
    call_tokens = TOOL_BLOCK_TOKENS + count("look_up") + count(block_text(call))
    yield "a tool call", assistant([call]), call_tokens
    result, result_tokens = tool_result("c1", second), TOOL_BLOCK_TOKENS + count(second)
    yield "a tool result", user([result]), result_tokens
    nested = tool_result("c2", [text_block(first), text_block(second)])
    nested_tokens = TOOL_BLOCK_TOKENS + count(first) + count(second)
    yield "a tool result that holds a list", user([nested]), nested_tokens
    yield "an empty tool result", user([{"type": "tool_result", "tool_use_id": "c1"}]), TOOL_BLOCK_TOKENS
    yield "several blocks", assistant([text_block(first), call]), count(first) + call_tokens
    yield "several blocks", user([result, nested]), result_tokens + nested_tokens


def rare_blocks(rng: Random, count: CountText) -> Iterator[Priced]:
    text, signature = words(rng, 4), "s" * rng.randint(400, 900)
    source = {"type": "base64", "media_type": "image/png", "data": "A" * rng.randint(8, 40)}
    image: Block = {"type": "image", "source": source}
    yield "an image", user([image]), IMAGE_TOKENS
    nested_tokens = TOOL_BLOCK_TOKENS + count(text) + IMAGE_TOKENS
    yield "an image inside a tool result", user([tool_result("c1", [text_block(text), image])]), nested_tokens
    both = {"type": "thinking", "thinking": text, "signature": signature}
    yield "thinking", assistant([both]), len(signature) // 4
    yield "thinking", assistant([{"type": "thinking", "thinking": text, "signature": "s" * 8}]), count(text)
    hidden = {"type": "thinking", "thinking": "", "signature": signature}
    yield "hidden thinking", assistant([hidden]), len(signature) // 4
    unknown = {"type": "search_result", "title": f"{text} à noite"}
    yield "an unknown block", user([unknown]), count(json.dumps(unknown, ensure_ascii=False))


def priced_messages(examples: Callable[[Random, CountText], Iterator[Priced]], rng: Random) -> Iterator[Case]:
    for count in (len, count_words):
        for what, message, cost in examples(rng, count):
            yield {"message": message, "count": count, "_what": what, "_expected": MESSAGE_TOKENS + cost}


def prices_blocks(
    estimate_message: Answer, message: Message, count: CountText, _what: str, _expected: int
) -> None:
    got = estimate_message(message, count, count_image)
    if got != _expected:
        excess = f"{abs(got - _expected):,} too {'many' if got > _expected else 'few'}"
        detail = f"Expected {_expected:,}, got {got:,}: {excess}. Here MESSAGE_TOKENS is {MESSAGE_TOKENS}, "
        detail += f"TOOL_BLOCK_TOKENS is {TOOL_BLOCK_TOKENS}, and count_image gives {IMAGE_TOKENS}."
        raise Mistake(f"got the size of {_what} wrong", detail)


def samples(scatter: bool, rng: Random) -> Iterator[Case]:
    for size in (3, 4, 5, 8, 12, 30) if scatter else (2, 3, 3, 5, 12):
        estimates = [20 * step for step in rng.sample(range(1, 8 * size), size)]
        tenths, overhead = rng.randint(11, 25), rng.randint(30, 60)
        # The middle estimate is always high, so the scatter never happens to be a straight line.
        middle = statistics.median_low(estimates)
        noise = [scatter * (12 if estimate == middle else rng.randint(-6, 6)) for estimate in estimates]
        counts = [x * tenths // 10 + overhead + e for x, e in zip(estimates, noise, strict=True)]
        yield {"estimates": estimates, "counts": counts}
    if scatter:  # two texts may well have the same estimate
        yield {
            "estimates": [50, 50, 200, 200],
            "counts": [80, rng.randint(85, 95), 310, rng.randint(295, 305)],
        }


def gaps_above(line: tuple[float, float], estimates: list[int], counts: list[int]) -> list[float]:
    return [line[0] * estimate + line[1] - count for estimate, count in zip(estimates, counts, strict=True)]


def finds_the_line(fit_calibration: Answer, estimates: list[int], counts: list[int]) -> None:
    line = fit_calibration(estimates, counts)
    gaps = gaps_above(line, estimates, counts)
    if not all(abs(gap) < 0.01 for gap in gaps):
        predicted = [count + gap for count, gap in zip(counts, gaps, strict=True)]
        detail = f"Got (scale, overhead) = {brief(line)}, which predicts {brief(predicted)}."
        raise Mistake("missed samples that lie on one line", detail)


def stays_above(fit_calibration: Answer, estimates: list[int], counts: list[int]) -> None:
    line = fit_calibration(estimates, counts)
    gaps = gaps_above(line, estimates, counts)
    got = f"Got (scale, overhead) = {brief(line)}"
    if not all(gap > -0.01 for gap in gaps):
        detail = f"{got}, which is {-min(gaps):.1f} under the count of {counts[gaps.index(min(gaps))]:,}."
        raise Mistake("predicts less than a count", detail)
    least_squares = gaps_above((statistics.linear_regression(estimates, counts).slope, 0), estimates, counts)
    allowed = 2 * (max(least_squares) - min(least_squares))
    if max(gaps) > allowed + 0.01:
        detail = f"{got}, which is {max(gaps):.1f} over one count; expected at most {allowed:.1f}."
        concept = "Follow the trend of all the samples, and add only the margin that they need."
        raise Mistake("is further above the counts than it needs to be", detail, concept=concept)


EXERCISES = (
    Exercise(
        "billed_input",
        returns=list[int],
        parts=(
            Part("resends", "bills the whole past on every turn", conversations, bills_the_past),
            Part(
                "system",
                "bills the system prompt too",
                partial(conversations, with_system=True),
                bills_the_past,
            ),
        ),
        hints=(
            "Write out the second request of the example by hand. Which four things are in it?",
            "Keep a running total of what the conversation holds. A turn's bill is that total after you "
            "add its question, and before you add its reply.",
            "Start the total at system_tokens. For each turn: add the question, append the total to the "
            "result, then add the reply.",
        ),
        why="The running total is the history that must be sent again. The question joins it before the "
        "request and the reply after, so a reply is first billed as input one turn later.",
        library=(tokens.billed_input,),
    ),
    Exercise(
        "estimate_tokens",
        returns=int,
        may_edit=False,
        parts=(
            Part(
                "prose",
                "is safe in three languages",
                partial(passages, ("English", "Portuguese", "Chinese")),
                is_safe,
            ),
            Part("data", "is safe on code and JSON", partial(passages, ("code", "JSON")), is_safe),
            Part(
                "close",
                "wastes at most 40% on average",
                lambda rng: [{"_passages": rng.sample(PASSAGES, len(PASSAGES))}],
                is_close,
            ),
        ),
        misconceptions=(ONE_SIZE, WORDS, BYTES, ROUNDS_EACH, SMALL_SYMBOLS),
        hints=(
            "No single number of characters for each token suits all five kinds of text. What can you see in "
            "a character that tells you whether its size is small or large?",
            "Sort the characters into the three kinds that the lesson measured, with str.isascii and "
            "str.isalpha. Give each kind the lesson's size.",
            "An ASCII letter or a space is 0.45 tokens, any other ASCII character is 1, and any other "
            "character is 1.4. Add up the sizes, and round up with math.ceil.",
        ),
        why="Each kind of text is a different mix of a few kinds of character, so a size for each kind "
        "covers "
        "mixed texts too. The letters' size is set for Portuguese, so English comes out high: that is the "
        "cost of not knowing the language.",
        library=(tokens.estimate_text, tokenizer.count_tokens, tokenizer.split_tokens),
    ),
    Exercise(
        "estimate_message",
        returns=int,
        parts=(
            Part(
                "tools",
                "prices text, tool calls and results",
                partial(priced_messages, common_blocks),
                prices_blocks,
            ),
            Part(
                "others",
                "prices images, thinking and unknown blocks",
                partial(priced_messages, rare_blocks),
                prices_blocks,
            ),
        ),
        hints=(
            "A message is a list of blocks, and one type of block is itself a list of blocks. Could a "
            "function that prices one block call itself?",
            "Write an inner function that prices one block, with a branch for each type and a last branch "
            "for every type that you have not heard of.",
            "Define cost(block). For a tool result it returns TOOL_BLOCK_TOKENS + sum(cost(inner) for inner "
            "in blocks(block)). Then return MESSAGE_TOKENS plus the cost of each of blocks(message).",
        ),
        why="One function prices every block, so an image costs the same inside a tool result as outside "
        "it. The last branch means that a block type added next year is overpriced, not free.",
        library=(tokens.estimate_message,),
    ),
    Exercise(
        "fit_calibration",
        returns=tuple[float, float],
        parts=(
            Part("line", "finds the scale and the overhead", partial(samples, False), finds_the_line),
            Part("safe", "stays just above scattered counts", partial(samples, True), stays_above),
        ),
        hints=(
            "Draw the samples as dots, with the estimate on the x axis and the count on the y axis. One "
            "number sets the line's slope, and the other moves it up. Which of them follows the trend, "
            "and which makes it safe?",
            "Find the scale first: statistics.linear_regression(x, y) has a .slope. Then work out the "
            "overhead that each sample needs.",
            "With the slope as scale, a sample needs an overhead of count - scale * estimate. Return the "
            "scale and the largest of those needs.",
        ),
        why="Least squares takes the slope from all the samples, and not from two that may be odd. Lifting "
        "the line until it clears the worst sample adds the smallest margin that the samples need.",
        library=(tokens.fit_calibration,),
    ),
)
