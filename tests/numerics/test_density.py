import numpy as np
from pytest import approx
from scipy import stats

from fitbook.numerics.density import densities


def test_each_row_gets_its_own_density_with_silvermans_bandwidth():
    samples = np.random.default_rng(0).normal([[0], [2]], [[1], [0.5]], (2, 200))
    bandwidth = 0.9 * samples.std() * 200**-0.2
    grid, heights = densities(samples)
    assert heights == approx(stats.norm.pdf(grid, samples[..., None], bandwidth).mean(axis=1), abs=3e-3)
    assert np.trapezoid(heights, grid) == approx([1, 1], abs=2e-3)
