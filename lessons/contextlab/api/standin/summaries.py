"""Telling a request for a summary from a history that merely holds one, and the material from the request."""

import re
from functools import partial

from contextlab.api.standin.reading import Reading, is_question, paragraphs
from contextlab.extractive import Statement, sentences, statements, summarize_text
from contextlab.tokenizer import count_tokens

SHORTEST_LIMIT_TOKENS = 120  # a summary is at most half its material, but a short text is not squeezed
_LEAD = r"(?:^|[,:;] |\b(?:please|now|and|then|you|(?:is|you) to) )(?:(?:briefly|concisely|just) )?"
_INSTRUCTION = re.compile(
    rf"{_LEAD}(?:summari[sz]e|condense|resuma|sumarize)\b"
    rf"|{_LEAD}(?:(?:re)?write|produce|create|make|give|provide|update|extend|merge|combine|fold|compress"
    r"|maintain|escreva|faça|crie)\b[^.:]{0,80}\b(?:summary|summaries|resumo)\b"
    r"|^you are an? [^.]{0,40}summari[sz]|^请?(?:总结|概括)",
    re.I,
)
_DIRECTIVE = re.compile(
    r"[-*\d. ]*(?:keep|preserve|include|omit|leave out|drop|focus|reply|respond|answer|return|output|write"
    r"|be (?:brief|concise)|use at most|mantenha|inclua)\b",
    re.I,
)
_LENGTH = re.compile(r"(\d[\d,]{0,8}) (words|palavras|tokens)\b")


def summary_request(reading: Reading, *, has_tools: bool) -> tuple[str, list[Statement]] | None:
    """The instruction and the material, when a summary is what is asked for."""
    if reading.calls:
        material = [statement for statement in reading.history if statement.label.startswith("tool result")]
        return (reading.ask, material) if _instruction(reading.ask) else None
    found = paragraphs(reading.turn)
    for place in dict.fromkeys((0, len(found) - 1)) if found else ():
        if instruction := _instruction(found[place]):
            before, after = _material(found[:place]), _material(found[place + 1 :])
            beside = _beside(found[place], instruction, alone=not (before or after or reading.earlier))
            unspoken = " ".join(s.text for s in statements(found[place]) if s not in beside)
            return unspoken, [*reading.earlier, *before, *beside, *after]
    only_a_question = len(sentences(reading.turn)) == 1 and is_question(reading.turn)
    if not has_tools and not only_a_question and _instruction("".join(paragraphs(reading.system)[:1])):
        return reading.system, [*reading.earlier, *_material(found)]
    return None


def summary(instruction: str, material: list[Statement], room_tokens: int, model: str) -> str:
    count = partial(count_tokens, model=model)
    text = "\n".join(map(str, material))
    limit_tokens = max(count(text) // 2, SHORTEST_LIMIT_TOKENS)
    if length := _LENGTH.search(instruction):
        number = int(length[1].replace(",", ""))
        limit_tokens = number if length[2] == "tokens" else number * 3 // 2
    # With no room for one sentence, a model starts one anyway, and is cut off.
    written = summarize_text(text, min(limit_tokens, room_tokens), count)
    return written or (str(material[0]) if material else "There is nothing to summarise.")


def before_summary(ask: str) -> str:
    """Of "Read a.py and summarise it", what a tool must do first."""
    instruction = _instruction(ask)
    found = _INSTRUCTION.search(instruction) if instruction else None
    return ask.partition(found.string)[0] + found.string[: found.start()] if found else ask


def _instruction(paragraph: str) -> str | None:
    """A quoted speaker's "summarise" is material. The request's own stands first or last, unlabelled."""
    lines = paragraph.splitlines()
    own = [s.text for line in dict.fromkeys(lines[:1] + lines[-1:]) for s in statements(line) if not s.label]
    return next((sentence for sentence in own if _INSTRUCTION.search(sentence)), None)


def _beside(paragraph: str, instruction: str, *, alone: bool) -> list[Statement]:
    """The material in the instruction's own paragraph: a transcript, or what follows "Summarise this:"."""
    rest = paragraph.replace(instruction, instruction.partition(": ")[2], 1)
    return [s for s in _material([rest]) if s.label or alone or ": " in instruction or instruction[-1] == ":"]


def _material(found: list[str]) -> list[Statement]:
    """Without headings such as "New messages:", and without further directions such as "Keep all names."."""
    return [
        statement
        for paragraph in found
        for statement in statements(paragraph)
        if statement.label or not (statement.text.endswith(":") or _DIRECTIVE.match(statement.text))
    ]
