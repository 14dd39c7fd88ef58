"""Notice code that reaches for the checker's insides or the library's text. It costs no mark."""

import re
from collections.abc import Iterable, Iterator

from contextgrader.checking import SEED_VARIABLE
from contextgrader.grading.problems import some
from contextgrader.grading.running.jobs import Run
from contextgrader.grading.store.labs import Lab
from contextgrader.migration import migrate_imports

SIGNS = {
    "runs or reads code from elsewhere": re.compile(
        r"(?<![\w.])(?:exec|eval|compile|__import__)\(|\b(?:getsource\w*|get_source|runpy|FunctionType|__code__)\b"
        r"|\b(?:__file__|__path__|importlib|site-packages)\b|^\s*%(?:run|load)\s"
    ),
    "reaches into the checker": re.compile(
        r"\bcontextgrader\.(?!check\(|hint\()\w|\bsys\.modules\b|\bcheck\.__|\bsetattr\(\s*contextgrader"
        r"|\b(?:__globals__|_getframe|currentframe|setprofile|settrace|get_objects|input_transformers\w*)\b"
        r"|\bcontextgrader (?:as\b|import .*\b(?:answer|catalog|checking|labs|records)\b)"
        rf"|\bobject\.__setattr__|{SEED_VARIABLE}"
    ),
}


def signs_in_code(sources: Iterable[str], lab: Lab) -> Iterator[str]:
    given = set(_lines(text for master in lab.masters for text in master.texts))
    lines = [line for line in _lines(sources) if line not in given]
    for what, sign in SIGNS.items():
        if line := next((line for line in lines if sign.search(line.partition("#")[0])), None):
            yield f"its code {what}: {line[:120]}"


def _lines(sources: Iterable[str]) -> Iterator[str]:
    """An earlier release's labs import from places that would now look suspect."""
    return (line.strip() for source in sources for line in migrate_imports(source).splitlines())


def signs_in_run(run: Run) -> Iterator[str]:
    """What the witness saw, however the code that did it was disguised."""
    records = [record for outcome in run.all_outcomes() for record in outcome.records]
    if altered := sorted({str(name) for record in records for name in record.get("altered", ())}):
        yield f"the checker was altered while it ran: {some(altered)}"
