"""A summariser that picks sentences and never writes one, so it is fast, repeatable and cannot invent.

It prefers what would be hard to guess again: rare words, numbers, names, identifiers and stated
constraints. Each pick makes the words it covers worthless to later picks, which keeps repeats out.
"""

import heapq
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import log, sqrt

from contextlab.messages import CountText

LONGEST_SENTENCE_BYTES = 320  # a longer one, such as a line of JSON, is taken in pieces
_TERMS_THAT_COUNT = 3  # a sentence is worth its best few terms, so a dump of numbers cannot win by bulk
_MISSES_BEFORE_STOPPING = 30

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Chinese
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f"  # writers often leave these out
# Accents and vowel signs, such as Hindi's, belong to their word, though `\w` does not match them.
MARKS = _ACCENTS + "\u0900-\u0963\u0966-\u0dff"
_RUN = rf"(?:[^\W{_UNSPACED}]|[{MARKS}]){{1,64}}"  # bounded, since one "word" can be a megabyte of base64
_WORD = re.compile(rf"([{_UNSPACED}]+)|{_RUN}(?:[-./:@'’]{_RUN}){{0,16}}")
_ACCENT = re.compile(f"[{_ACCENTS}]")
_LABEL = re.compile(r"(?:user|assistant|system|tool(?: result| call)?)(?: \([^()\n]{1,130}\))?: ", re.I)
_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Dra", "Sr", "Sra", "Prof", "St", "vs", "e.g", "i.e")
_NOT_AN_END = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
_BOUNDARY = re.compile(
    rf"(?<=[.!?…।؟])(?<!\b[A-Z]\.)(?<!^\d\.){_NOT_AN_END}\s+|(?<=[.!?][\"”’)])\s+|(?<=[。！？])(?![」』”])"
)
_PAUSES = ("\n", ". ", "。", ", ", " ", "，", ",")  # the best first
_DIGITS = re.compile(r"\d+")
_CONSTRAINT = re.compile(
    r"\b(must|never|always|only|cannot|can't|don't|do not|remember|important|required?|prefers?|decided"
    r"|agreed|deadline|instead|no longer|correction|nunca|sempre|deve|lembre|importante|prazo)\b"
    r"|必须|不要|不能|记住",
    re.I,
)
_NARRATION = re.compile(r"\b(was|were|did|had|said|went|came)\b")  # what happened, not what holds
_COMMON_WORDS = """
    a about after again all also am an and any are as at be because been before being both but by can could
    did do does doing don't for from get got had has have he her here him his how i i'd i'll i'm i've if in
    into is it it's its just let let's like may me more most much my no not now of off ok okay on once one
    or other our out over please really she should so some such sure than thank thanks that that's the their
    them then there these they this those to too up us very was we we'll were what what's when where which
    while who whom whose why will with would yes you you're your
    ao com como da das de dos e ela ele em era essa esse esta este está eu foi isso já mais mas meu minha
    na nas nos não o onde os ou para por qual quais quando que quem se seu sua são um uma você é
"""
STOP_WORDS = frozenset(_COMMON_WORDS.split())


@dataclass(frozen=True)
class Statement:
    label: str  # "user: ", "tool result (search): ", or "" when nobody is named
    text: str

    def __str__(self) -> str:
        return self.label + self.text


def sentences(text: str) -> list[str]:
    """Split at line ends and sentence ends, but not inside "2.5 mg" or after "Dr."."""
    found: list[str] = []
    for line in text.splitlines():
        for sentence in filter(None, map(str.strip, _BOUNDARY.split(line.strip()))):
            found += filter(None, map(str.strip, pieces(sentence, LONGEST_SENTENCE_BYTES)))
    return found


