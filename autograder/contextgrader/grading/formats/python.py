"""What a cell's Python defines and needs, read without running it."""

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

MAX_CHARACTERS = 100_000
MAGIC = re.compile(r"^([ \t]*)(?:%%?[A-Za-z]\w*(?: .*)?|![^=].*)$", re.MULTILINE)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(frozen=True, eq=False)
class Statement:
    """One statement at the top level of a cell."""

    node: ast.stmt
    text: str
    binds: frozenset[str]
    changes: frozenset[str]  # such as `table` in `table[1] = 2` or `table.update(more)`
    needs: frozenset[str]

    @functools.cached_property
    def shape(self) -> list[object]:
        """Equal for two statements that differ only in layout, comments, docstrings and annotations."""
        return [(type(node), *_own_fields(node)) for node in walk(self.node)]


@functools.lru_cache(maxsize=256)
def statements(source: str) -> tuple[Statement, ...] | None:
    """Return None if the text is not Python."""
    text = source.replace("\r", "\n")
    for attempt in (text, MAGIC.sub(r"\1pass", text)) if len(text) <= MAX_CHARACTERS else ():
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse(attempt).body
            return tuple(_statement(node, attempt.split("\n")) for node in body)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def bound_by(source: str) -> set[str]:
    return {name for statement in statements(source) or () for name in statement.binds}


def walk(root: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes that do something, in reading order: no docstrings and no annotations."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.expr_context) or is_text(node):
            continue
        yield node
        notes = getattr(node, "annotation", None), getattr(node, "returns", None)
        pending += reversed([child for child in ast.iter_child_nodes(node) if child not in notes])


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _own_fields(node: ast.AST) -> Iterator[object]:
    return (value for _, value in ast.iter_fields(node) if isinstance(value, str | int | float))


def _statement(node: ast.stmt, lines: list[str]) -> Statement:
    stored, loaded, changed = set(), set(), set()
    for part in ast.walk(node):
        match part:
            case ast.Name(name, ast.Load()):
                loaded.add(name)
            case ast.Name(name) | ast.arg(name) | ast.ExceptHandler(name=str(name)):
                stored.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                stored.add(name)
            case ast.alias(name, alias):
                stored.add(alias or name.partition(".")[0])
            case (
                ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Attribute(ast.Name(name), _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
            ):
                changed.add(name)
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    own = lines[first - 1 : node.end_lineno]
    shares_a_line = node.col_offset or own[-1].encode()[node.end_col_offset :].strip().startswith(b";")
    text = ast.unparse(node) if shares_a_line else "\n".join(own)
    if isinstance(node, DEFINITIONS):
        return Statement(node, text, frozenset([node.name]), frozenset(), frozenset(loaded - stored))
    binds = set() if isinstance(node, ast.Expr) else stored
    return Statement(node, text, frozenset(binds), frozenset(changed), frozenset(loaded - stored))
