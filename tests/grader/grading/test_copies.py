"""Copy detection on every lab: our answers in disguise, and the differently written right answers."""

import pytest

from contextgrader.content import units
from contextgrader.grading.marking.tampering import signs_in_code
from support.copying import cells_of, disguised, flags, honest_students, lab_of, our_code

each_unit = pytest.mark.parametrize("unit", units(), ids=lambda unit: unit.name)


@each_unit
def test_only_the_copy_of_ours_is_flagged(unit):
    lab = lab_of(unit)
    blank = {name: slot.released.source for name, slot in lab.masters[0].slots.items()}
    copy = {name: disguised(source) for name, source in our_code(lab).items()}
    honest = honest_students(lab)
    found = flags(lab, honest | {"blank": blank, "blank too": blank, "copier": copy})
    assert list(found) == ["copier"] and "source notebook" in found["copier"]
    assert not list(signs_in_code([code for work in (*honest.values(), copy) for code in work.values()], lab))


@each_unit
def test_a_classmates_copy_flags_both_unless_they_are_partners(unit):
    lab = lab_of(unit)
    work = honest_students(lab)
    work["copier"] = {f"cell {name}": disguised(source) for name, source in work["honest0"].items()}
    assert set(flags(lab, work)) == {"honest0", "copier"}
    assert flags(lab, work, dict.fromkeys(("honest0", "copier"), frozenset({"honest0", "copier"}))) == {}


def test_copied_prose_is_flagged_and_a_common_form_is_not():
    lab = lab_of(units()[2])
    model = lab.masters[0].slots["written-answer"].model.partition("**Rubric")[0]
    assert list(
        flags(lab, {"ada": {"written-answer": model.upper()}, "bob": {"written-answer": "No room."}})
    ) == ["ada"]
    assert flags(lab, dict.fromkeys("abcdefghijkl", honest_students(lab)["honest0"])) == {}


@each_unit
def test_no_lesson_and_no_other_lab_is_taken_for_the_lab(unit):
    (master,) = lab_of(unit).masters
    paths = [path for each in units() for path in (each.lesson, each.starter)]
    assert [path for path in paths if master.resembles(cells_of(path))] == [unit.starter]
