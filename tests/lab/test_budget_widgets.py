import pytest

from contextkeeper.budgets import allocate
from contextlab.material import QUERY_WEIGHTS
from contextlab.widgets.budgets import budget_explorer


@pytest.mark.parametrize(
    ("control", "value", "shows"),
    [
        ("query", "history-dependent", "history 2,500, memories 1,500, documents 1,000"),
        ("limit", 32_000, "25,500 of 32,000 tokens: 6,500 free"),
        ("limit", 2_500, "BudgetError: the fixed parts (system, tools, question, reserve) need 3,000"),
        ("reply", 4_000, "reserve 4,000, history 500, memories 200, documents 1,300"),
        ("history", 500, "history 500, memories 600, documents 3,900"),
        ("documents", 0, "memories 1,428, documents 0"),
    ],
)
def test_every_control_changes_the_picture(control, value, shows):
    explorer = budget_explorer(allocate, QUERY_WEIGHTS)
    assert shows not in explorer.picture.alt
    explorer.controls[control].value = value
    assert shows in explorer.picture.alt


def unwritten(*_):
    raise NotImplementedError()


@pytest.mark.parametrize(
    ("allocator", "says"),
    [
        (unwritten, "not written yet"),
        (lambda *_: 1 / 0, "ZeroDivisionError"),
        (lambda *_: None, "nothing to draw yet"),
        (lambda limit, fixed, wanted, weights: fixed | wanted, "the total is over the limit"),
        (lambda limit, fixed, wanted, weights: fixed | {"system": 155}, "system needs 1,000 and gets 155"),
    ],
)
def test_a_faulty_allocator_gets_a_calm_message(allocator, says):
    assert says in budget_explorer(allocator, QUERY_WEIGHTS).picture.alt
