import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate

from fitbook.numerics.durbin_watson import durbin_watson_p_values
from helpers import DATA


def durbin_watson_p_value(statistic, basis):
    return durbin_watson_p_values(np.array([statistic]), basis[None])[0]


def line_basis(x):
    return np.linalg.qr(np.vander(x, 2))[0]


def test_the_exact_tail():
    # dwtest(lm(dist ~ speed, cars))
    basis = line_basis(pd.read_csv(DATA / "lines/data/cars.csv").speed)
    assert durbin_watson_p_value(1.67622532344, basis) == approx(0.0952170898021, rel=1e-6)


def test_the_normal_tail():
    # i <- 1:120; dwtest(lm(sin(i^2) + sin(i / 9) / 3 ~ i))
    assert durbin_watson_p_value(1.87046703265, line_basis(np.arange(1, 121))) == approx(0.209195102359, rel=1e-9)


@pytest.mark.parametrize("statistic", [1.2, 2, 2.9])
def test_three_rows_about_their_mean_follow_the_arcsine_law(statistic):
    """The eigenvalues are 1 and 3, so d = 1 + 2 sin² of a uniform angle."""
    expected = 2 / np.pi * np.arcsin(np.sqrt((statistic - 1) / 2))
    assert durbin_watson_p_value(statistic, np.full((3, 1), 3**-0.5)) == approx(expected, abs=1e-6)


@given(st.integers(0, 10**6), st.integers(7, 99), st.floats(0.5, 3.5))
def test_the_exact_tail_is_imhofs_integral(seed, size, statistic):
    complete = np.linalg.qr(np.random.default_rng(seed).normal(size=(size, 3)).cumsum(axis=0), "complete")[0]
    shifted = np.linalg.svd(np.diff(complete[:, 3:], axis=0), compute_uv=False) ** 2 - statistic

    def integrand(u):
        return np.sin(np.arctan(shifted * u).sum() / 2) / np.prod((1 + (shifted * u) ** 2) ** 0.25) / u

    expected = 0.5 - integrate.quad(integrand, 0, np.inf, epsabs=1e-11, limit=200)[0] / np.pi
    assert durbin_watson_p_value(statistic, complete[:, :3]) == approx(expected, abs=1e-9)


def test_blocks_of_rows_add_up_to_the_whole():
    """About their mean, d has the mean 2 and the variance 4 (n - 2) / (n² - 1)."""
    n = 250_001
    one_sd_below = 2 - np.sqrt(4 * (n - 2) / (n**2 - 1))
    assert durbin_watson_p_value(one_sd_below, np.full((n, 1), n**-0.5)) == approx(0.158655254, rel=1e-6)
