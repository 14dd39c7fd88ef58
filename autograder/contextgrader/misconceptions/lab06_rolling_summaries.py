"""Usual mistakes in lab 06."""

from itertools import accumulate

from contextgrader.misconceptions.shared import EXACT_FIT
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.drift import find_contradictions, prefer_original, trace_facts
from contextkeeper.rolling import roll

USUAL: Usual = {}

USUAL[roll] = {
    "The high mark says when to start, and the low mark when to stop. The gap makes calls rare.": {
        "stops removing exchanges at the high mark, not the low one": edit("low_tokens", "high_tokens"),
        "starts removing exchanges at the low mark, not the high one": edit("high_tokens", "low_tokens"),
    },
    "Stop as soon as the rest is at or under the low mark.": {
        "removes everything except the newest exchange": edit("marks.low_tokens", "0")
    },
    EXACT_FIT: {
        "rolls when the messages are exactly at the high mark": edit("> marks.high", ">= marks.high")
    },
    "A model may ignore its word limit. Count what comes back.": {
        "does not test the new summary's size": edit("count(user(rolled))", "0")
    },
}

# The parts of the solution's pattern: no letter or digit, and no part of a number, before or after the value.
WORD_BEFORE, WORD_AFTER = r"(?<![^\W_])", r"(?![^\W_])"
NUMBER_BEFORE, NUMBER_AFTER = r"(?<!\d[.,])", r"(?![.,]\d)"
BEFORE, AFTER = WORD_BEFORE + NUMBER_BEFORE, WORD_AFTER + NUMBER_AFTER
SUBSTRING, BOUNDARIES = edit(BEFORE, "") | edit(AFTER, ""), edit(BEFORE, r"\b") | edit(AFTER, r"\b")
SAME_CASE, SAME_SPACE = edit(", re.IGNORECASE", ""), edit("value.split()", "[value]")

USUAL[trace_facts] = {
    '"5 mg" is inside "25 mg" and "2.5 mg". Test the characters on both sides of a match.': {
        "uses `in`, which needs the same letter case and finds parts of words": (
            SUBSTRING | SAME_CASE | SAME_SPACE
        ),
        r"relies on \b, and needs the white space to match exactly": BOUNDARIES | SAME_SPACE,
        "uses a plain substring test": SUBSTRING,
        "uses a plain substring test, with white space as it is": SUBSTRING | SAME_SPACE,
        'does not see that "." or "," can join the value to a digit': (
            edit(NUMBER_BEFORE, "") | edit(NUMBER_AFTER, "")
        ),
        "tests only the character before the value": edit(AFTER, ""),
        "tests only the character after the value": edit(BEFORE, ""),
    },
    '\\b matches inside "2.5" and "1,200". It does not match between a space and "$".': {
        r"relies on \b for the ends of the value": BOUNDARIES
    },
    'A "." or "," is part of a number only if there is a digit on both sides. A sentence may end '
    "with the value.": {'refuses a value beside any "." or ","': edit(r"\d", "")},
    r'\w matches "_" too. [^\W_] is a letter or a digit.': {
        "takes an underscore for a letter": edit(r"[^\W_]", r"\w")
    },
    r'"ï" is a letter too. [^\W_] is any letter or digit.': {
        "knows only the letters a to z": edit(r"[^\W_]", "[a-z0-9]")
    },
    "A model may write a value in capitals.": {"does not ignore letter case": SAME_CASE},
    "A model may break a line inside a value. Any run of white space matches any other.": {
        "needs the white space to match exactly": SAME_SPACE
    },
    'In a pattern, "." and "$" have special meanings. Use re.escape.': {
        "does not escape the value": edit("re.escape", "str")
    },
    "A summary can keep the label and lose the value.": {
        "looks for the label, not the value": edit("value.split()", "label.split()")
    },
    "Judge each generation by itself.": {
        "treats a lost fact as lost in all later generations": lambda *args: {
            label: [*accumulate(row, min)] for label, row in trace_facts(*args).items()
        }
    },
    "A sentence can end with the value. Use a pattern that tests the neighbouring characters.": {
        "splits the text into words, so punctuation sticks to them": (
            edit(BEFORE, r"(?<!\S)") | edit(AFTER, r"(?!\S)")
        )
    },
}

ENOUGH_WORDS = "max(2, len(claim.topic) / 2)"

USUAL[find_contradictions] = {
    "People correct themselves, so the later claim is the source. On a tie, `max` returns the first item.": {
        "takes the earlier claim on a tie": lambda original, summary: find_contradictions(
            original[::-1], summary
        )
    },
    "Choose one source first: the claim that shares the most words, and the later one on a tie.": {
        "compares a claim with every similar claim, not with one source": lambda original, summary: dict(
            pair for each in original for pair in find_contradictions([each], summary).items()
        )
    },
    "The keys are the summary's sentences.": {
        "maps the source to the summary's sentence": edit(
            "[claim.sentence] = source.sentence", "[source.sentence] = claim.sentence"
        )
    },
    "A source shares at least two words, and at least half of the summary claim's topic.": {
        "does not require half of the topic to be shared": edit(ENOUGH_WORDS, "2"),
        "does not require two shared words": edit("max(2,", "max(1,"),
        "accepts a source however few words it shares": edit(ENOUGH_WORDS, "1"),
        "measures half of the source's topic, not the summary claim's": edit(
            ENOUGH_WORDS, "2 or shared < len(original[latest].topic) / 2"
        ),
    },
    "Figures conflict only in a unit that both claims use, and only if they share no value in it.": {
        "reports any difference in the figures, even one left out": edit(
            "if differs", "if claim.figures != source.figures"
        ),
        "reports a unit whose values differ, although they share one": edit(".isdisjoint(", " != ("),
        "does not compare the figures": edit("differs or ", ""),
    },
    'A lost or added "not" is a contradiction too.': {
        "does not compare `negated`": edit(" or claim.negated != source.negated", "")
    },
    "They conflict only if just one of them is negated.": {
        "reports two claims that are both negated": edit("negated !=", "negated or")
    },
}

DROP_ORDER = "sorted(mended, key=lambda sentence: sentence in originals)"

USUAL[prefer_original] = {
    "Drop the earliest sentence that is not an original. Originals go only when nothing else is left.": {
        "drops the earliest sentence, even if it is an original": edit(DROP_ORDER, "mended"),
        "drops sentences from the end, originals too": edit(DROP_ORDER, "reversed(mended)"),
        "drops the latest sentence first, not the earliest": edit(
            "sentence: sentence in originals",
            "sentence: 1 if sentence in originals else -mended.index(sentence)",
        ),
        "never drops an original, even when nothing else is left": edit(
            "if tokens >", "if sentence not in originals and tokens >"
        ),
    },
    "Originals are often longer. Measure after you replace.": {"ignores the budget": edit(DROP_ORDER, "[]")},
    EXACT_FIT: {"treats an exact fit as too large": edit("> budget", ">= budget")},
}
