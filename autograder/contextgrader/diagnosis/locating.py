"""Find the line of a mistake: try small edits on a copy of the learner's code, until the cases pass.

What is reported has been tested, so it is no guess. The learner is told the line and what is wrong with it,
and writes the fix. Their own function is never changed.
"""

import ast
import gc
import inspect
import linecache
import re
import textwrap
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from tokenize import TokenError
from types import FunctionType
from typing import Any

from contextgrader.answer import Unwritten, UsedLibrary
from contextgrader.diagnosis.edits import EXACT, Edit, edits_of, tick_at
from contextgrader.exercise import Case, Part
from contextgrader.trial import Failure, Trial, guarded
from contextlab.guard import TookTooLong

CPU_SECONDS = 0.7  # for the whole search
CASE_CPU_SECONDS, CASE_PASSES = 0.1, 1_000  # an edit can make a loop endless, or make it fill the memory
NUMBERS = int, float
TESTED = "(With only that changed, a copy of your code passed every case.)"
TESTED_SO_FAR = "(With only that changed, a copy of your code passed this check, but not a later one.)"


def locate(trial: Trial, failure: Failure) -> str:
    """Where the mistake is and what kind it is, or else any argument that is never used, or ""."""
    if not trial.exercise.may_edit or isinstance(failure.mistake, Unwritten | UsedLibrary):
        return ""
    deadline = time.process_time() + CPU_SECONDS
    try:
        program = Program(failure.function)
    except (OSError, TypeError, SyntaxError, ValueError, TokenError):  # no source: a lambda, or exec
        return ""
    fixes = program.fixes()
    later = trial.parts_after(failure.part)
    first_step = ""  # an answer often has a slip, and does not yet try what the later parts ask for
    with (
        suppress(TookTooLong),
        _without_collections(),
        guarded() as limit,
        warnings.catch_warnings(action="ignore"),
    ):
        limit.seconds = CASE_CPU_SECONDS

        def passes(edited: Callable[..., Any], part: Part, case: Case) -> bool:
            limit.restart()
            program.refuel()
            return trial.run(part, case, edited)[0] is None

        def breaks_nothing(edited: Callable[..., Any]) -> bool:
            cases = trial.cases_from(failure)
            return all(passes(edited, *each) or not passes(failure.function, *each) for each in cases)

        for filename, edits in fixes:
            if time.process_time() > deadline:
                break
            limit.restart()
            if not (edited := program.with_edits(edits)):
                continue
            failed = next(
                (part for part, case in trial.cases_from(failure) if not passes(edited, part, case)), None
            )
            if failed is None:
                return _advice(filename, edits, TESTED)
            if not first_step and failed in later and edits[0].rank == EXACT and breaks_nothing(edited):
                first_step = _advice(filename, edits, TESTED_SO_FAR)
    unused = ", ".join(f"`{name}`" for name in program.unused_arguments())
    return first_step or (unused and f"Note: your code never uses {unused}.")


def _advice(filename: str, edits: list[Edit], tested: str) -> str:
    first = edits[0]
    line = linecache.getline(filename, first.line).strip()
    again = f" Your code does this in {len(edits)} places." if edits[1:] else ""
    return f"Look at line {first.line}: {line}\n  {first.says}{again}\n  {tested}"


@contextmanager
def _without_collections() -> Iterator[None]:
    """In a large process, one garbage collection takes longer than a case is allowed."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Program:
    """A copy of a function, and of the helpers that the learner wrote for it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError("not a plain function")
        self._name = function.__name__
        closure = dict(inspect.getclosurevars(function).nonlocals)
        self._names: dict[str, Any] = (
            function.__globals__
            | closure
            | {"_tick": self._tick, "_deepcopy": deepcopy, "_escape": re.escape}
        )
        self._files: dict[ast.FunctionDef, str] = {}
        self._read(function, {function})
        self._module = ast.Module([*self._files], [])
        self.refuel()

    def _read(self, function: FunctionType, seen: set[FunctionType]) -> None:
        lines, first = inspect.getsourcelines(function)
        tree = next(iter(ast.parse(textwrap.dedent("".join(lines))).body), None)
        if not isinstance(tree, ast.FunctionDef) or tree.name != function.__name__:
            raise TypeError("not written with def")
        tree.decorator_list, tree.returns = [], None  # a decorator could install the copy somewhere
        for node in ast.walk(ast.increment_lineno(tree, first - 1)):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.For | ast.While):
                node.body.insert(0, tick_at(node, 1 if isinstance(node, ast.While) else 0.1))
        self._files[tree] = function.__code__.co_filename
        for name in sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}):
            helper: Any = self._names.get(name)
            own = isinstance(helper, FunctionType) and helper.__globals__ is function.__globals__
            if own and helper not in seen and helper.__name__ == name:
                seen.add(helper)
                self._read(helper, seen)

    def unused_arguments(self) -> list[str]:
        tree = next(iter(self._files))
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        return [argument.arg for argument in tree.args.args if argument.arg not in used]

    def fixes(self) -> list[tuple[str, list[Edit]]]:
        """Each edit by itself, and then together with its twins: people make the same slip in every place."""
        constants = [name for name, value in self._names.items() if name.isupper() and type(value) in NUMBERS]
        found = [(file, edit) for tree, file in self._files.items() for edit in edits_of(tree, constants)]
        twins: dict[tuple[str, int, str], dict[Any, Edit]] = {}
        for file, edit in found:
            twins.setdefault((file, edit.rank, edit.says), {}).setdefault((edit.parent, edit.field), edit)
        fixes = [(file, [edit]) for file, edit in found]
        fixes += [(file, [*group.values()]) for (file, *_), group in twins.items() if len(group) > 1]
        return sorted(fixes, key=lambda fix: fix[1][0].rank)

    def with_edits(self, edits: list[Edit]) -> Callable[..., Any] | None:
        try:
            with ExitStack() as stack:
                for edit in edits:
                    stack.enter_context(_applied(edit))
                exec(compile(self._module, "<edited copy>", "exec", dont_inherit=True), self._names)
        except Exception:  # such as a `break` that is no longer in a loop
            return None
        edited: Callable[..., Any] = self._names[self._name]
        return edited

    def refuel(self) -> None:
        """A list that doubles on each pass must be stopped sooner than a TimeLimit would notice."""
        self._passes, self._deadline = 0.0, time.process_time() + CASE_CPU_SECONDS / 2

    def _tick(self, weight: float) -> None:
        self._passes += weight
        if self._passes > CASE_PASSES or time.process_time() > self._deadline:
            raise TookTooLong


@contextmanager
def _applied(edit: Edit) -> Iterator[None]:
    before = getattr(edit.parent, edit.field)
    setattr(edit.parent, edit.field, edit.value())
    try:
        yield
    finally:
        setattr(edit.parent, edit.field, before)
