"""Turn a lab's tables into `Misconception`s, making the edits that they ask for."""

import __future__

import inspect
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from contextgrader.exercise import Misconception

Function = Callable[..., Any]
Edit = dict[str, str]
Usual = dict[Function, dict[str, dict[str, Edit | Function]]]  # by solution, then concept, then name

_source_of = cache(inspect.getsource)


def edit(old: str, new: str) -> Edit:
    """The solution, with `new` wherever its code has `old`. Join several edits with `|`."""
    return {old: new}


def listed(usual: Usual, exercise: str) -> Iterator[Misconception]:
    for solution in (each for each in usual if each.__name__ == exercise):
        for concept, answers in usual[solution].items():
            for name, answer in answers.items():
                yield Misconception(name, concept, answer if callable(answer) else _edited(solution, answer))


def _edited(solution: Function, edits: Edit) -> Function:
    @cache  # compiled at the first call, since teaching notes need only the names
    def compiled() -> Any:
        contract, marker, code = _source_of(solution).rpartition("### BEGIN SOLUTION")
        for old, new in edits.items():
            if old not in code:
                raise LookupError(f"{solution.__name__} no longer has {old!r}; update its misconceptions.")
            code = code.replace(old, new)
        names, flags = dict(solution.__globals__), __future__.annotations.compiler_flag
        exec(compile(contract + marker + code, "<edited>", "exec", flags), names)
        return names[solution.__name__]

    return lambda *args: compiled()(*args)
