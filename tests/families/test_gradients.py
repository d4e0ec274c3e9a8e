"""Every analytic gradient against central differences. Only `Internals` knows where the gradients live."""

from functools import partial

import numpy as np
import pytest
from pytest import approx

from fitbook.infer.doses import log_doses_with_gradients
from fitbook.load.frame import Column, Frame
from helpers import SIGMOIDS, fit_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the logarithm of a zero dose, as in the stages

X = np.tile([0, 0.3, 0.6, 1, 2, 3, 5, 8, 13, 21], 4)
GROUP = np.repeat([0, 1], 20)
RISING = 0.1 + 0.8 * X**2 / (X**2 + 4 + 5 * GROUP) + np.random.default_rng(0).normal(0, 0.01, len(X))


class Internals:
    """A fitted model's functions from parameters to (values, gradients)."""

    def __init__(self, formula, y=RISING, **keys):
        columns = {"x": Column("number", X), "y": Column("number", y)}
        columns["g"] = Column("factor", np.full(len(X), np.nan), GROUP, ("a", "b"))
        self._fit = fit_of(Frame.of(columns), formula=formula, **keys)
        self.response = self._fit.model.bind(self._fit.frame)
        # Off the optimum, where no term of a gradient vanishes by luck.
        self.params = self._fit.params * 1.02 + 0.01

    def log_doses(self, sizes, absolute):
        levels = np.repeat(np.arange(len(self._fit.model.groups)), len(sizes))
        sizes = np.resize(sizes, len(levels))
        shape = self._fit.model.shape
        dose = partial(shape.dose_at, response=sizes) if absolute else partial(shape.effective_dose, percent=sizes)
        return lambda params: log_doses_with_gradients(self._fit.model, dose, np.tile(params, (len(levels), 1)), levels)

    def log_landmark(self):
        curve = self._fit.model
        return lambda params: log_doses_with_gradients(
            curve, curve.shape.landmarks[0].log_dose, params[None], np.zeros(1, int)
        )


def assert_gradient(function, params):
    steps = 1e-6 * np.maximum(np.abs(params), 0.01)
    differences = np.column_stack(
        [(function(params + step)[0] - function(params - step)[0]) / (2 * step.sum()) for step in np.diag(steps)]
    )
    assert np.isfinite(differences).all() and differences.any()
    assert function(params)[1] == approx(differences, rel=1e-5, abs=1e-7 * np.abs(differences).max())


SIGMOID_MODELS = [
    *({"family": family} for family in SIGMOIDS),
    *({"family": family, "compare_by": "g"} for family in ("LL.4", "LL.5", "W1.3", "W2.4")),
    *({"family": "LL.5", "fixed": {name: value}} for name, value in {"c": 0.1, "d": 0.9, "e": 2.5, "f": 0.7}.items()),
    {"family": "W1.4", "fixed": {"b": 1.5}},
    {"family": "W2.4", "fixed": {"d": 0.9}, "compare_by": "g"},
]
DIRECTIONS = pytest.mark.parametrize("y", [RISING, 1 - RISING], ids=["rising", "falling"])


@DIRECTIONS
@pytest.mark.parametrize("keys", SIGMOID_MODELS, ids=str)
def test_sigmoids_and_their_effective_doses(keys, y):
    model = Internals("y ~ x", y, **keys)
    assert_gradient(model.response, model.params)
    assert_gradient(model.log_doses([10.0, 50.0, 85.0], absolute=False), model.params)
    assert_gradient(model.log_doses([0.4, 0.6], absolute=True), model.params)


@pytest.mark.parametrize(
    ("formula", "keys"),
    [
        *(
            ("y ~ x", {"family": family})
            for family in ("michaelis_menten", "exponential", "logistic", "gompertz", "power")
        ),
        ("y ~ I(x + 2000)", {"family": "exponential"}),
        ("y ~ x", {"family": "logistic", "fixed": {"Asym": 0.9}}),
        ("y ~ x", {"family": "michaelis_menten", "compare_by": "g"}),
        ("y ~ top * x^h / (m + x^h)", {"family": "nonlinear", "start": {"top": 1, "h": 1, "m": 1}}),
        ("y ~ a * log(1 + k * x) + sqrt(c + x) / 50", {"family": "nonlinear", "start": {"a": 0.2, "k": 2, "c": 1}}),
        ("y ~ abs(a) * (1 - exp(-k * x))", {"family": "nonlinear", "start": {"a": -1, "k": 1}, "compare_by": "g"}),
        ("y ~ x * g + I(x^2)", {}),
        ("y ~ poly(x, 3) + offset(x / 10)", {}),
        ("y ~ 0 + g + g:log(x + 1)", {}),
    ],
    ids=str,
)
def test_other_curves_and_designs(formula, keys):
    model = Internals(formula, **keys)
    assert_gradient(model.response, model.params)


@pytest.mark.parametrize(("family", "offset", "sign"), [("BC.4", 0, 1), ("BC.5", 0.2, 1), ("BC.5", 3, -1)])
@pytest.mark.parametrize("stimulus", [0.6, -0.02])
def test_hormesis_and_its_doses(family, offset, sign, stimulus):
    model = Internals("y ~ x", offset + sign * (1 + stimulus * X) / (1 + (X / 2) ** 2.2), family=family)
    assert_gradient(model.response, model.params)
    assert_gradient(model.log_doses([10.0, 50.0, 85.0], absolute=False), model.params)
    if stimulus > 0:
        assert_gradient(model.log_landmark(), model.params)
