"""Tracing facts through the generations of a summary."""

from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Mistake, Part
from contextgrader.labs.histories import WORDS
from contextkeeper import drift

Fault = tuple[str, str]  # the misconception and the concept

PLAIN = ("misjudged a fact", "Look for the value, not the label, in each generation by itself.")
LOOKS = ("missed a value written in another case or spacing", "A model may capitalise, or wrap a line.")
INSIDE = (
    "took part of a longer word or number for the value",
    '"5 mg" is in "25 mg", at a fifth of the dose.',
)
ACCENT = (INSIDE[0], "There are more letters than a to z.")
EMPHASIS = ("took an underscore for a letter", r'\w matches "_" too; [^\W_] is a letter or a digit.')
JOINED = ("took part of a decimal or a thousand for the value", r'\b sees a boundary in "2.5" and "1,200".')
PUNCTUATED = ("missed a value beside punctuation", 'A "." or "," joins only when a digit is on its far side.')
LITERAL = (
    "tripped on the value's own punctuation",
    r'In a pattern "." and "$" are special, and \b needs a word.',
)


def chains(rng: Random) -> Iterator[Case]:
    for size, length in ((1, 2), (2, 3), (3, 4), (6, 7)):
        facts = {
            label: f"{rng.randint(10, 99)} {'abcdef'[i]}g" for i, label in enumerate(rng.sample(WORDS, size))
        }
        rows = {label: [number == 0 or rng.random() < 0.6 for number in range(length)] for label in facts}
        rows[next(iter(facts))][1:3] = [False, True][: length - 1]  # lost, and then stated again
        generations = [
            " and ".join(
                f"{label} is {facts[label] if rows[label][number] else 'low'} now" for label in facts
            )
            for number in range(length)
        ]
        yield {"facts": facts, "generations": generations, "_rows": rows, "_fault": PLAIN}


def lookalikes(rng: Random) -> Iterator[Case]:
    n, m, word = rng.randint(2, 9), rng.randint(100, 999), rng.choice(WORDS)
    examples = [
        (f"{n} mg", f"Take {n} MG daily", True, LOOKS),
        (f"{n} April", f"on {n}\n  april at noon", True, LOOKS),
        (f"{n}  mg", f"Take {n} mg daily", True, LOOKS),
        (f"{n} mg", f"Take 2{n} mg daily", False, INSIDE),
        (word, f"the {word}s are late", False, INSIDE),
        (f"{m}", f"room B{m} is free", False, INSIDE),
        ("Ana", "Anaïs will call", False, ACCENT),
        (f"{n} mg", f"Take 2.{n} mg daily", False, JOINED),
        (f"{m} jobs", f"holds 1,{m} jobs", False, JOINED),
        (f"{m}", f"costs {m},000 a year", False, JOINED),
        (f"{m}", f"costs {m}.50 a year", False, JOINED),
        (f"{m}", f"The code is {m}.", True, PUNCTUATED),
        (f"{m}", f"Codes:ab,{m}, then go", True, PUNCTUATED),
        (f"{m}", f"{m}", True, PUNCTUATED),
        (f"{n} mg", f"not 2{n} mg but {n} mg", True, ("stopped at the first lookalike", "Try every match.")),
        (f"${m}", f"a fee of ${m} was paid", True, LITERAL),
        (f"{n}%", f"up {n}% on May", True, LITERAL),
        (f"2.{n} mg", f"Take 20{n} mg daily", False, LITERAL),
        (f"{n} mg", f"Take _{n} mg_ daily", True, EMPHASIS),
    ]
    for value, text, stated, fault in examples:
        yield {"facts": {"fact": value}, "generations": [text], "_rows": {"fact": [stated]}, "_fault": fault}
    yield {"facts": {"fact": word}, "generations": [], "_rows": {"fact": []}, "_fault": PLAIN}


def traces(
    trace_facts: Answer,
    facts: dict[str, str],
    generations: list[str],
    _rows: dict[str, list[bool]],
    _fault: Fault,
) -> None:
    if (rows := trace_facts(facts, generations)) != _rows:
        raise Mistake(_fault[0], f"Expected {brief(_rows)}, got {brief(rows)}.", concept=_fault[1])


TRACE_FACTS = Exercise(
    "trace_facts",
    returns=dict[str, list[bool]],
    parts=(
        Part("traces", "follows each fact through the generations", chains, traces),
        Part("whole", "is not fooled by a lookalike", lookalikes, traces),
    ),
    hints=(
        'Drift makes lookalikes. Is "5 mg" in "2.5 mg"? Python says so. What must not stand next to a value?',
        "A regular expression can look at its neighbours without taking them: (?<!...) looks behind, and "
        "(?!...) ahead. Each side needs two such tests.",
        r"Join re.escape of each word of the value with \s+. Put (?<![^\W_])(?<!\d[.,]) in front, and the "
        "mirror image behind. Search with re.IGNORECASE, and turn the match into a bool.",
    ),
    why="A measure of drift that takes 2.5 mg for 5 mg is blind to the very thing it measures. Lookarounds "
    'reject such neighbours, and unlike \\b they also work for a value that starts with "$".',
    library=(drift.trace_facts,),
)
