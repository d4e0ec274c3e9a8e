import numpy as np
import pytest
from pytest import approx

from fitbook.numerics.optimise import Starts, minimise
from fitbook.numerics.pooling import pool
from fitbook.numerics.squares import Reach

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = np.arange(1.0, 7)
Y = np.array([2.1, 3.9, 6.3, 7.6, 10.4, 11.7])
OPEN = np.full(2, np.inf)


def line(params, inputs):
    """With the slope given by its logarithm."""
    rise = np.exp(params[:, 1:]) * inputs[0]
    return params[:, :1] + rise, np.stack([np.ones(rise.shape), rise], axis=1)


def saturation(params, inputs):
    top, half = params[:, :1], params[:, 1:]
    share = inputs[0] / (half + inputs[0])
    return top * share, np.stack([share, -top * share / (half + inputs[0])], axis=1)


def solved(function, y, starts, weights=X**0, lower=-OPEN, linear=(False, False), dampings=None):
    starts = np.array(starts, float)
    ((_, rows),) = pool([X[None]] * len(starts), [y] * len(starts), [weights] * len(starts))
    reach = Reach(np.full(starts.shape, np.inf), np.zeros(starts.shape), np.zeros(2))
    return minimise(
        function, rows, Starts(np.arange(len(starts)), starts, reach, dampings), (lower, OPEN), np.array(linear)
    )


@pytest.mark.parametrize("linear", [(False, False), (True, False)])
@pytest.mark.parametrize("dampings", [None, np.ones(1)])
def test_the_optimum_is_that_of_weighted_least_squares(linear, dampings):
    (slope, intercept), (rss,), *_ = np.polyfit(X, Y, 1, w=1 / X, full=True)
    found = solved(line, Y, [[0, 0]], X**-2, linear=linear, dampings=dampings)
    expected = [intercept, np.log(slope), rss]
    assert [*found.params[0], *found.rss] == approx(expected, rel=1e-7 if dampings is None else 1e-12)


def test_a_parameter_ends_exactly_on_its_bound():
    ((intercept, log_slope),) = solved(line, Y, [[3.3, 0]], lower=np.array([0.7, -np.inf])).params
    assert intercept == 0.7
    assert np.exp(log_slope) == approx(X @ (Y - 0.7) / (X @ X))


def test_a_parameter_leaves_a_bound_on_which_it_starts():
    found = solved(line, Y, [[-1, 0]], lower=np.array([-1, 0]))
    slope, intercept = np.polyfit(X, Y, 1)
    assert found.params[0] == approx([intercept, np.log(slope)])


def test_a_start_without_a_value_has_an_infinite_rss_and_stops_no_other():
    assert solved(line, Y, [[np.nan, 0], [0, 0]]).rss == approx([np.inf, *np.polyfit(X, Y, 1, full=True)[1]])


def test_a_saturation_curve_through_convex_data_ends_as_a_line():
    y = X + 0.02 * X**2
    found = solved(saturation, y, [[10, 5]], lower=np.array([-np.inf, 0]), linear=(True, False))
    assert found.rss == approx([y @ y - (X @ y) ** 2 / (X @ X)], rel=1e-8)
