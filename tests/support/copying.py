"""Labs, honest answers and disguised copies, to try copy detection on."""

import ast
import functools
import inspect
import itertools
import re
import textwrap

from contextgrader.grading.formats.notebooks import read_cells
from contextgrader.grading.marking.copies import find_copies
from contextgrader.grading.store.labs import Lab, Master, Slot
from support import bank


@functools.cache
def cells_of(path):
    return read_cells(path.name, path.read_bytes())


def lab_of(unit):
    """The lab as a course would hold it, without the seconds that making one takes."""
    cells, source = cells_of(unit.starter), {cell.grade_id: cell.source for cell in cells_of(unit.source)}
    slots = {
        c.grade_id: Slot(
            unit.name,
            c.grade_id,
            c,
            c.source,
            0,
            "",
            False,
            c.points,
            True,
            False,
            None,
            None,
            (),
            "",
            source[c.grade_id],
        )
        for c in cells
        if c.grade_id and not c.grade_id.startswith("check") and not c.says(source[c.grade_id])
    }
    return Lab(unit.name, "", None, [Master(unit.name, "", cells, slots, {}, frozenset(), [])], {})


def our_code(lab):
    return {name: slot.model for name, slot in lab.masters[0].slots.items() if slot.released.kind == "code"}


def disguised(source):
    """Every local name changed, with comments, docstrings, annotations and layout gone."""
    tree = ast.parse(source)
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        nodes = list(ast.walk(function))
        own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        own |= {n.arg for n in nodes if isinstance(n, ast.arg)}
        function.body, function.returns = function.body[bool(ast.get_docstring(function)) :], None
        for node in nodes:
            if isinstance(node, ast.arg):
                node.arg, node.annotation = f"my_{node.arg}", None
            elif isinstance(node, ast.Name) and node.id in own:
                node.id = f"my_{node.id}"
    return ast.unparse(tree)


@functools.cache
def with_helpers(function):
    """Its source, after that of the bank's functions which it uses: many answers there only wrap one."""
    sources, pending = {}, [function]
    while pending:
        each = pending.pop()
        sources[each] = re.sub(r"(?m)^@(right|wrong).*\n", "", textwrap.dedent(inspect.getsource(each)))
        known = each.__globals__ | inspect.getclosurevars(each).nonlocals
        used = (known.get(word) for word in sorted(set(re.findall(r"\w+", sources[each]))))
        pending += [
            f
            for f in used
            if inspect.isfunction(f) and f.__globals__ is each.__globals__ and f not in sources
            if f.__name__ != "<lambda>"  # its source is part of a line
        ]
    return "\n".join(sources.values())


def honest_students(lab):
    """As many as the bank has right answers for one exercise; no answer is used twice."""
    if not bank.RIGHT:
        bank.load()
    sources = {(name, with_helpers(function)) for name, function in bank.RIGHT if name in our_code(lab)}
    answers = [[pair for pair in sorted(sources) if pair[0] == name] for name in our_code(lab)]
    return {f"honest{n}": dict(filter(None, row)) for n, row in enumerate(itertools.zip_longest(*answers))}


def flags(lab, work, partners=None):
    return dict(find_copies(lab, work, partners or {}))
