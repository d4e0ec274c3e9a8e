import numpy as np
from pytest import approx
from scipy import stats

from fitbook.numerics.quantiles import qq_band, qq_positions, quantiles


def test_quantiles_are_numpys():
    values = np.random.default_rng(0).normal(size=14)
    assert quantiles(values, (0, 0.25, 0.5, 0.9, 1)) == approx(np.quantile(values, (0, 0.25, 0.5, 0.9, 1)))


def test_positions_are_rs():
    # qnorm(ppoints(5)), qnorm(ppoints(11))
    expected = [0.497200570682, np.nan, -1.179761117612, 0, 1.179761117612, -0.497200570682]
    assert qq_positions(np.array([7, np.nan, -3, 2, 50, 0])) == approx(expected, nan_ok=True)
    assert qq_positions(np.arange(11.0))[:2] == approx([-1.69062162958, -1.09680356209])


def test_the_band_holds_each_order_statistic_at_its_level():
    """The k-th of 8 values is below a limit if more than k - 1 of them are."""
    band = qq_band(8, 0.9)
    assert stats.binom.sf(np.arange(8), 8, stats.norm.cdf(band.low)) == approx(np.full(8, 0.05))
    assert stats.binom.sf(np.arange(8), 8, stats.norm.cdf(band.high)) == approx(np.full(8, 0.95))
    assert band.centre == approx(qq_positions(np.arange(8.0)))
