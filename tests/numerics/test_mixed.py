import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats

from fitbook.numerics.mixed import MixedProblem
from fitbook.numerics.mixed_profile import sd_limits
from fitbook.numerics.random_effects import RandomTerm
from fitbook.numerics.satterthwaite import contrast_df, joint_df, sd_interval, variance_df
from r_numbers import SOME, R, table


def term(labels, *columns):
    return RandomTerm(np.unique(labels, return_inverse=True)[1], np.column_stack(columns).astype(float))


def problem(case):
    """The terms, X and y, with the roots of the weights folded in, and those roots."""
    if case == "nested":
        d = table("designs", "oats").drop([1, 4, 5, 6, 29])
        one = np.ones(len(d))
        terms = [term(d.Block + ":" + d.Variety, one), term(d.Block, one)]
        return terms, np.column_stack([one, d.nitro]), d["yield"].to_numpy(float), one
    if case == "crossed":
        d = table("designs", "penicillin").drop([0, 7, 8, 49, 50, 51, 52])
        one = np.ones(len(d))
        return [term(d.plate, one), term(d["sample"], one)], one[:, None], d.diameter.to_numpy(float), one
    d = table("designs", "sleepstudy").drop([*range(2, 9), 24, 40, 41, 42, 43, 169])
    root = (1 + d.Days.to_numpy()) ** (-0.5 if case == "weighted" else 0.0)
    columns = [root, root * d.Days]
    terms = [term(d.Subject, one) for one in columns] if case == "uncorrelated" else [term(d.Subject, *columns)]
    return terms, np.column_stack(columns), root * d.Reaction.to_numpy(), root


@pytest.mark.parametrize("case", ["slopes", "weighted", "uncorrelated", "nested", "crossed"])
def test_unbalanced_fits_are_those_of_lmertest(case):
    *arrays, root = problem(case)
    found = MixedProblem(*arrays).solve()
    expected = R[case]
    of_weights = 2 * np.log(root).sum()
    inverse_root = found.whitened.inverse_root
    covariance = found.variance * inverse_root @ inverse_root.T
    each = np.eye(len(covariance))
    assert found.criterion - of_weights == approx(expected["reml"], abs=1e-7)
    assert MixedProblem(*arrays, restricted=False).solve().criterion - of_weights == approx(expected["ml"], abs=1e-7)
    assert found.variance == approx(expected["sigma"] ** 2, rel=1e-5)
    assert found.whitened.coefficients == approx(expected["estimate"], rel=1e-6)
    assert np.sqrt(covariance.diagonal()) == approx(expected["std_error"], rel=1e-5)
    assert contrast_df(each, covariance, found.coefficient_changes) == approx(expected["df"], rel=1e-4)
    assert joint_df(each, covariance, found.coefficient_changes) == approx(expected["joint_df"], rel=1e-4)
    assert (found.residuals / root)[SOME] == approx(expected["residual"], rel=1e-4)
    assert found.hat.diagonal[SOME] == approx(expected["leverage"], rel=1e-5)
    if case != "nested":  # where R orders the levels otherwise
        second_level = np.hstack([modes[1] for modes in found.modes])
        assert second_level == approx(np.hstack(list(expected["modes"].values())), rel=1e-4)


def test_profile_limits_are_those_of_lme4():
    found = MixedProblem(*problem("slopes")[:3], restricted=False).solve()
    assert np.transpose(sd_limits(found, 0.95)) == approx(np.array(R["profile"]), rel=1e-3)


