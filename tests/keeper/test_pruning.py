from random import Random

import pytest

from contextkeeper.errors import ContextOverflowError
from contextkeeper.pruning import halve_longest_result, largest, shrink_to_fit
from contextlab.material.outage import OUTAGE, backup_log
from contextlab.messages import assistant, plain, text_block, text_of, tool_result, tool_use, user
from contextlab.rules import violations

IMAGE = {"type": "image", "source": {"type": "url", "url": "https://example.com/graph.png"}}


def count(messages):
    return len(text_of(messages))


def reading(content):
    return [*OUTAGE, assistant([tool_use("c5", "read_log")]), user([tool_result("c5", content)])]


@pytest.mark.parametrize("content", [backup_log(), [IMAGE, text_block(backup_log())]], ids=["text", "blocks"])
def test_a_huge_result_keeps_its_head_and_tail_and_nothing_else_changes(content):
    history = reading(content)
    before = plain(history)
    fitted = shrink_to_fit(history, 1_000, count, [halve_longest_result])
    assert count(fitted) <= 1_000
    assert "backup started" in text_of(fitted)
    assert text_of(fitted).endswith("no space left on /vault")
    assert text_of(fitted).count("shortened") == 1
    assert (str(IMAGE) in str(fitted)) == (str(IMAGE) in str(history))
    assert fitted[:-1] == history[:-1]
    assert not violations(fitted)
    assert history == before


def test_a_persons_words_are_never_shortened():
    with pytest.raises(ContextOverflowError, match="5,000 tokens, but budget_tokens is 1,000"):
        shrink_to_fit([user("x" * 5_000)], 1_000, count, [halve_longest_result])


def test_halving_stops_while_a_result_still_says_something():
    with pytest.raises(ContextOverflowError):
        shrink_to_fit(reading(backup_log()), count(OUTAGE) + 50, count, [halve_longest_result])
    assert halve_longest_result(OUTAGE) == OUTAGE


def test_erratic_steps_end_in_a_fit_or_an_error():
    rng = Random(0)

    def erratic(messages):
        return [user("x" * max(0, count(messages) + rng.randint(-20, 5)))]

    sizes = []
    for _ in range(200):
        try:
            sizes.append(count(shrink_to_fit([user("x" * 100)], 40, count, [erratic, erratic])))
        except ContextOverflowError:
            continue
    assert 0 < len(sizes) < 200
    assert max(sizes) <= 40


@pytest.mark.parametrize("most", [0, 1, 255, 256, 257, 5_000])
@pytest.mark.parametrize("room", [-1, 0, 1, 255, 256, 257, 512, 4_999, 9_999])
def test_largest_finds_the_exact_edge(room, most):
    assert largest(lambda size: size <= room, most) == (None if room < 0 else min(room, most))
