"""Driving JupyterLab's page as a person does: by menus, clicks and keys."""

from playwright.sync_api import expect

expect.set_options(timeout=90_000)


def notebook(page, title):
    """The open notebook with this title, once its kernel is ready."""
    panel = page.locator(".jp-NotebookPanel").filter(has=page.locator("h1", has_text=title))
    expect(panel.locator('.jp-Notebook-ExecutionIndicator[data-status="idle"]')).to_be_attached()
    return panel


def menu(page, name, item):
    page.locator(".lm-MenuBar-itemLabel").get_by_text(name, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def cell(panel, cell_text):
    return (
        panel.locator(".jp-CodeCell").filter(has=panel.page.locator(".cm-content", has_text=cell_text)).first
    )


def run(code_cell, source=None):
    """Run a cell with Ctrl+Enter, first replacing its text if `source` is given. Returns its output area."""
    editor = code_cell.locator(".cm-content").element_handle()
    whole = code_cell.element_handle()
    editor.click()
    keyboard = code_cell.page.keyboard
    if source is not None:
        keyboard.press("Control+a")
        keyboard.insert_text(source)
    keyboard.press("Control+Enter")
    whole.evaluate(
        "cell => { document.querySelector('#just-run')?.removeAttribute('id'); cell.id = 'just-run' }"
    )
    return code_cell.page.locator("#just-run .jp-OutputArea")