def one_way(sd, groups=6, size=4, seed=0):
    random = np.random.default_rng(seed)
    y = random.normal(size=(groups, size)) + random.normal(0, sd, (groups, 1))
    one = np.ones(y.size)
    found = MixedProblem([term(np.arange(y.size) // size, one)], one[:, None], y.ravel()).solve()
    return found, size * y.mean(axis=1).var(ddof=1), y.var(axis=1, ddof=1).mean()


@pytest.mark.parametrize("sd", [1, 1e3, 1e6])
def test_a_balanced_design_gives_the_mean_squares_answers(sd):
    found, between, within = one_way(sd)
    total = found.variance + found.effects_covariance[0, 0]
    changes = found.variance_changes + found.effects_changes[:, 0, 0]
    parts = np.array([between / 4, within * 3 / 4])
    assert found.variance == approx(within, rel=1e-5)
    assert found.effects_covariance[0, 0] == approx((between - within) / 4, rel=1e-5)
    assert variance_df(total, changes) == approx(parts.sum() ** 2 / np.sum(parts**2 / [5, 18]), rel=1e-3)
    assert variance_df(found.variance, found.variance_changes) == approx(18, rel=1e-3)
    assert sd_interval(within, 18, 0.9) == approx(np.sqrt(18 * within / stats.chi2.isf([0.05, 0.95], 18)))


@pytest.mark.parametrize(("sd", "seed"), [(0, 3), (0.5, 0), (3, 0), (1e4, 0)])
def test_limits_are_where_the_mean_squares_likelihood_has_fallen(sd, seed):
    found, between, within = one_way(sd, seed=seed)

    def profile(group_sd):
        def criterion(log_variance):
            expected = np.exp(log_variance) + np.array([4 * group_sd**2, 0])
            return np.dot([5, 18], np.log(expected) + [between, within] / expected)

        return optimize.minimize_scalar(criterion, bounds=(-5, 5), options={"xatol": 1e-9}).fun

    least = profile(np.sqrt(max(between - within, 0) / 4))
    (low,), (high,) = sd_limits(found, 0.95)
    cutoff = stats.chi2.ppf(0.95, 1)
    assert (found.effects_covariance[0, 0] == 0) == (between < within)
    assert profile(high) - least == approx(cutoff, abs=5e-3)
    assert low == 0 if profile(0) - least < cutoff else profile(low) - least == approx(cutoff, abs=5e-3)


def test_a_grouping_that_is_also_fixed_is_absorbed():
    terms, _, y, one = problem("nested")
    assert MixedProblem(terms, np.eye(6)[terms[1].codes], y).absorbed() == [1]
    assert MixedProblem(terms, one[:, None], y).absorbed() == []


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.lists(st.sampled_from(["a", "b", "ab", "abc"]), min_size=1, max_size=3, unique=True))
def test_any_layout_agrees_with_the_full_covariance_matrix(seed, groupings):
    random = np.random.default_rng(seed)
    n = 60
    codes = dict(zip("abc", random.integers(0, [[5], [3], [2]], (3, n))))
    fixed = np.column_stack([np.ones(n), random.normal(3, 1, n)])
    labels = [sum(codes[name] * 10**i for i, name in enumerate(grouping)) for grouping in groupings]
    terms = [term(own, *fixed.T[: random.integers(1, 3)]) for own in labels]
    y = random.normal(size=n) + sum(random.normal(size=own.levels)[own.codes] for own in terms)
    found = MixedProblem(terms, fixed, y).solve()
    covariance = found.variance * np.eye(n)
    for index, own in enumerate(terms):
        block = found.effects_covariance[np.ix_(*[found.problem.term_of == index] * 2)]
        covariance += (own.codes[:, None] == own.codes) * (own.columns @ block @ own.columns.T)
    inverse = np.linalg.inv(covariance)
    information = fixed.T @ inverse @ fixed
    projection = inverse - inverse @ fixed @ np.linalg.solve(information, fixed.T @ inverse)
    determinants = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]
    assert found.converged
    assert found.criterion == approx(determinants + y @ projection @ y + (n - 2) * np.log(2 * np.pi))
    assert found.hat.times(np.eye(n)) == approx(np.eye(n) - found.variance * projection, abs=1e-9)
    assert found.hat.diagonal == approx(1 - found.variance * projection.diagonal())
    assert MixedProblem(terms, fixed, 1e-6 * y).solve().variance == approx(1e-12 * found.variance, rel=1e-4, abs=0)
    # Rows of no weight are as good as absent: Woodbury's identity takes them out of the projection.
    out = [3, 40]
    left = found.reweighted(np.where(np.isin(np.arange(n), out), 1e-7, 1))
    projection -= projection[:, out] @ np.linalg.solve(projection[np.ix_(out, out)], projection[out])
    assert left.residuals == approx(found.variance * projection @ y, abs=1e-5)
    assert np.delete(left.leverage, out) == approx(np.delete(1 - found.variance * projection.diagonal(), out))
    assert left.rss == approx(found.variance * y @ projection @ y)
