"""Notes that are checked against their sources."""

import re
from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import WORDS, count_words
from contextgrader.labs.tool_output import require_within

Note = tuple[str, str]  # a fact, and the path of its source
TRAPS = {  # how a false note looks true to a careless check
    "changed": "Its source now has another value.",
    "other line": "Its source has that value, but on the line of another name.",
    "short value": "Its value is only the start of the value in its source.",
    "short name": "Its name is only the start of a name in its source.",
    "other file": "That line is in another file than the note's source.",
    "no file": "Its source no longer exists.",
}

FALSE_NOTE = Misconception(
    "kept a note that its source does not support",
    "The agent believes every record in its request, and will not look this one up again.",
)
KEEPS_OLDEST = Misconception(
    "dropped a newer note and kept an older one", "The agent needs its newest findings to take its next step."
)


def records(rng: Random, size: int) -> tuple[dict[str, str], list[Note]]:
    """Two files, and a true note for each line of the first. No note is a piece of its line."""
    names, numbers = rng.sample(WORDS, size + 1), rng.sample(range(100, 1000), size + 1)
    lines = [f"{name} bay=4 code={number}" for name, number in zip(names, numbers, strict=True)]
    files = {"stock.txt": "\n".join(lines[:-1]), "old.txt": lines[-1]}
    return files, [(line.replace(" bay=4", ""), "stock.txt") for line in lines[:-1]]


def with_a_false_note(rng: Random) -> Iterator[Case]:
    for size in (2, 6):
        for trap in TRAPS:
            files, (first, *true) = records(rng, size)
            name, pair = first[0].split()
            false = {
                "changed": (f"{name} code=7", "stock.txt"),
                "other line": (f"{name} {true[0][0].split()[1]}", "stock.txt"),
                "short value": (f"{name} {pair[:-1]}", "stock.txt"),
                "short name": (f"{name[:-1]} {pair}", "stock.txt"),
                "other file": (files["old.txt"].replace(" bay=4", ""), "stock.txt"),
                "no file": (first[0], "gone.txt"),
            }[trap]
            notes = rng.sample([*true, false], size)
            yield {"notes": notes, "files": files, "_false": false[0], "_trap": trap}


def holds(text: str, fact: str) -> int:
    return len(re.findall(rf"(?<!\S){re.escape(fact)}(?!\S)", " ".join(text.split())))


def drops_false_notes(
    checked_notes: Answer, notes: list[Note], files: dict[str, str], _false: str, _trap: str
) -> None:
    text = checked_notes(notes, files, 200, count_words)
    if holds(text, _false):
        detail = f"It kept {_false!r}. {TRAPS[_trap]}"
        raise FALSE_NOTE.seen(detail)
    for fact, _ in notes:
        if fact != _false and not holds(text, fact):
            detail = f"Expected {fact!r}, word for word, in {brief(text)}."
            concept = "A note is true if one line of its source has both words, even with others between."
            raise Mistake("dropped a note that is true", detail, concept=concept)


def too_many(rng: Random) -> Iterator[Case]:
    for size, budget_tokens in ((0, 30), (2, 60), (18, 24), (19, rng.randint(25, 35))):
        files, notes = records(rng, size)
        yield {"notes": notes + notes[-1:], "_files": files, "budget_tokens": budget_tokens}


def keeps_the_newest(
    checked_notes: Answer, notes: list[Note], _files: dict[str, str], budget_tokens: int
) -> None:
    text = checked_notes(notes, _files, budget_tokens, count_words)
    require_within(text, budget_tokens)
    times = [holds(text, fact) for fact in dict.fromkeys(fact for fact, _ in notes)]
    got = f"Got {brief(text)}."
    if max(times, default=0) > 1:
        raise Mistake("repeated a note", got, concept="An agent that has lost its place notes a fact again.")
    if times != sorted(times):
        raise KEEPS_OLDEST.seen(got)
    if not all(times) and count_words(text) < budget_tokens / 2:
        raise Mistake("dropped notes with more than half of the budget unused", got)


CHECKED_NOTES = Exercise(
    "checked_notes",
    returns=str,
    parts=(
        Part(
            "checks", "keeps only the notes that their sources support", with_a_false_note, drops_false_notes
        ),
        Part("fits", "fits the newest notes into the budget, once each", too_many, keeps_the_newest),
    ),
    misconceptions=(FALSE_NOTE, KEEPS_OLDEST),
    hints=(
        "`'S-1 zone=herb' in text` can be wrong in both directions. When is it False for a true note, and "
        "when is it True for a false one?",
        "Compare whole words, one line of the source at a time. First choose the notes that are true, and "
        "then choose among those for the budget.",
        "A line supports a fact if set(fact.split()) <= set(line.split()). files.get(source, '') covers a "
        "missing file. dict.fromkeys removes repeats. Drop from the old end while the text is too large.",
    ),
    why="Your code reads the sources, so checking costs no tokens. A note that fails is simply absent, and "
    "the agent looks the fact up again. That catches both a changed file and a copying error.",
)