def pieces(text: str, max_bytes: int) -> Iterator[str]:
    """Slices that join up to the text again, cut after a line, a sentence or a word where there is one."""
    start = 0
    while start < len(text):
        fitting = text[start : start + max_bytes].encode("utf-8", "replace")[:max_bytes]
        end = start + len(fitting.decode("utf-8", "ignore"))
        if end < len(text):
            cuts = ((text.rfind(mark, (start + end) // 2, end), mark) for mark in _PAUSES)
            end = next((place + len(mark) for place, mark in cuts if place >= 0), end)
        yield text[start:end]
        start = end


def statements(text: str) -> list[Statement]:
    """The sentences of a transcript, each with its speaker. An unlabelled line continues the one before."""
    found: list[Statement] = []
    label = ""
    for line in text.splitlines():
        if match := _LABEL.match(line):
            # A user may be handing over notes that name their own speakers. Nobody else is believed.
            while match.group() == "user: " and (quoted := _LABEL.match(line, match.end())):
                match = quoted
            label, line = match.group(), line[match.end() :]
        found += [Statement(label, sentence) for sentence in sentences(line)]
    return found


def words(text: str) -> Iterator[str]:
    """The words that carry meaning. A script without spaces gives overlapping pairs of characters."""
    for match in _WORD.finditer(text):
        word = match.group()
        if match.group(1):
            yield from (word[start : start + 2] for start in range(max(1, len(word) - 1)))
        elif word.lower().replace("’", "'") not in STOP_WORDS:
            yield word


def without_accents(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", text))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """An English word in small letters, without its ending: "puppies" and "puppy" both give "puppi"."""
    from snowballstemmer import stemmer  # type: ignore[import-untyped, unused-ignore]

    return str(stemmer("english").stemWord(word))


def summarize_text(text: str, max_tokens: int, count: CountText) -> str:
    """The most informative sentences that fit in max_tokens: one a line, in order, each with its speaker."""
    candidates = list(dict.fromkeys(statements(text)))
    picked: list[int] = []
    room_tokens, misses = max_tokens + 1, 0  # the last line needs no line break
    for index in _best_first(candidates):
        cost_tokens = count(str(candidates[index])) + 1
        if cost_tokens <= room_tokens:
            picked.append(index)
            room_tokens -= cost_tokens
        elif (misses := misses + 1) == _MISSES_BEFORE_STOPPING:
            break
    while picked:  # a counter need not be additive, so measure the whole
        summary = "\n".join(str(candidates[index]) for index in sorted(picked))
        if count(summary) <= max_tokens:
            return summary
        picked.pop()
    return ""


def _best_first(candidates: list[Statement]) -> Iterator[int]:
    """Indexes, by the worth of what each adds to those before it. Worth only falls, so a heap is enough."""
    weights = _term_weights(candidates)
    appeal = [_appeal(candidate) for candidate in candidates]
    covered: set[str] = set()

    def worth(index: int) -> float:
        new = sorted((weight for term, weight in weights[index].items() if term not in covered), reverse=True)
        return appeal[index] * sum(new[:_TERMS_THAT_COUNT])

    heap = [(-worth(index), index) for index in range(len(candidates))]
    heapq.heapify(heap)
    while heap:
        promised, index = heapq.heappop(heap)
        if (now := worth(index)) < -promised:
            heapq.heappush(heap, (-now, index))
        else:
            covered.update(weights[index])
            yield index


def _term_weights(candidates: list[Statement]) -> list[dict[str, float]]:
    """Rare and specific terms weigh most. Rarity ignores the digits, so the 40th "row-123" is routine."""
    kinds = [
        {word.lower(): _specificity(word, candidate.text) for word in words(candidate.text)}
        for candidate in candidates
    ]
    shapes = {term: _DIGITS.sub(lambda run: "0" * len(run[0]), term) for term in set().union(*kinds)}
    seen_in = Counter(shape for terms in kinds for shape in {shapes[term] for term in terms})
    rarity = {shape: log(1 + len(candidates) / times) for shape, times in seen_in.items()}
    return [{term: kind * rarity[shapes[term]] for term, kind in terms.items()} for terms in kinds]


def _specificity(word: str, sentence: str) -> float:
    if _DIGITS.search(word):
        return 3.0
    if word[0].isupper() and not sentence.startswith(word):
        return 2.5  # a name
    return 2.0 if any(mark in word for mark in "_./@") else 1.0


def _appeal(statement: Statement) -> float:
    """A person's statements and constraints come first. Anecdotes, questions and length count against."""
    speaker = statement.label[:4].lower()
    appeal = {"user": 1.8, "tool": 0.7}.get(speaker, 1.0)
    if _CONSTRAINT.search(statement.text):
        appeal *= 1.5
    if _NARRATION.search(statement.text):
        appeal *= 0.7
    if statement.text.endswith(("?", "？")):
        appeal *= 0.5
    return appeal / sqrt(60 + len(statement.text.encode("utf-8", "replace")))
