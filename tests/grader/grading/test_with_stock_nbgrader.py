"""The same course, graded by both, has the same rows and outputs; and stock commands go on from ours."""

import shutil

from nbformat.v4 import new_code_cell

from support.classes import attempt, gradebook_rows, read, submit, succeed, table

DRAWING = [
    "%matplotlib inline\nimport matplotlib.pyplot as plt\nprint('before')\nplt.plot([1, "
    "2])\nplt.show()\nprint('after')",
    "plt.bar([1], [2]);",
    "import sys\nfrom IPython.display import HTML\ndisplay(HTML('<b>x</b>'))\nprint('hm', file=sys.stderr)",
    "{'a': 1}",
    "for line in range(2000): print(line)",
    "1 / 0",
]


def outline(course):
    """Each cell's outputs, without what differs from run to run."""
    cells = []
    for cell in read(course / "autograded/ada/hw/hw.ipynb").cells:
        outputs = []
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            detail = output.get("name") or output.get("ename") or (sorted(data), data["text/plain"])
            if not outputs or outputs[-1][:2] != ["stream", detail]:  # a kernel splits its printing at random
                outputs.append([output.output_type, detail, ""])
            outputs[-1][2] = (outputs[-1][2] + output.get("text", ""))[:50]
        cells.append((cell.source, cell.get("execution_count"), outputs))
    return cells


def test_rows_and_outputs_match_and_stock_commands_carry_on(course, tmp_path, grade):
    notebook = attempt(course, essay="Because.", square="return 9")
    notebook.cells += [new_code_cell(source) for source in DRAWING]
    submit(course, "ada", notebook)
    stock = shutil.copytree(course, tmp_path / "stock")
    succeed("nbgrader", "autograde", "hw", cwd=stock)
    grade(course)
    assert gradebook_rows(course, "hw") == gradebook_rows(stock, "hw")
    assert outline(course) == outline(stock)
    assert str(outline(course)).count("image/png") == 2

    succeed("nbgrader", "generate_feedback", "hw", "--force", cwd=course)
    assert "image/png" in (course / "feedback/ada/hw/hw.html").read_text(encoding="utf-8")
    succeed("nbgrader", "export", "--to", "stock.csv", cwd=course)
    assert [row["score"] for row in table(course / "stock.csv") if row["assignment"] == "hw"] == ["2.0"]
