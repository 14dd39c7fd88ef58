"""Making one text smaller. A log says what ran at its head and how it ended at its tail."""

from contextlab.messages import CountText

CUT_MARKER = "\n[... shortened ...]\n"


def shorten(text: str, budget_tokens: int, count: CountText) -> str:
    """Return text if it fits budget_tokens, and otherwise its head, CUT_MARKER and its tail.

    Head and tail have the same number of characters, and as many as will fit: `count` of the whole
    result, marker included, is at most budget_tokens. If not even the marker fits, return "".
    Assume that a longer text never counts for less. Texts can be huge and `count` slow, so search
    by halving, not a character at a time.
    Example: with count=len, the alphabet and a budget of len(CUT_MARKER) + 4
    give "ab" + CUT_MARKER + "yz".
    """
    if count(text) <= budget_tokens:
        return text
    best, low, high = "", 0, len(text) // 2
    while low <= high:
        keep = (low + high) // 2
        candidate = text[:keep] + CUT_MARKER + text[len(text) - keep :]
        if count(candidate) <= budget_tokens:
            best, low = candidate, keep + 1
        else:
            high = keep - 1
    return best
