"""Unit 07's long document, and a scripted reader that takes the place of a model.

The offline API's stand-in model cannot follow an instruction such as "list the findings as JSON", so
`read_chunk` does that job by rule, for chunks that have no recording. It says nothing about how well
a model reads.
"""

import json
import re
from importlib.resources import files
from itertools import pairwise

from contextlab.extractive import sentences

REPORT = files("contextlab.material").joinpath("inspection_report.md").read_text(encoding="utf-8")

_OPENING = "We found that "
_DEADLINE = re.compile(r"This must be put right within (24 hours|30 days|90 days)")
_PRIORITY = {"24 hours": "high", "30 days": "medium", "90 days": "low"}


def findings_in(text: str) -> list[dict[str, str]]:
    """The rule: a finding starts "We found that", and the deadline in the next sentence is its priority."""
    found = []
    for sentence, following in pairwise([*sentences(text), ""]):
        if sentence.startswith(_OPENING):
            deadline = _DEADLINE.match(following)
            priority = _PRIORITY[deadline[1]] if deadline else "unknown"
            found.append({"text": sentence.removeprefix(_OPENING), "priority": priority})
    return found


FINDINGS = findings_in(REPORT)


def broken_findings(chunks: list[str]) -> list[str]:
    """The report's findings that none of these chunks holds whole, together with the deadline."""
    whole = [found for chunk in chunks for found in findings_in(chunk)]
    return list(dict.fromkeys(found["text"] for found in FINDINGS if found not in whole))


def read_chunk(chunk: str) -> str:
    """A simulated reply: the chunk's findings as JSON, with a preamble and a code fence round it."""
    return f"Here are the findings.\n```json\n{json.dumps(findings_in(chunk), indent=2)}\n```"


def read_chunk_unreliably(chunk: str) -> str:
    """`read_chunk` on a simulated bad day: the reply about the laundry stops short, as at max_tokens."""
    reply = read_chunk(chunk)
    return reply[: reply.index("soiled")] if "soiled" in reply else reply
