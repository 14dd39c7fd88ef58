"""Was the evidence sent? For one question, and for a whole set of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from textwrap import shorten

from contextlab.material.questions import Question
from contextlab.pictures.base import GREEN, GREY, RED, Picture, escape, note, stack, tint
from contextlab.pictures.tables import table

Fetch = Callable[[Question], Iterable[object]]  # a question -> the passages or memories sent with it
LONG_CHARACTERS = 900  # a longer text is shown by its start and its evidence


def show_evidence(question: Question, sent: Iterable[object]) -> Picture:
    """What is sent with a question. Evidence is ticked and in bold, and missing evidence is named."""
    texts = [str(each) for each in sent]
    rows = []
    for text in texts:
        needed = [words for words in question.evidence if words in text]
        if len(text) > LONG_CHARACTERS:
            text = " … ".join([shorten(text, 120, placeholder=""), *needed, f"({len(text.split()):,} words)"])
        line = f"{'✓' if needed else '·'} {text}"
        html = escape(line)
        for words in map(escape, needed):
            html = html.replace(words, f"<b>{words}</b>")
        style = f"background-color: {tint(GREEN) if needed else tint(GREY, 0.08)}; padding: 2px 8px"
        rows.append(Picture(f'<div style="{style}; font-size: 13px">{html}</div>', line))
    missing = [f"“{words}”" for words in question.evidence if not any(words in text for text in texts)]
    verdict = note(f"✗ Not sent: {', '.join(missing)}", RED) if missing else note("✓ All sent.", GREEN)
    return stack(*rows or [note("Nothing is sent.")], verdict, title=question.text)


def scorecard(methods: Mapping[str, Fetch], questions: Sequence[Question]) -> Picture:
    """For each method, how many questions of each kind get all their evidence."""
    kinds = list(dict.fromkeys(question.kind for question in questions))

    def row(name: str, fetch: Fetch) -> list[str]:
        marks = [(question.kind, question.answered_by(fetch(question))) for question in questions]
        groups = [[met for kind, met in marks if wanted in (kind, None)] for wanted in [*kinds, None]]
        return [name, *(f"{sum(group)} of {len(group)}" for group in groups)]

    rows = [row(name, fetch) for name, fetch in methods.items()]
    return table(["", *kinds, "all"], rows, title="Questions whose evidence is sent, by kind")
