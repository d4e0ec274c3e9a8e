"""What every registered family must do. A new family needs one entry in MODELS, with its formula from the manual."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from fitbook import analyze
from fitbook.families import FAMILIES
from helpers import SIGMOIDS, model_row, rows, visible_text

X = np.repeat([0.25, 0.5, 1, 2, 3, 5, 8, 13, 21, 34], 4)
TRIALS = 30
THETA = 6


def normal(mean, found=None):
    return stats.norm(mean, 0.01 if found is None else np.sqrt(model_row(found).rss / len(X)))


def binomial(mean, found=None):
    return stats.binom(TRIALS, mean)


def poisson(mean, found=None):
    return stats.poisson(mean)


def negative_binomial(mean, found=None):
    theta = THETA if found is None else rows(found, "quantities", "quantity").estimate["theta"]
    return stats.nbinom(theta, theta / (theta + mean))


class Model(NamedTuple):
    mean: Callable  # of x and the coefficients
    truth: list
    distribution: Callable = normal  # scipy's: the true one, or the one that was found
    formula: str = "y ~ x"
    keys: tuple = ()
    has_likelihood: bool = True


def sigmoid(family):
    share = {
        "LL": lambda power, f: (1 + power) ** -f,
        "W1": lambda power, f: np.exp(-power),
        "W2": lambda power, f: 1 - np.exp(-power),
    }[family[:2]]

    def mean(x, *values):
        b, c, d, e, f = map(({"c": 0, "d": 1, "f": 1} | dict(zip(SIGMOIDS[family], values))).get, "bcdef")
        return c + (d - c) * share((x / e) ** b, f)

    return Model(mean, [{"b": 1.4, "c": 0.2, "d": 1.5, "e": 3, "f": 0.7}[name] for name in SIGMOIDS[family]])


def power_law(x, a, b):
    return np.exp(a + b * np.log(x))


MODELS = {
    "linear": Model(lambda x, a, b: a + b * x, [1, 0.02]),
    "robust": Model(lambda x, a, b: a + b * x, [1, 0.02], has_likelihood=False),
    "polynomial": Model(lambda x, a, b, c: a + b * x + c * x**2, [1, 0.02, -0.001], keys=[("degree", 2)]),
    "binomial": Model(lambda x, a, b: 1 / (1 + power_law(x, -a, -b)), [-1, 1], binomial, "cbind(y, 30 - y) ~ log(x)"),
    "poisson": Model(power_law, [2, 0.5], poisson, "y ~ log(x)"),
    "negative_binomial": Model(power_law, [2, 0.5], negative_binomial, "y ~ log(x)"),
    "nonlinear": Model(
        lambda x, h, m: x**h / (m + x**h), [2, 16], formula="y ~ x^h / (m + x^h)", keys=[("start", {"h": 1, "m": 1})]
    ),
    "michaelis_menten": Model(lambda x, top, half: top * x / (half + x), [1, 4]),
    "exponential": Model(lambda x, c, a, k: c + a * np.exp(k * x), [0.2, 1, -0.2]),
    "logistic": Model(lambda x, top, middle, scale: top / (1 + np.exp((middle - x) / scale)), [1, 6, 2]),
    "gompertz": Model(lambda x, top, middle, scale: top * np.exp(-np.exp((middle - x) / scale)), [1, 4, 3]),
    "power": Model(lambda x, a, b: a * x**b, [0.2, 0.5]),
    "BC.4": Model(lambda x, b, d, e, f: (d + f * x) / (1 + (x / e) ** b), [2, 1, 2, 0.6]),
    "BC.5": Model(lambda x, b, c, d, e, f: c + (d - c + f * x) / (1 + (x / e) ** b), [2, 0.2, 1, 2, 0.6]),
    **{family: sigmoid(family) for family in SIGMOIDS},
}


def simulate(family, times=1):
    model = MODELS[family]
    y = model.distribution(model.mean(X, *model.truth)).rvs((times, len(X)), random_state=3)
    return pd.DataFrame({"x": np.tile(X, times), "y": y.ravel(), "trial": np.arange(times).repeat(len(X))})


def run(family, table, **options):
    model = MODELS[family]
    return analyze(table, model.formula, family=family, outliers="none", **dict(model.keys), **options)


class Fitted:
    def __init__(self, family):
        self.family = family
        self.model = MODELS[family]
        self.y = simulate(family).y.to_numpy()
        table = pd.DataFrame({"x": [*X, np.nan], "y": [*self.y, 1]})
        self.result = run(family, table, predict=[{"x": 3}, {"x": 99}])
        self.terms = rows(self.result, "coefficients")
        self.estimates = self.terms.estimate.to_numpy()
        self.mean = self.model.mean(X, *self.estimates)
        self.distribution = self.model.distribution(self.mean, self.result)
        self.per_unit = TRIALS if self.model.distribution is binomial else 1

    def weighted_jacobian(self):
        """By central differences of the documented formula, over the distribution's own SD."""
        steps = np.diag(1e-6 * np.abs(self.estimates))
        changes = [self.model.mean(X, *(self.estimates + s)) - self.model.mean(X, *(self.estimates - s)) for s in steps]
        return np.transpose(changes) / (2 * steps.sum(axis=0)) * self.per_unit / self.distribution.std()[:, None]


