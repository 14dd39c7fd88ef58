"""A search result that stays small, and does not hide the one line that matters."""

from collections import Counter
from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import WORDS, count_words, words
from contextgrader.labs.tool_output import numbers_in, require_within
from contextlab.agents.files import Match

FEW = 2  # a file with at most this many matches has them all shown

BURIED = Misconception(
    "left out a match from a file that has only one or two",
    "A file with hundreds of matches must not push out the file that has one.",
)
UNMARKED = Misconception(
    "did not say how many matches it left out of a file",
    "If a cut is not marked, the model believes that it has seen everything.",
)


def tokens_of(matches: list[Match]) -> int:
    return sum(1 + count_words(line) for *_, line in matches)


def search_case(rng: Random, sizes: list[int]) -> Case:
    paths = [f"{name}.txt" for name in rng.sample(WORDS, len(sizes))]
    matches = [
        (path, 500 + number, f"{path[:-4].upper()}{number}x {words(rng, rng.randint(3, 7))}.")
        for path, size in zip(paths, sizes, strict=True)
        for number in range(size)
    ]
    in_each = dict(zip(paths, sizes, strict=True))
    return {"matches_in_each_file": in_each, "budget_tokens": rng.randint(100, 130), "_matches": matches}


def searches(rng: Random) -> Iterator[Case]:
    for sizes in ([1], [5, 1], [30, 1], [1, 30], [30, 2, 30], [40, 40, 1, 2, 40, 1], [2, 150, 1, 60]):
        yield search_case(rng, [size + rng.randint(0, 9) * (size > 9) for size in sizes])
    exact = search_case(rng, [12, 1])
    yield exact | {"budget_tokens": tokens_of(exact["_matches"])}


def searches_or_none(rng: Random) -> Iterator[Case]:
    yield search_case(rng, [])
    yield from searches(rng)


def shows_rare_lines(
    short_search: Answer, matches_in_each_file: dict[str, int], budget_tokens: int, _matches: list[Match]
) -> None:
    text = short_search(_matches, budget_tokens, count_words)
    require_within(text, budget_tokens)
    all_fit = tokens_of(_matches) <= budget_tokens
    for path, number, line in _matches:
        detail = f"Expected '{path}:{number}: {line}' in {brief(text)}."
        if f"{path}:{number}: {line}" in text:
            continue
        if line in text:
            raise Mistake("did not write a match as `path:number: line`", detail)
        if matches_in_each_file[path] <= FEW:
            raise BURIED.seen(detail)
        if all_fit:
            raise Mistake("left out matches although all of them fit", detail)


def says_what_is_hidden(
    short_search: Answer, matches_in_each_file: dict[str, int], budget_tokens: int, _matches: list[Match]
) -> None:
    text = short_search(_matches, budget_tokens, count_words)
    require_within(text, budget_tokens)
    if not text.strip():
        concept = "An empty result looks like a broken tool. Say that nothing matched."
        raise Mistake("returned nothing when there was no match", concept=concept)
    hidden = Counter(path for path, _, line in _matches if line not in text)
    remarks = [row for row in text.splitlines() if not any(line in row for *_, line in _matches)]
    for path, left_out in hidden.items():
        total = matches_in_each_file[path]
        if not any(path in row and numbers_in(row) & {left_out, total} for row in remarks):
            detail = f"It left out {left_out} of the {total} in {path}. Its other lines: {brief(remarks)}"
            raise UNMARKED.seen(detail)


SHORT_SEARCH = Exercise(
    "short_search",
    returns=str,
    parts=(
        Part("shows", "fits the budget and shows the rare matches", searches, shows_rare_lines),
        Part("marks", "says what it left out", searches_or_none, says_what_is_hidden),
    ),
    misconceptions=(BURIED, UNMARKED),
    hints=(
        "The first matches that fit may all come from one log. Which file's matches tell the agent more: "
        "the file with 200, or the file with one?",
        "Group the matches by file. If everything fits, you are done. Otherwise give each file a share: "
        "a few lines, or only a count.",
        "Build a dict from path to its formatted lines. For a file with more than two, keep the first (or "
        "none) and add a line such as '[logs/a.log: 38 more matches]'. Remember the case with no match.",
    ),
    why="Each file gets a share, so a rare match is never behind a long log. The counts cost a few tokens, "
    "and tell the model where more can be found.",
)
