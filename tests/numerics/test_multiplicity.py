import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fitbook.numerics.multiplicity import adjusted_p, critical_value, dunnett_tail, range_tail


@pytest.mark.parametrize(("means", "df"), [(2, 1), (3, 2), (5, 12), (30, 200), (100, 1), (100, 8), (100, 5000)])
def test_studentized_range_against_scipy(means, df):
    t = np.array([0.1, 1, 2.5, 4])
    assert adjusted_p(range_tail(means), t, df) == approx(stats.studentized_range.sf(t * 2**0.5, means, df), rel=1e-6)
    assert critical_value(range_tail(means), 0.95, df, means**2)[0] * 2**0.5 == approx(
        stats.studentized_range.ppf(0.95, means, df), rel=1e-6
    )


@pytest.mark.parametrize("df", [8, np.inf])
def test_dunnetts_tail_against_the_multivariate_distribution(df):
    loadings = np.array([0.5, 0.7, 0.8])
    correlation = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    joint = stats.multivariate_t(shape=correlation, df=min(df, 1e7), seed=0)
    inside = joint.cdf(np.full(3, 2.2), lower_limit=np.full(3, -2.2), maxpts=100_000)
    assert adjusted_p(dunnett_tail(correlation), np.array([2.2]), df) == approx([1 - inside], rel=1e-3)
