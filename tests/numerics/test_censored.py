import numpy as np
from pytest import approx
from scipy import stats

from fitbook.numerics.censored import CensoredProfile, expected_errors, fit_censored
from r_numbers import R, table


def test_the_fit_is_that_of_survreg_in_any_unit():
    d = table("families", "residues")
    sides = d.residue.str.startswith(">").to_numpy(int) - d.residue.str.startswith("<").to_numpy(int)
    y = np.log(d.residue.str.lstrip("<>").to_numpy(float))
    expected = R["censored"]
    for unit in (1, 1e-9, 1e9):
        found = fit_censored(np.column_stack([np.ones(len(d)), d.day]), y * unit, sides)
        assert found.coefficients / unit == approx(expected["estimate"])
        assert np.linalg.norm(found.root, axis=1) / unit == approx(expected["std_error"])
        assert found.sigma / unit == approx(expected["sigma"])
        assert found.log_likelihood + np.sum(sides == 0) * np.log(unit) == approx(expected["log_lik"])


def test_expected_errors_are_those_of_a_truncated_normal():
    mean, information = expected_errors(np.array([-1.0, 0.5, 12, 2]), np.array([-1, 1, 1, 0]))
    truncated = stats.truncnorm([-np.inf, 0.5, 12], [-1, np.inf, np.inf])
    assert mean == approx([*truncated.mean(), 2])
    assert information == approx([*(1 - truncated.var()), 1])


def test_a_group_that_is_all_bounds_keeps_running():
    group = np.repeat([0, 1], 4)
    found = fit_censored(np.eye(2)[group], np.array([3.0, 4, 5, 6, 1, 1, 1, 1]), -group)
    assert (found.z > 6).tolist() == (group == 1).tolist()
    assert (found.coefficients[0], found.sigma) == approx((4.5, np.std([3, 4, 5, 6])))


def test_with_no_bounds_the_profile_is_that_of_a_normal_mean():
    y = np.array([3.0, 4, 5, 6, 9])
    arrays = np.ones((5, 1)), y, np.zeros(5, int)
    profile = CensoredProfile(*arrays, fit_censored(*arrays))
    assert profile.upper_limit(np.ones(1), 2, False) == approx(y.mean() + y.std() * np.sqrt(np.expm1(2**2 / 5)))
