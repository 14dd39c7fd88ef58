"""Three types of query, and how much of a request each should get for what."""

import re

# Percent of the flexible room, by type of query. A starting point to measure against, not a finding.
QUERY_WEIGHTS = {
    "simple": {"history": 25, "memories": 10, "documents": 65},
    "history-dependent": {"history": 50, "memories": 30, "documents": 20},
    "complex": {"history": 30, "memories": 20, "documents": 50},
}

_LOOKS_BACK = re.compile(
    r"\b(?:earlier|before|last (?:time|week|month|year)|yesterday|again|previous\w*|history|so far"
    r"|remind|(?:i|we|you) (?:said|told|agreed|decided|booked)|did (?:i|we|you))\b",
    re.IGNORECASE,
)
_WEIGHS_UP = re.compile(
    r"\b(?:compare|review|plan|recommend|assess|why|should|trade-?offs?)\b", re.IGNORECASE
)


def classify_query(question: str) -> str:
    """A key of QUERY_WEIGHTS, guessed from English cue words. A small model can do this job better."""
    if _WEIGHS_UP.search(question):
        return "complex"
    return "history-dependent" if _LOOKS_BACK.search(question) else "simple"
