from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fitbook.numerics.tails import f_test, r_squared_p_value, runs_p_value


def test_f_and_its_limits():
    assert f_test(3, 2, 10) == approx((1 + 2 * 3 / 10) ** -5)
    assert f_test(3, 2, np.inf) == approx(np.exp(-3))
    assert f_test(-1e-15, 2, 10) == 1
    assert np.isnan([f_test(3, 0, 10), f_test(np.nan, 2, 10)]).all()


def test_r_squared_has_the_p_value_of_its_f():
    assert r_squared_p_value(0.4, 20, 3) == approx(stats.f.sf(0.4 / 3 / (0.6 / 16), 3, 16))


@pytest.mark.parametrize(("above", "below"), [(1, 6), (4, 4), (7, 3)])
def test_runs_against_a_count_of_every_order(above, below):
    places = range(above + below)
    runs = np.array([1 + np.diff(np.isin(places, chosen)).sum() for chosen in combinations(places, above)])
    for found in np.unique(runs):
        assert runs_p_value(found, above, below) == approx(np.mean(runs <= found))


def test_a_single_run_is_as_likely_as_coins_that_all_fall_alike():
    assert runs_p_value(1, 5, 0) == 2 / 32
