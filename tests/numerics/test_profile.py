import numpy as np
from pytest import approx
from scipy import optimize

from fitbook.numerics.profile import Profile

X = np.array([0.5, 1, 2, 4, 8, 16])
Y = np.array([1.7, 3.9, 4.6, 7.3, 7.6, 9.4])
WEIGHTS = np.array([2, 1, 2, 1, 2, 1.0])


def saturation(params):
    top, half = params[..., :1], params[..., 1:]
    share = X / (half + X)
    return top * share, np.stack([share, -top * share / (half + X)], axis=-1)


def each_parameter(params):
    return params.diagonal(axis1=1, axis2=2).copy(), np.broadcast_to(np.eye(2), params.shape).copy()


def best_top(half):
    """With the RSS. The top is linear, so the profile of the other parameter has a closed form."""
    share = X / (half + X)
    top = WEIGHTS @ (share * Y) / (WEIGHTS @ share**2)
    return top, WEIGHTS @ (Y - top * share) ** 2


HALF = optimize.minimize_scalar(lambda half: best_top(half)[1], (1, 3), tol=1e-12).x
TOP, RSS = best_top(HALF)


def limits_of_half(rise, open_at=np.inf, bounds=None):
    estimates = np.array([TOP, HALF])
    profile = Profile(saturation, Y, WEIGHTS, estimates, RSS, rise, lambda params: 0.5 * np.abs(params), bounds)
    return profile.limits(each_parameter, estimates, np.array([np.inf, open_at]))[:, 1]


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
