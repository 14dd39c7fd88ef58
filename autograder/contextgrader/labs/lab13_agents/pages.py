"""A tool that reads one page of a file."""

import difflib
from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import WORDS, count_words, words
from contextgrader.labs.tool_output import calls_in, ending, numbers_in, require_within

PATH = "logs/night.log"

SILENT_CUT = Misconception(
    "did not say how to get the next page",
    "Without a call to copy, the agent thinks that the page is the whole file.",
)
HALF_A_LINE = Misconception(
    "cut a line in two", "Half a line can be a wrong fact: half a phone number still looks like one."
)
DEAD_END = Misconception(
    "did not suggest a call for the nearest file",
    "If the error names the next call, the agent can try again at once.",
)


def read_file(path: str, start: int = 1) -> None:
    """The tool as the agent sees it."""


def log_lines(rng: Random, size: int) -> list[str]:
    return [f"L{number}x {words(rng, rng.randint(1, 7))}." for number in range(1, size + 1)]


def logs(rng: Random) -> Iterator[Case]:
    for size in (2, 17, 19, 24, 31, 47, 90, 1):
        lines = log_lines(rng, size + rng.randint(0, 3) * (size > 1))
        yield {
            "path": PATH,
            "lines_in_file": len(lines),
            "_lines": lines,
            "budget_tokens": rng.randint(60, 80),
        }


def pages(read_page: Answer, lines: list[str], budget_tokens: int) -> Iterator[tuple[str, int]]:
    """Read as the agent does, from marker to marker. Gives each page, with the number of lines after it."""
    start = 1
    while start <= len(lines):
        page = read_page({PATH: "\n".join(lines) + "\n"}, PATH, start, budget_tokens, count_words)
        require_within(page, budget_tokens)
        shown = [number for number in range(1, len(lines) + 1) if f"L{number}x" in page]
        where = f"With start={start}"
        if any(lines[number - 1] not in page for number in shown):
            raise HALF_A_LINE.seen(f"{where} it returned {brief(page)}.")
        if not shown or shown != list(range(start, shown[-1] + 1)):
            detail = f"{where} it showed lines {brief(shown)}. Lines are numbered from 1."
            raise Mistake("did not show the lines from `start` on", detail)
        if left := len(lines) - shown[-1]:
            _require_next_call(page, shown[-1], len(lines))
        yield page, left
        start = shown[-1] + 1


def _require_next_call(page: str, last: int, total: int) -> None:
    calls = calls_in(page, read_file)
    detail = f"The page ends at line {last} of {total}. {ending(page)}"
    if not calls:
        raise SILENT_CUT.seen(detail)
    if calls[0].arguments != {"path": PATH, "start": last + 1}:
        expected = f'Expected read_file(path="{PATH}", start={last + 1}).'
        fault = "suggested a call that does not give the next page"
        if calls[0].arguments["path"] == PATH and isinstance(start := calls[0].arguments["start"], int):
            fault = f"suggested a next page that {'repeats' if start <= last else 'skips'} a line"
        raise Mistake(fault, f"{expected} {detail}")


def can_be_read(
    read_page: Answer, path: str, lines_in_file: int, _lines: list[str], budget_tokens: int
) -> None:
    for page, left in pages(read_page, _lines, budget_tokens):
        if left and count_words(page) < budget_tokens / 2:
            concept = "Each page costs a request, and each request sends the history again."
            raise Mistake("used less than half of the budget", f"Got {brief(page)}.", concept=concept)


def says_what_is_left(
    read_page: Answer, path: str, lines_in_file: int, _lines: list[str], budget_tokens: int
) -> None:
    for page, left in pages(read_page, _lines, budget_tokens):
        if left and not numbers_in(page) & {left, lines_in_file}:
            detail = f"Expected the lines left ({left}) or in all ({lines_in_file}). {ending(page)}"
            concept = "A model decides between reading on and searching by how much is left."
            raise Mistake("did not say how much is left", detail, concept=concept)
        if not left and calls_in(page, read_file):
            concept = "The agent follows the marker, and pays a request for nothing."
            raise Mistake("suggested a page after the last one", ending(page), concept=concept)


def bad_calls(rng: Random) -> Iterator[Case]:
    pairs = rng.sample([(first, second) for first in WORDS for second in WORDS if first < second], 70)
    files = {f"logs/{first}-{second}.txt": "\n".join(log_lines(rng, 3)) for first, second in pairs}
    meant = rng.choice(list(files))
    size = rng.randint(11, 40)
    files[meant] = "\n".join(log_lines(rng, size)) + "\n"
    for typo in (meant[:-3] + "log", meant[:7] + meant[8:], meant.removeprefix("logs/")):
        if difflib.get_close_matches(typo, files, n=1) == [meant]:
            yield {"path": typo, "start": 1, "_files": files, "_meant": meant}
    yield {"path": "QQ", "start": 1, "_files": files, "_meant": ""}
    for start in (size + 5, size + 1):
        yield {"path": meant, "start": start, "_files": files, "_meant": meant}


def explains_errors(read_page: Answer, path: str, start: int, _files: dict[str, str], _meant: str) -> None:
    what = "a start past the end" if path in _files else "a file that does not exist"
    try:
        page = read_page(_files, path, start, 60, count_words)
    except Raised as raised:
        if not isinstance(raised.error, ValueError):
            raise Mistake(f"did not raise ValueError for {what}", raised.detail) from None
        message = str(raised.error)
    else:
        concept = "The loop marks a result as an error only if the tool raises."
        raise Mistake(f"did not raise ValueError for {what}", f"It returned {brief(page)}.", concept=concept)
    said = f"The message was {message[:200]!r}."
    if count_words(message) > 60:
        concept = "An error is a tool result too. A folder can hold thousands of names."
        raise Mistake("wrote an error message that is over the budget", said, concept=concept)
    if path in _files and (size := len(_files[path].splitlines())) not in numbers_in(message):
        raise Mistake("did not say how many lines the file has", f"It has {size}. {said}")
    suggested = [call.arguments["path"] for call in calls_in(message, read_file)]
    if path not in _files and _meant and _meant not in suggested:
        detail = f'Expected it to hold read_file(path="{_meant}"). {said}'
        raise DEAD_END.seen(detail)


READ_PAGE = Exercise(
    "read_page",
    returns=str,
    parts=(
        Part("pages", "lets the agent read a whole file, page by page", logs, can_be_read),
        Part("marks", "says how much is left, and when nothing is", logs, says_what_is_left),
        Part("errors", "raises errors that the agent can act on", bad_calls, explains_errors),
    ),
    misconceptions=(SILENT_CUT, HALF_A_LINE, DEAD_END),
    hints=(
        "The agent sees only your text. After reading one page, how does it know that there is more, and "
        "what to ask for?",
        "Write a helper that builds the page for the lines from `start` to some `end`, marker included. "
        "Then look for the largest `end` whose page fits. The last page needs no marker.",
        "Deal with the two errors first; difflib.get_close_matches(path, files, n=1) gives a list that may "
        "be empty. Line n is lines[n - 1]. Start with one line, and take one more while count(page) is "
        "within the budget. The marker's start is the last line shown, plus 1.",
    ),
    why="The marker is counted with the page, so the result never goes over. It holds a complete call, so "
    "the agent has nothing to work out. Each error says what would have worked, in a few words.",
)
