import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from fitbook.numerics.method_lines import cusum_test, deming, passing_bablok
from r_numbers import R, table

OLD, NEW = table("families", "methods").to_numpy().T


def test_deming_is_as_in_mcr():
    line, root = deming(OLD, NEW, 0.44)
    assert np.column_stack([line, np.linalg.norm(root, axis=1)]) == approx(np.array(R["deming"]))


def test_passing_bablok_is_as_in_mcr():
    assert np.transpose(passing_bablok(OLD, NEW, 0.95)) == approx(np.array(R["passing_bablok"]))
    assert np.transpose(passing_bablok(OLD.round(1), NEW.round(1), 0.95))[1] == approx(R["passing_bablok_tied"])


def test_four_rows_cannot_bound_the_slope():
    found = passing_bablok(np.arange(4.0), np.array([0.1, 1, 2.2, 2.9]), 0.95)
    assert (found.low[1], found.high[1]) == (-np.inf, np.inf)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.floats(0.01, 100))
def test_swapping_the_methods_inverts_the_line(seed, ratio):
    random = np.random.default_rng(seed)
    x, y = random.uniform(1, 20, 15) + random.normal(size=(2, 15))  # an odd number of pairs
    intercept, slope = deming(x, y, ratio)[0]
    assert deming(y, x, 1 / ratio)[0] == approx([-intercept / slope, 1 / slope])
    assert passing_bablok(y, x, 0.9).line[1] == approx(1 / passing_bablok(x, y, 0.9).line[1])


def test_the_cusum_test_finds_a_bend():
    x = np.linspace(1, 10, 60)
    assert cusum_test(x, x**2, passing_bablok(x, x**2, 0.95).line)[1] < 0.01
    assert cusum_test(x, x + 0.01 * (-1) ** np.arange(60), np.array([0, 1.0])) == approx((np.sqrt(15) / 30, 1))


def test_the_intercept_s_interval_covers_where_x_lies_about_zero():
    truth, *errors = np.random.default_rng(0).normal(size=(3, 200, 30))
    lines = [passing_bablok(x, y, 0.9) for x, y in zip(*(truth + 0.1 * np.array(errors)))]
    assert np.mean([line.low[0] <= 0 <= line.high[0] for line in lines]) > 0.85
