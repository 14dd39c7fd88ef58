"""Find answers copied from the source notebook or from a classmate.

Code is reduced to its syntax tree, with the student's own names, strings, comments and annotations taken out,
and cut into overlapping runs of nodes; prose is cut into runs of words. An answer matches a notebook that
holds most of its runs. A short exercise has few right forms, so matches must add up to be worth a flag.
"""

import ast
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contextgrader.grading.formats.python import IMPORTS, statements, walk
from contextgrader.grading.problems import some
from contextgrader.grading.store.labs import Lab

RUN_NODES, RUN_WORDS = 6, 5
WORD_WEIGHT = 3  # prose leaves more choice than code, so a run of words says more
MIN_SHARE = 0.8  # of an answer's runs
MIN_RUNS = 60  # over all the matching answers: about five lines of code, or two sentences
COMMON_SHARE, COMMON_AT_LEAST = 0.05, 10  # a run that more of the class has is an idiom, and no evidence
Runs = NDArray[np.uint32]  # their hashes


@dataclass(frozen=True)
class Piece:
    """One answer, or one cell of a student's own."""

    name: str
    runs: Runs
    weight: int


def find_copies(
    lab: Lab, work: Mapping[str, Mapping[str, str]], partners: Mapping[str, set[str]]
) -> Iterator[tuple[str, str]]:
    """Yield students with the evidence. `work` is each one's text by cell; `partners` handed in together."""
    slots = {lab.label(*question): slot for question, slot in lab.slots.items()}
    cells = [cell for master in lab.masters for cell in master.cells]
    given = {run for cell in cells for run in _runs(cell.source, cell.kind != "code")}

    def pieces(texts: Mapping[str, str]) -> list[Piece]:
        found = []
        for name, text in texts.items():
            is_prose = name in slots and slots[name].released.kind != "code"
            if runs := _runs(text, is_prose) - given:
                found.append(Piece(name, np.fromiter(runs, np.uint32), WORD_WEIGHT if is_prose else 1))
        return found

    students = list(work)
    own = [pieces(work[student]) for student in students]
    index = _Index(own)
    models = {name: slot.model.partition("**Rubric")[0] for name, slot in slots.items() if slot.is_answer}
    ours = pieces(models)
    for number, names in index.holders(ours, len(students), public=_joined([])).items():
        yield students[number], f"matches the source notebook's own answer in {some(names)}"

    common, public = max(COMMON_SHARE * len(students), COMMON_AT_LEAST), _joined(each.runs for each in ours)
    alike: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for student, theirs in zip(students, own, strict=True):
        for number, names in index.holders(theirs, common, public).items():
            if (other := students[number]) != student and other not in partners.get(student, ()):
                alike[student][other] = names
                alike[other].setdefault(student, names)
    for student, others in alike.items():
        names = list(dict.fromkeys(name for each in others.values() for name in each))
        yield student, f"matches the work of {some(sorted(others))} in {some(names)}"


class _Index:
    """Which students hold each run."""

    def __init__(self, work: list[list[Piece]]) -> None:
        held = [np.unique(_joined(piece.runs for piece in pieces)) for pieces in work]
        runs = _joined(held)
        order = np.argsort(runs)
        self._runs, self._size = runs[order], len(work)
        self._students = np.repeat(np.arange(len(work), dtype=np.int32), [len(each) for each in held])[order]

    def holders(self, pieces: list[Piece], common: float, public: Runs) -> dict[int, list[str]]:
        """Return the students who hold enough of these pieces, each with the pieces' names.

        A run is no evidence if it is `public`, or if more than `common` students hold it.
        """
        evidence, matches = np.zeros(self._size), {}
        for piece in pieces:
            starts, ends = (np.searchsorted(self._runs, piece.runs, side) for side in ("left", "right"))
            telling = (ends - starts <= common) & ~np.isin(piece.runs, public)
            spans = [self._students[a:b] for a, b in zip(starts[telling], ends[telling], strict=True)]
            if spans:
                shared = np.bincount(np.concatenate(spans), minlength=self._size)
                matches[piece.name] = shared >= MIN_SHARE * len(spans)
                evidence += piece.weight * shared * matches[piece.name]
        return {
            int(student): [name for name, held in matches.items() if held[student]]
            for student in np.flatnonzero(evidence >= MIN_RUNS)
        }


def _joined(parts: Iterable[Runs]) -> Runs:
    return np.concatenate([np.empty(0, np.uint32), *parts])


def _runs(text: str, is_prose: bool) -> set[int]:
    parts = [re.findall(r"\w+", text.casefold())] if is_prose else _node_names(text)
    size = RUN_WORDS if is_prose else RUN_NODES
    return {
        zlib.crc32(" ".join(tokens[start : start + size]).encode(errors="replace"))
        for tokens in parts
        for start in range(len(tokens) - size + 1)
    }


def _node_names(source: str) -> Iterator[list[str]]:
    for statement in statements(source) or ():
        if not isinstance(statement.node, IMPORTS):
            yield [_node_name(node, statement.needs) for node in walk(statement.node)]


def _node_name(node: ast.AST, outside_names: frozenset[str]) -> str:
    match node:
        case ast.Name(name) if name in outside_names:
            return name
        case ast.Attribute(_, name):
            return name
        case ast.Constant(int() | float() | None as value) if abs(value or 0) < 1e9:
            return repr(value)
    return type(node).__name__
