"""An instructor marks a written answer in Formgrader, and the mark reaches grades.csv."""

from support.classes import cell_of, grade_id, gradebook, grades, scores, solved, submit, succeed

LAB = "03_pruning"
ESSAY = "The reply needs room too."


def test_a_manual_mark_entered_in_formgrader_reaches_the_grades(page, serve, tmp_path):
    course = tmp_path / "course"
    succeed("contextgrader", "course", course, "--units", LAB)
    notebook = solved(course, LAB)
    essay = next(grade_id(cell) for cell in notebook.cells if cell.cell_type == "markdown" and grade_id(cell))
    cell_of(notebook, essay).source = ESSAY
    submit(course, "ada", notebook, lab=LAB)
    succeed("contextgrader", "grade", "--no-sandbox", cwd=course)
    before = scores(course)["ada"]
    assert "waiting for a manual mark" in grades(course)["ada"]["note"]
    with gradebook(course) as book:
        submission = book.find_submission_notebook(LAB, LAB, "ada").id

    address = serve("jupyterlab", cwd=course)
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())  # its MathJax is online
    page.request.get(f"{address}/lab?token=test-token")  # logs in
    page.goto(f"{address}/formgrader/submissions/{submission}/")
    page.get_by_text(ESSAY).wait_for()
    page.wait_for_function("window.formgrader?.grades?.loaded")
    with page.expect_response(
        lambda response: response.request.method == "PUT" and "/grade/" in response.url
    ):
        page.locator(f"input.score[id='{essay}']").fill("1.5")
        page.keyboard.press("Tab")

    assert "Ran 0 submissions" in succeed("contextgrader", "grade", "--no-sandbox", cwd=course).stdout
    assert (scores(course)["ada"], grades(course)["ada"]["note"]) == (before + 1.5, "")
