import numpy as np
import pytest
from pytest import approx

from fitbook.numerics.conditioning import condition, exact_product, short_centre

VARIABLES = [np.linspace(100, 110, 12), 50 + np.cos(np.arange(12))]
ONE, X, X2, Z, XZ = (), ((0, 1),), ((0, 2),), ((1, 1),), ((0, 1), (1, 1))


def columns(terms):
    """Raw, conditioned, and the map between their coefficients."""
    found = condition([(powers, None) for powers in terms], VARIABLES)
    raw = np.ones((12, len(terms)))
    conditioned = raw.copy()
    for index, (powers, parts) in enumerate(zip(terms, found.columns)):
        for (variable, power), part in zip(powers, parts):
            raw[:, index] *= VARIABLES[variable] ** power
            conditioned[:, index] *= ((VARIABLES[variable] - part.centre) / part.scale) ** power
    return raw, conditioned, found.to_raw


@pytest.mark.parametrize("terms", [[ONE, X, X2], [ONE, X, Z, XZ], [ONE, X2], [X, X2], [ONE, X, XZ], [X, Z, XZ]])
def test_conditioning_leaves_the_model_unchanged(terms):
    raw, conditioned, to_raw = columns(terms)
    assert raw @ to_raw == approx(conditioned, abs=1e-10)
    assert np.abs(conditioned).max() <= 1


def test_centring_parts_the_powers():
    raw, conditioned, _ = columns([ONE, X, X2])
    assert np.linalg.cond(conditioned) < 20 < 1e6 < np.linalg.cond(raw)


def test_a_centre_is_short_and_near_the_mean():
    assert short_centre(np.array([1000.1, 1003.3, 1020.7])) == 1008


def test_an_exact_product_survives_cancellation():
    assert exact_product(np.array([[1.0, -1]]), np.array([1e20, 1e20]), np.array([3.0, 1])).tolist() == [2]
