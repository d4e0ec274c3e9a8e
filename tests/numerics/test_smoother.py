import numpy as np
from pytest import approx
from statsmodels.nonparametric.smoothers_lowess import lowess

from fitbook.numerics.smoother import smooth


def test_the_trend_is_lowess_without_robustness_steps():
    random = np.random.default_rng(0)
    x = random.uniform(0, 6, 200)
    y = np.sin(x) + random.normal(0, 0.3, 200)
    grid, trend = smooth(x, y)
    assert grid[[0, -1]].tolist() == [x.min(), x.max()]
    assert trend == approx(lowess(y, x, frac=151 / 200, it=0, xvals=grid), abs=2e-3)


def test_a_line_is_kept_and_gaps_are_passed_over():
    x = np.arange(30.0)
    grid, trend = smooth(x, np.where(x == 7, np.nan, 1 + 2 * x))
    assert trend == approx(1 + 2 * grid, abs=1e-3)


def test_few_points_or_few_distinct_values_have_no_trend():
    assert smooth(np.arange(19.0), np.arange(19.0)) is None
    assert smooth(np.arange(40.0) % 4, np.arange(40.0)) is None
