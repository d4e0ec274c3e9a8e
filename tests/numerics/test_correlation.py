import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fitbook.numerics import correlation

X, NOISE = np.random.default_rng(0).integers(8, size=(2, 60)) * 1.0
Y = X + NOISE


def test_kendalls_z_gives_scipys_p_value():
    tau, p_value = stats.kendalltau(X, Y)
    assert correlation.kendall_z(X, Y, tau) == approx(stats.norm.isf(p_value / 2))


def test_fishers_interval():
    expected = stats.pearsonr(X, Y)
    assert correlation.fisher_interval(expected.statistic, 60, 0.9) == approx(expected.confidence_interval(0.9))


@pytest.mark.parametrize(
    ("resampled", "reference"),
    [(correlation.resampled_kendall, stats.kendalltau), (correlation.resampled_spearman, stats.spearmanr)],
)
def test_counts_stand_for_repeated_rows(resampled, reference):
    counts = np.random.default_rng(1).poisson(1, (4, 60))
    expected = [reference(X.repeat(row), Y.repeat(row)).statistic for row in counts]
    assert resampled(X, Y, counts.astype(np.float32)) == approx(expected)


def test_the_interval_is_scipys_percentile_interval_up_to_chance(monkeypatch):
    monkeypatch.setattr(correlation, "RESAMPLES", 30_000)  # chance then moves a limit by about 0.0015

    def rho(x, y, axis=-1):
        return stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis).statistic

    expected = stats.bootstrap(
        (X, Y), rho, n_resamples=30_000, paired=True, method="percentile", rng=1
    ).confidence_interval
    found = correlation.bootstrap_interval(correlation.resampled_spearman, X, Y, rho(X, Y), 0.95)
    assert found == approx(list(expected), abs=0.005)
