import numpy as np
import pandas as pd
import pytest
from pytest import approx

from fitbook.numerics.durbin_watson import durbin_watson_p_value
from helpers import DATA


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
