import numpy as np
from pytest import approx
from scipy import linalg

from fitbook.numerics.autoregression import fit_autoregression, innovations, interpolation
from r_numbers import SOME, R, table


def test_lake_huron_is_as_in_nlme():
    d = table("designs", "huron")
    fixed = np.column_stack([np.ones(len(d)), d.year])
    phi, whitened, error, _ = fit_autoregression(fixed, d.level.to_numpy())
    sigma = np.sqrt(whitened.variance)
    residuals = d.level.to_numpy() - fixed @ whitened.coefficients
    expected = R["ar1"]
    assert np.tanh(np.arctanh(phi) + 1.959964 * error * np.array([-1, 0, 1])) == approx(expected["phi"], rel=1e-3)
    assert (sigma, -whitened.criterion() / 2) == approx((expected["sigma"], expected["log_lik"]), rel=1e-5)
    assert whitened.coefficients == approx(expected["estimate"], rel=1e-5)
    assert sigma * np.linalg.norm(whitened.inverse_root, axis=1) == approx(expected["std_error"], rel=1e-5)
    assert innovations(residuals, phi)[SOME] / sigma == approx(expected["innovation"], rel=1e-4)


def test_innovations_undo_the_correlation():
    whitening = innovations(np.eye(5), -0.6).T
    assert whitening @ linalg.toeplitz((-0.6) ** np.arange(5)) @ whitening.T == approx(np.eye(5))


def test_an_interpolation_residual_is_what_leaving_its_row_out_saves():
    fixed = np.column_stack([np.ones(9), np.arange(9.0)])
    y = np.random.default_rng(0).normal(size=9)
    found = interpolation(fixed, y, 0.7)
    for row in range(9):
        kept = np.delete(np.arange(9), row)
        rest = interpolation(fixed[kept], y[kept], 0.7 ** np.diff(kept))
        assert found.rss - rest.rss == approx(found.residuals[row] ** 2 / (1 - found.leverage[row]))


def test_a_series_that_never_returns_has_no_error_for_phi():
    found = fit_autoregression(np.ones((40, 1)), np.arange(40.0) ** 2)
    assert (found.phi, found.error) == (approx(1, abs=1e-4), np.inf)
