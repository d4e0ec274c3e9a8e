import numpy as np
import pytest
from pytest import approx

from fitbook.numerics.optimise import Problem

X = np.arange(1.0, 7)
Y = np.array([2.1, 3.9, 6.3, 7.6, 10.4, 11.7])
OPEN = np.full(2, np.inf)


def line(params):
    """With the slope given by its logarithm."""
    slope = np.exp(params[1])
    return params[0] + slope * X, np.column_stack([np.ones(6), slope * X])


@pytest.mark.parametrize("rough", [False, True])
def test_the_optimum_is_that_of_weighted_least_squares(rough):
    (slope, intercept), (rss,), *_ = np.polyfit(X, Y, 1, w=1 / X, full=True)
    found = Problem(line, Y, X**-2, -OPEN, OPEN).minimise(np.zeros(2), rough)
    assert [*found.params, found.rss] == approx([intercept, np.log(slope), rss], rel=1e-12 if rough else 1e-7)


def test_a_parameter_ends_exactly_on_its_bound():
    found = Problem(line, Y, np.ones(6), np.array([1, -np.inf]), OPEN).minimise(np.array([3.0, 0]))
    assert found.params[0] == 1
    assert np.exp(found.params[1]) == approx(X @ (Y - 1) / (X @ X))


def test_a_start_without_a_value_has_an_infinite_rss():
    assert Problem(line, Y, np.ones(6), -OPEN, OPEN).minimise(np.array([np.nan, 0])).rss == np.inf
