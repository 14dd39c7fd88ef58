from itertools import product
from random import Random

import pytest

from contextkeeper.comparing import find_knee, interval, sign_test
from contextkeeper.errors import SettingError


@pytest.mark.parametrize("tosses", range(8))
def test_the_sign_test_agrees_with_listing_every_fall_of_the_coins(tosses):
    gaps = [abs(sum(fall)) for fall in product((1, -1), repeat=tosses)]
    for wins in range(tosses + 1):
        first = [9] * wins + [0] * (tosses - wins) + [1, 1]
        chance = sum(gap >= abs(2 * wins - tosses) for gap in gaps) / len(gaps)
        assert sign_test(first, [1] * len(first)) == pytest.approx(chance)


def test_the_sign_test_copes_with_more_tosses_than_a_float_can_count():
    assert sign_test([1] * 650 + [0] * 550, [0.5] * 1_200) == pytest.approx(0.0042, abs=0.0002)


def test_the_interval_is_about_two_standard_errors_each_way():
    assert interval([0, 1] * 50) == pytest.approx((0.402, 0.598), abs=0.015)
    assert interval([3, 3]) == (3, 3)
    with pytest.raises(SettingError, match="at least 2"):
        interval([1])


def test_more_tolerance_never_costs_more():
    rng = Random(0)
    for _ in range(100):
        points = {n: (rng.randint(1, 50), rng.randint(0, 100)) for n in range(6)}
        knees = [points[find_knee(points, tolerance)] for tolerance in (0, 5, 20, 100)]
        assert knees == sorted(knees, reverse=True)
        assert knees[0][1] == max(quality for _, quality in points.values())
        assert knees[-1][0] == min(cost for cost, _ in points.values())
