"""What a learner waits for, unit by unit: Run All, a widget's redraw and a lab's checks; and memory.

The peer is a notebook that only imports the SDK and matplotlib, which no lesson can avoid.
"""

import json
import time

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from support.notebooks import cells, each_unit, read

PROBE = """
import gc, json, resource, statistics, time
from contextlab.widgets import Explorer

def other_values(control):
    if hasattr(control, "options"):
        values = [each[1] if isinstance(each, tuple) else each for each in control.options]
        return [*values[1:5], values[0]]
    if hasattr(control, "max"):
        return [type(control.value)(control.min + (control.max - control.min) * n / 4) for n in range(5)]
    return [not control.value, control.value] if isinstance(control.value, bool) else [control.value + " 7"]

peak_mb, redraws = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, []
for explorer in [each for each in gc.get_objects() if isinstance(each, Explorer)]:
    for control in explorer.controls.values():
        times = []
        for value in other_values(control):
            start = time.perf_counter()
            control.value = value
            times.append(time.perf_counter() - start)
        redraws.append(statistics.median_high(times))
print(json.dumps([peak_mb, 1000 * max(redraws, default=0)]))
"""


def run(notebook, folder):
    """Seconds for each cell, then the kernel's peak MB and its slowest control's median redraw in ms."""
    marks = []
    notebook.cells.append(new_code_cell(PROBE))
    client = NotebookClient(notebook, on_cell_start=lambda **_: marks.append(time.perf_counter()))
    client.execute(cwd=folder)
    seconds = {
        cell.id: end - start for cell, start, end in zip(notebook.cells, marks, marks[1:], strict=False)
    }
    return seconds, *json.loads(notebook.cells[-1].outputs[0].text)


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    notebook = new_notebook(cells=[new_code_cell("import anthropic, ipywidgets, matplotlib.figure")])
    seconds, megabytes, _ = run(nbformat.from_dict(notebook), tmp_path_factory.mktemp("peer"))
    print(f"\nimports alone: {sum(seconds.values()):.1f} s, {megabytes:.0f} MB")
    return sum(seconds.values()), megabytes


@each_unit
def test_unit(unit, peer, tmp_path):
    lesson_seconds, lesson_mb, lesson_ms = run(read(unit.lesson), tmp_path)
    lab = read(unit.source)
    checks = cells(lab, "check")
    for cell in checks:
        cell.source = cell.source.splitlines()[0]  # a learner runs the visible cases
    lab_seconds, lab_mb, lab_ms = run(lab, tmp_path)
    run_all, memory = sum(lesson_seconds.values()), max(lesson_mb, lab_mb)
    checking, redraw = sum(lab_seconds[cell.id] for cell in checks), max(lesson_ms, lab_ms)
    print(
        f"\n| {unit.name} | {run_all:.1f} s ({run_all / peer[0]:.1f}x) | {checking:.2f} s | {redraw:.0f} ms "
        f"| {memory:.0f} MB ({memory / peer[1]:.1f}x) |"
    )
    assert (run_all < 10, checking < 1, redraw < 100, memory < 350) == (True,) * 4
