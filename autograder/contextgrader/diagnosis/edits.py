"""The small slips that people make in Python, each as an edit that would undo it and a plain sentence.

Nothing here knows any exercise. Most edits are one line of a table: a pattern, its replacement, and what the
learner is told if it works. The tables are in `slips`.
"""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from itertools import pairwise
from typing import Any

from contextgrader.diagnosis import slips
from contextgrader.diagnosis.patterns import Change, build, changed_copy, code_of, from_table

# An edit that says something exact is tried, and so reported, before a vaguer one that may work by luck.
EXACT, MOVED, WRAPPED, RENAMED, TERM = range(5)


@dataclass(frozen=True)
class Edit:
    rank: int
    parent: ast.AST
    field: str
    value: Callable[[], Any]  # what parent.field becomes. It is built only if the edit is tried
    line: int
    says: str


@dataclass(frozen=True)
class Words:
    """What the learner may have meant, in place of the word that they wrote."""

    names: list[str]
    attributes: list[str]
    functions: list[str]
    strings: list[str]


API_WORDS = "user assistant role content type text id name input tool_use tool_result tool_use_id".split()  # noqa: SIM905


def edits_of(function: ast.FunctionDef, constants: list[str]) -> Iterator[Edit]:
    nodes = list(_walk(function))
    variables = [node.arg for node in nodes if isinstance(node, ast.arg)]
    variables += [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    names = [*dict.fromkeys(variables), *constants]
    attributes = [*dict.fromkeys(node.attr for node in nodes if isinstance(node, ast.Attribute))]
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    functions = [*dict.fromkeys(node.id for node in called if isinstance(node, ast.Name))]
    quoted = re.findall(r'"(\w[\w -]*)"', ast.get_docstring(function) or "")
    words = Words(names, attributes, functions, [*dict.fromkeys([*quoted, *API_WORDS])])
    for parent in nodes:
        for field, held in ast.iter_fields(parent):
            if isinstance(held, list) and held and isinstance(held[0], ast.stmt):
                for line, (rank, make, says) in _statement_changes(held, parent, names):
                    yield Edit(rank, parent, field, make, line, says)
                continue
            for index, node in enumerate(held) if isinstance(held, list) else [(None, held)]:
                if _is_read(node) and not (isinstance(parent, ast.Expr) and isinstance(node, ast.Constant)):
                    for rank, make, says in _expression_changes(node, parent, field, words):
                        yield Edit(rank, parent, field, partial(_put, held, index, make), node.lineno, says)


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of the text, without what cannot be the cause: the wording of errors, and our ticks."""
    if not isinstance(node, ast.Raise) and not _is_tick(node):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)


def _is_tick(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and _is_call(node.value, "_tick")


def _is_read(node: Any) -> bool:
    return isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def _put(held: Any, index: int | None, make: Callable[[], Any]) -> Any:
    return make() if index is None else [*held[:index], make(), *held[index + 1 :]]


def _expression_changes(node: ast.expr, parent: ast.AST, field: str, words: Words) -> Iterator[Change]:
    is_condition = field in ("test", "ifs") or isinstance(parent, ast.BoolOp | ast.UnaryOp)
    is_index = isinstance(parent, ast.Slice) or field == "slice" or _is_call(parent, "range")
    is_whole = field == "value" and isinstance(parent, ast.Assign | ast.AugAssign | ast.Return)
    is_operand = isinstance(parent, OPERATIONS) or field in ("args", "elt")
    yield from from_table(EXACT, slips.ANYWHERE, node)
    yield from _other_words(node, words, is_called=field == "func")
    if field == "func" or isinstance(node, ast.Slice | ast.Starred):
        return
    if is_condition:
        yield from from_table(EXACT, slips.IN_A_CONDITION, node)
        if not isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp):
            yield from from_table(WRAPPED, slips.AS_A_CONDITION, node)
    if field == "iter" or is_whole:
        yield from from_table(WRAPPED, slips.ON_A_SEQUENCE, node)
    if is_whole or is_operand:
        yield from from_table(WRAPPED, slips.ON_A_VALUE, node)
    if is_index:
        yield from from_table(WRAPPED, slips.IN_AN_INDEX, node)
    if (is_whole or is_operand) and not isinstance(node, NOT_NUMBERS):
        yield from from_table(TERM, slips.ON_A_NUMBER, node)
    if (is_whole or field in ("left", "comparators", "args")) and not isinstance(node, NOT_NUMBERS):
        # After a call, "here" could be read as "in its arguments".
        result = f"the result of `{code_of(node.func)}`" if isinstance(node, ast.Call) else ""
        for name in words.names:
            for sign, verb, to in (("+", "add", "to"), ("-", "subtract", "from")):
                says = f"It does not {verb} `{name}` {f'{to} {result}' if result else 'here'}."
                yield TERM, partial(build, f"A {sign} {name}", node), says
    if (is_whole or is_operand) and isinstance(node, ast.Name | ast.Subscript | ast.Attribute):
        for name in words.functions:
            says = f"`{code_of(node)}` is used as it is, but `{name}` must be called on it first."
            yield TERM, partial(build, f"{name}(A)", node), says
    yield from _structural_changes(node)


OPERATIONS = ast.Compare, ast.BinOp, ast.Tuple, ast.FormattedValue
JUMPS = ast.Return, ast.Raise, ast.Break, ast.Continue
NOT_NUMBERS = (
    *(ast.List, ast.Dict, ast.Set, ast.Tuple, ast.Lambda, ast.Compare, ast.BoolOp, ast.JoinedStr),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)


def _is_call(node: ast.AST, *names: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def _other_words(node: ast.expr, words: Words, *, is_called: bool) -> Iterator[Change]:
    match node:
        case ast.Name(old) if is_called:
            for name in words.functions:
                says = f"`{old}` is the wrong function here. Compare it with `{name}`."
                yield TERM, partial(changed_copy, node, id=name), says
        case ast.Name(old) if old in words.names:
            for name in words.names:
                says = f"`{old}` is the wrong variable here. Compare it with `{name}`."
                yield RENAMED, partial(changed_copy, node, id=name), says
        case ast.Attribute(_, old) if not is_called:
            for name in words.attributes:
                says = f"`.{old}` is the wrong field here. Compare it with `.{name}`."
                yield RENAMED, partial(changed_copy, node, attr=name), says
        case ast.Constant(str(old)) if re.search(r"{[^\W\d].*}", old):
            says = "This string has no `f` in front, so the part in braces is not filled in."
            yield EXACT, partial(build, f"f{old!r}", node), says
        case ast.Constant(str(old)) if old.isidentifier() and old.isupper():
            yield EXACT, partial(build, old, node), f"{old!r} is in quotes, so it is text, not the variable."
        case ast.Constant(str(old)):
            for text in get_close_matches(old, words.strings, cutoff=0.3):
                says = f"{old!r} is the wrong string here. Compare it with {text!r}."
                yield RENAMED, partial(changed_copy, node, value=text), says


def _structural_changes(node: ast.expr) -> Iterator[Change]:
    """The edits that a pattern cannot express, because they go by a list of any length."""
    match node:
        case ast.ListComp(_, [loop]) | ast.GeneratorExp(_, [loop]) | ast.SetComp(_, [loop]) if loop.ifs:
            says = f"`if {code_of(loop.ifs[0])}` leaves out items that are needed."
            yield MOVED, partial(changed_copy, node, generators=[changed_copy(loop, ifs=loop.ifs[1:])]), says
        case ast.BoolOp(_, values):
            other = ast.Or() if isinstance(node.op, ast.And) else ast.And()
            yield EXACT, partial(changed_copy, node, op=other), "It mixes up `and` and `or`."
            for value in values:
                rest = [each for each in values if each is not value]
                make = partial(changed_copy, node, values=rest * (2 if len(rest) == 1 else 1))
                yield MOVED, make, f"The condition `{code_of(value)}` does not belong here."
        case ast.Compare(_, operators, _):
            for index, operator in enumerate(operators):
                for new, says in COMPARISONS.get(type(operator), {}).items():
                    changed = [*operators[:index], new(), *operators[index + 1 :]]
                    yield EXACT, partial(changed_copy, node, ops=changed), says.format(code_of(node))
        case ast.Call(_, arguments, keywords):
            yield from _swaps(node, "args", arguments)
            if len(arguments) == 1:
                says = f"It needs `{code_of(arguments[0])}` itself, not `{code_of(node)}`."
                yield TERM, lambda: arguments[0], says
            for keyword in keywords:
                others = [each for each in keywords if each is not keyword]
                says = f"`{code_of(keyword)}` does not belong here."
                yield MOVED, partial(changed_copy, node, keywords=others), says
            if _is_call(node, "sorted", "min", "max") or code_of(node.func).endswith(".sort"):
                flipped = [each for each in keywords if each.arg != "reverse"]
                if flipped == keywords:
                    flipped.append(ast.copy_location(ast.keyword("reverse", build("True", node)), node))
                yield EXACT, partial(changed_copy, node, keywords=flipped), "It sorts in the wrong direction."
        case ast.Tuple(items):
            yield from _swaps(node, "elts", items)


EQUAL = "`{}` gives the wrong answer when its two sides are equal."
BACKWARDS = "The comparison `{}` is the opposite of what is needed."
COMPARISONS: dict[type, dict[type, str]] = {
    ast.Lt: {ast.LtE: EQUAL, ast.Gt: BACKWARDS, ast.GtE: BACKWARDS},
    ast.LtE: {ast.Lt: EQUAL, ast.GtE: BACKWARDS, ast.Gt: BACKWARDS},
    ast.Gt: {ast.GtE: EQUAL, ast.Lt: BACKWARDS, ast.LtE: BACKWARDS},
    ast.GtE: {ast.Gt: EQUAL, ast.LtE: BACKWARDS, ast.Lt: BACKWARDS},
    ast.Eq: dict.fromkeys([ast.In, ast.LtE, ast.GtE], "`{}` asks for an exact match, which is too strict.")
    | {ast.NotEq: BACKWARDS},
    ast.NotEq: {ast.Eq: BACKWARDS} | dict.fromkeys([ast.Lt, ast.Gt, ast.NotIn], "`{}` is true too often."),
    ast.In: {ast.NotIn: BACKWARDS},
    ast.NotIn: {ast.In: BACKWARDS},
}


def _swaps(node: ast.expr, field: str, items: list[ast.expr]) -> Iterator[Change]:
    for index, (first, second) in enumerate(pairwise(items)):
        swapped = [*items[:index], second, first, *items[index + 2 :]]
        says = f"`{code_of(first)}` and `{code_of(second)}` are in the wrong order."
        yield EXACT, partial(changed_copy, node, **{field: swapped}), says


def _statement_changes(
    body: list[ast.stmt], parent: ast.AST, names: list[str]
) -> Iterator[tuple[int, Change]]:
    """Each change to a block of statements, with the line that it is about."""

    def instead(start: int, stop: int, *new: ast.stmt) -> Callable[[], list[ast.stmt]]:
        return lambda: [*body[:start], *new, *body[stop:]]

    for index, node in enumerate(body):
        if _is_tick(node) or isinstance(node, ast.FunctionDef | ast.ClassDef):
            continue
        becomes, followed_by = partial(instead, index, index + 1), partial(instead, index + 1, index + 1)
        where = "the `if`" if isinstance(node, ast.If) else "the loop"
        for new, says in _rewritten(node, names):
            yield node.lineno, (EXACT, becomes(new), says)
        if isinstance(node, ast.For | ast.While | ast.If) and len(node.body) > 1:
            first, last = node.body[int(_is_tick(node.body[0]))], node.body[-1]
            after = becomes(changed_copy(node, body=node.body[:-1]), last)
            yield last.lineno, (MOVED, after, f"This line is inside {where}, and belongs after it.")
            before = becomes(first, changed_copy(node, body=[n for n in node.body if n is not first]))
            yield first.lineno, (MOVED, before, f"This line is inside {where}, and belongs before it.")
        if isinstance(node, ast.For | ast.While):
            for step in (each for each in _walk(node) if isinstance(each, ast.Expr)):
                says = "This step is needed once more after the loop, for what is left at the end."
                yield step.lineno, (WRAPPED, followed_by(step), says)
        if index + 1 < len(body):
            following = body[index + 1]
            if isinstance(node, ast.For | ast.While | ast.If) and not isinstance(node.body[-1], JUMPS):
                inside = instead(index, index + 2, changed_copy(node, body=[*node.body, following]))
                yield following.lineno, (MOVED, inside, f"This line belongs inside {where} above it.")
            for stop in range(index + 2, len(body) + 1):
                later = instead(index, stop, *body[index + 1 : stop], node)
                says = f"This line runs too early: it belongs after line {body[stop - 1].lineno}."
                yield node.lineno, (RENAMED if stop == index + 2 else TERM, later, says)
        for update, says in _forgotten_updates(node) if isinstance(parent, ast.For | ast.While) else ():
            yield node.lineno, (WRAPPED, becomes(*update), says)
        nothing = ast.copy_location(ast.Pass(), node)
        yield node.lineno, (RENAMED, becomes(nothing), "This step should not be there.")
        if isinstance(node, ast.If) and node.orelse:
            says = "The `else` or `elif` of this `if` skips a step that is needed in both cases."
            yield node.lineno, (MOVED, becomes(changed_copy(node, orelse=[]), *node.orelse), says)
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            for name in names:
                renamed = changed_copy(node, targets=[changed_copy(target, id=name)])
                says = f"It sets `{target.id}`, but `{name}` is the variable that must change."
                yield node.lineno, (TERM, becomes(renamed), says)
            first_only = build(f"A if {target.id} is None else {target.id}", node.value)
            says = f"It sets `{target.id}` again each time, but should keep the first value."
            yield node.lineno, (TERM, becomes(changed_copy(node, value=first_only)), says)
        if isinstance(parent, ast.If) and node is body[-1]:
            stop_here = followed_by(ast.copy_location(ast.Break(), node))
            yield node.lineno, (WRAPPED, stop_here, "The loop goes on after this line, but it should stop.")


def _forgotten_updates(node: ast.stmt) -> Iterator[tuple[list[ast.stmt], str]]:
    """A loop tests a total, or what it has seen, and never brings it up to date."""
    if not isinstance(node, ast.If):
        return
    for test in (each for each in ast.walk(node.test) if isinstance(each, ast.expr)):
        for _, make, says in from_table(WRAPPED, slips.NEVER_UPDATED, test):
            with suppress(SyntaxError):  # what is tested is not a variable
                assignment = " = ".join(map(ast.unparse, make().elts))
                update = ast.increment_lineno(ast.parse(assignment).body[0], node.lineno - 1)
                skips = isinstance(node.body[-1], JUMPS)
                yield [node, update] if skips else [changed_copy(node, body=[*node.body, update])], says


def _rewritten(node: ast.stmt, names: list[str]) -> Iterator[tuple[ast.stmt, str]]:
    def at(new: ast.stmt) -> ast.stmt:
        return ast.copy_location(new, node)

    match node:
        case ast.Break():
            yield at(ast.Continue()), "`break` ends the whole loop, but it must go on to the later items."
            for name in names:
                leave = at(ast.Return(build(name, node)))
                yield leave, "`break` leaves only the inner loop, but the function should stop here."
        case ast.Continue():
            yield at(ast.Break()), "`continue` skips one item and goes on, but the loop should stop here."
        case ast.For(iter=ast.Call(ast.Name("range"), [ast.Constant(int())])):
            # Tried before "one too low", which could pass these cases and still fail on a larger input.
            says = "This loop makes a fixed number of passes, but how many are needed depends on the input."
            yield changed_copy(node, iter=build("range(100)", node)), says
        case ast.If(test, body, []):
            once = "`if` does this only once, but it may be needed several times."
            yield at(ast.While(test, [tick_at(node, 1), *body], [])), once
        case ast.Assign([target], value) if isinstance(target, ast.Name | ast.Subscript | ast.Attribute):
            says = f"`=` replaces what `{code_of(target)}` held, but it should add to it."
            if code_of(value) not in ("0", "[]", "{}", "set()", "''"):  # to add nothing is to remove the line
                yield from ((at(ast.AugAssign(target, add, value)), says) for add in (ast.Add(), ast.BitOr()))
        case ast.AugAssign(target, operator, value):
            yield at(ast.Assign([target], value)), f"It adds to `{code_of(target)}`, but should replace it."
            other = ast.Sub() if isinstance(operator, ast.Add) else ast.Add()
            yield at(ast.AugAssign(target, other, value)), "It mixes up `+=` and `-=`."
        case ast.Expr(ast.Call() as call):
            yield at(ast.Return(call)), f"The result of `{code_of(call)}` is not returned."
            for name in names:
                target = ast.copy_location(ast.Name(name, ast.Store()), node)
                yield at(ast.Assign([target], call)), f"The result of `{code_of(call)}` is thrown away."


def tick_at(loop: ast.stmt, weight: float) -> ast.stmt:
    """The call that lets the search stop a loop. It goes first in the loop's body."""
    return ast.increment_lineno(ast.parse(f"_tick({weight})").body[0], loop.lineno - 1)
