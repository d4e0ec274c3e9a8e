import numpy as np
from pytest import approx
from scipy import optimize

from fitbook.numerics.pooling import pool
from fitbook.numerics.profile import Profile
from fitbook.numerics.squares import Reach, Squares

X = np.array([0.5, 1, 2, 4, 8, 16])
Y = np.array([1.7, 3.9, 4.6, 7.3, 7.6, 9.4])
WEIGHTS = np.array([2, 1, 2, 1, 2, 1.0])


def saturation(params, inputs):
    top, half = params[:, :1], params[:, 1:]
    share = inputs[0] / (half + inputs[0])
    return top * share, np.stack([share, -top * share / (half + inputs[0])], axis=1)


def each_parameter(params, which):
    return params[np.arange(len(which)), which], np.eye(2)[which]


def best_top(half):
    """With the RSS. The top is linear, so the profile of the other parameter has a closed form."""
    share = X / (half + X)
    top = WEIGHTS @ (share * Y) / (WEIGHTS @ share**2)
    return top, WEIGHTS @ (Y - top * share) ** 2


HALF = optimize.minimize_scalar(lambda half: best_top(half)[1], (1, 3), tol=1e-12).x
TOP, RSS = best_top(HALF)


def limits_of_half(rise, open_at=np.inf, bounds=None):
    estimates = np.array([[TOP, HALF]])
    ((_, rows),) = pool([X[None]], [Y], [WEIGHTS])
    reach = Reach(np.zeros((1, 2)), np.zeros((1, 2)), np.full(2, 0.5))
    profile = Profile(Squares.of(saturation, rows, np.array([rise])), reach, each_parameter, bounds)
    return profile.limits(estimates, np.array([RSS / rise]), np.array([[np.inf, open_at]])).limits[0, :, 1]


def crossing(rise, end):
    return optimize.brentq(lambda half: best_top(half)[1] - RSS - rise, HALF, end)


def test_the_limits_are_where_the_profile_crosses_the_threshold():
    assert limits_of_half(4) == approx([crossing(4, 0), crossing(4, 100)], rel=1e-3)


def test_a_limit_beyond_its_range_is_open():
    assert crossing(4, 100) - HALF > 1.5 > HALF - crossing(4, 0)
    assert limits_of_half(4, open_at=1.5) == approx([crossing(4, 0), np.inf], rel=1e-3)


def test_a_limit_stops_at_a_bound():
    bounds = np.full(2, -np.inf), np.array([np.inf, 2.5])
    assert limits_of_half(4, bounds=bounds) == approx([crossing(4, 0), 2.5], rel=1e-3)
