import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import special

from fitbook.numerics.glm_profile import GlmProfile, Local

GROUPS = np.array([[1.0, 0], [1, 1]])


def two_counts(first, second):
    y = np.array([first, second], float)

    def local(linear):
        mean = np.exp(linear)
        return Local(2 * special.kl_div(y, mean).sum(axis=-1), y - mean, mean)

    estimates, start = (np.linalg.solve(GROUPS, np.log(np.maximum(y, least))) for least in (1e-12, 0.5))
    return GlmProfile(GROUPS, local, estimates, start)


def deviance_at(log_ratio, first, second):
    """Given their total, the second count is binomial."""
    expected = (first + second) * special.expit(np.array([-log_ratio, log_ratio]))
    return 2 * special.kl_div([first, second], expected).sum()


@given(st.integers(0, 300), st.integers(1, 300))
def test_the_ratio_of_two_poisson_counts(first, second):
    profile = two_counts(first, second)
    ratio = np.array([[0.0, 1]])
    (low,), (high,) = profile.limits(ratio, 1.96, np.array([first == 0]))
    assert profile.restricted(ratio, np.zeros(1)).rise[0] == approx(deviance_at(0, first, second), abs=1e-5)
    assert low < high and deviance_at(low, first, second) == approx(1.96**2, rel=1e-4)
    assert high == np.inf if first == 0 else deviance_at(high, first, second) == approx(1.96**2, rel=1e-4)


def test_the_ratio_of_two_zeros_has_no_limit():
    assert two_counts(0, 0).limits(np.array([[0.0, 1]]), 1.96, np.array([True])).ravel().tolist() == [-np.inf, np.inf]