@pytest.fixture(scope="module", params=FAMILIES)
def fitted(request):
    return Fitted(request.param)


def test_fitted_values_follow_the_documented_formula(fitted):
    measures = model_row(fitted.result)
    seen = rows(fitted.result, "observations")
    predicted = rows(fitted.result, "predictions")
    assert (measures.n, measures.n_missing, measures.df_residual) == (len(X), 1, len(X) - len(fitted.terms))
    assert seen.fitted.to_numpy() == approx(fitted.mean)
    assert seen.residual.to_numpy() == approx(fitted.y / fitted.per_unit - fitted.mean, abs=1e-9)
    assert predicted.estimate.iloc[0] == approx(fitted.model.mean(3, *fitted.estimates))
    assert predicted.flag.tolist() == ["", "extrapolated"]


def test_the_likelihood_is_that_of_the_distribution(fitted):
    measures = model_row(fitted.result)
    if not fitted.model.has_likelihood:
        assert measures[["log_lik", "aic", "aicc", "bic"]].isna().all()
        return
    density = fitted.distribution.logpdf if fitted.model.distribution is normal else fitted.distribution.logpmf
    parameters = len(fitted.terms) + (fitted.model.distribution in (normal, negative_binomial))
    assert measures.log_lik == approx(density(fitted.y).sum())
    assert measures.aic == approx(2 * parameters - 2 * density(fitted.y).sum())
    score = ((fitted.y - fitted.distribution.mean()) / fitted.distribution.std()) @ fitted.weighted_jacobian()
    assert score * fitted.terms.std_error.to_numpy() == approx(0, abs=1e-4)


def test_leverages_and_errors_follow_from_the_gradient(fitted):
    jacobian = fitted.weighted_jacobian()
    inverse = np.linalg.pinv(jacobian)
    assert rows(fitted.result, "observations").leverage.to_numpy() == approx(np.diag(jacobian @ inverse), rel=1e-4)
    if fitted.model.has_likelihood:
        unbiased = np.sqrt(len(X) / (len(X) - len(fitted.terms))) if fitted.model.distribution is normal else 1
        assert fitted.terms.std_error.to_numpy() == approx(np.linalg.norm(inverse, axis=1) * unbiased, rel=1e-4)


def test_the_report_has_its_words_and_figures(fitted):
    page = fitted.result.html()
    text = visible_text(page)
    assert re.search(rf"We fitted an? [^.]+ \({re.escape(fitted.model.formula)}\) by [a-zA-Z]", text)
    assert not re.search(r"\b(nan|inf|None)\b|\{\}", text)
    assert rows(fitted.result, "checks").verdict.str.endswith(".").all()
    assert page.count("<img") >= 6 and fitted.result.pdf().startswith(b"%PDF")


@pytest.mark.parametrize("family", FAMILIES)
def test_intervals_cover_the_truth(family):
    # At 80%, intervals that are too wide show as well as those that are too narrow.
    times = 100
    found = run(family, simulate(family, times), by="trial", level=0.8, formats=[]).coefficients
    truth = np.tile(MODELS[family].truth, times)
    covered = ((found.conf_low <= truth) & (truth <= found.conf_high)).groupby(found.term).sum()
    assert covered.between(*stats.binom.interval(0.999, times, 0.8)).all(), covered
