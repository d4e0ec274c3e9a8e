"""What every registered family must do. A new family needs one entry in MODELS, with its formula from the manual."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import linalg, stats
from statsmodels.tools.numdiff import approx_hess3

from fitbook import analyze
from fitbook.families import FAMILIES, VARIANTS
from fitbook.models.family import AnalysisName
from helpers import SIGMOIDS, model_row, rows, visible_text

X = np.repeat([0.25, 0.5, 1, 2, 3, 5, 8, 13, 21, 34], 4)
TRIALS = 30
THETA = 6
GROUPS = np.arange(len(X)) % 8
LIMIT = 1.01  # of the censored response: about a fifth of the rows lie below it
NAMES = [*FAMILIES, *(variant.family.name for variant in VARIANTS)]
# A control chart has limits, and no coefficients, likelihood or predictions.
CHARTS = [name for name, family in FAMILIES.items() if AnalysisName.CONTROL_RULES in family.analyses]
REGRESSIONS = [name for name in NAMES if name not in CHARTS]


def normal(mean, found=None):
    return stats.norm(mean, 0.01 if found is None else np.sqrt(model_row(found).rss / len(X)))


def binomial(mean, found=None):
    return stats.binom(TRIALS, mean)


def poisson(mean, found=None):
    return stats.poisson(mean)


def negative_binomial(mean, found=None):
    theta = THETA if found is None else rows(found, "quantities", "quantity").estimate["theta"]
    return stats.nbinom(theta, theta / (theta + mean))


def shared_by_groups(found=None):
    between, within = (1, 1) if found is None else rows(found, "variances").variance
    return np.eye(len(X)) + between / within * (GROUPS[:, None] == GROUPS)


def autoregressive(found=None):
    phi = 0.4 if found is None else rows(found, "quantities", "quantity").estimate["phi"]
    return linalg.toeplitz(phi ** np.arange(len(X)))


class Model(NamedTuple):
    mean: Callable  # of x and the coefficients
    truth: list
    distribution: Callable = normal  # scipy's: the true one, or the one that was found
    formula: str = "y ~ x"
    keys: tuple = ()
    has_likelihood: bool = True
    correlation: Callable | None = None  # the errors' covariance over sigma squared: the true one, or the one found
    x_error: float = 0
    limit: float = -np.inf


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


def line(x, a, b):
    return a + b * x


TWO_METHODS = Model(line, [0.1, 1.1], has_likelihood=False, x_error=0.01)
MODELS = {
    "linear with random effects": Model(line, [1, 0.02], formula="y ~ x + (1 | g)", correlation=shared_by_groups),
    "linear with AR1 errors": Model(line, [1, 0.02], keys=[("errors", "AR1")], correlation=autoregressive),
    "linear with censored values": Model(line, [1, 0.02], keys=[("censored", True)], limit=LIMIT),
    "linear with Dunn's test": Model(
        lambda x, a, b: a + b * (x > 4), [1, 0.02], formula="y ~ factor(high)", keys=[("contrasts", "dunn")]
    ),
    "deming": TWO_METHODS,
    "passing_bablok": TWO_METHODS,
    "linear": Model(line, [1, 0.02]),
    "control_chart": Model(lambda x, center, sd: center + 0 * x, [1, 0.01], keys=[("baseline", 20)]),
    "robust": Model(line, [1, 0.02], has_likelihood=False),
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
    mean = model.mean(X, *model.truth)
    y = model.distribution(mean).rvs((times, len(X)), random_state=3)
    if model.correlation:
        y = mean + (y - mean) @ linalg.cholesky(model.correlation())
    x = X + np.random.default_rng(4).normal(0, model.x_error, y.shape)
    table = pd.DataFrame({"x": x.ravel(), "y": y.ravel(), "trial": np.arange(times).repeat(len(X))})
    return table.assign(g=np.tile(GROUPS, times), high=(table.x > 4) * 1)


def run(family, table, **options):
    model = MODELS[family]
    if (below := table.y < model.limit).any():
        table = table.assign(y=np.where(below, f"<{model.limit}", table.y.astype(str)))
    return analyze(table, model.formula, family=family.split()[0], outliers="none", **dict(model.keys), **options)


class Fitted:
    def __init__(self, family):
        self.family = family
        self.model = MODELS[family]
        table = simulate(family)
        self.x = table.x.to_numpy()
        self.y = table.y.to_numpy()
        self.of_numbers = "high" not in self.model.formula
        points = [{"x": 3}, {"x": 99}] if self.of_numbers else [{"high": 0}]
        self.result = run(family, pd.concat([table, pd.DataFrame({"y": [1.5]})], ignore_index=True), predict=points)
        self.terms = rows(self.result, "coefficients")
        self.estimates = self.terms.estimate.to_numpy()
        self.mean = self.model.mean(self.x, *self.estimates)
        self.sigma = model_row(self.result).sigma
        self.below = self.y < self.model.limit
        self.per_unit = TRIALS if self.model.distribution is binomial else 1
        self.distribution = self.model.distribution(self.mean, self.result)

    def jacobian(self):
        """By central differences of the documented formula."""
        steps = np.diag(1e-6 * np.abs(self.estimates))
        means = [[self.model.mean(self.x, *(self.estimates + side * step)) for step in steps] for side in (1, -1)]
        return np.subtract(*means).T / (2 * steps.sum(axis=0)) * self.per_unit

    def weighted_jacobian(self):
        return self.jacobian() / self.distribution.std()[:, None]

    def generalized(self):
        """The errors' covariance V, X' inverse(V) X, and the P that takes y to inverse(V) (y - X b)."""
        covariance = self.sigma**2 * self.model.correlation(self.result)
        weighted = np.linalg.solve(covariance, self.jacobian())
        information = self.jacobian().T @ weighted
        return covariance, information, np.linalg.inv(covariance) - weighted @ np.linalg.solve(information, weighted.T)

    def censored_log_likelihood(self, parameters):
        spread = stats.norm(self.model.mean(self.x, *parameters[:-1]), parameters[-1])
        return np.where(self.below, spread.logcdf(self.model.limit), spread.logpdf(self.y)).sum()


@pytest.fixture(scope="module", params=REGRESSIONS)
def fitted(request):
    return Fitted(request.param)


def test_fitted_values_follow_the_documented_formula(fitted):
    measures = model_row(fitted.result)
    seen = rows(fitted.result, "observations")
    predicted = rows(fitted.result, "predictions")
    mean = fitted.mean
    if fitted.model.correlation is shared_by_groups:  # with the predicted random effects
        mean = fitted.y - fitted.sigma**2 * fitted.generalized()[2] @ fitted.y
    residuals = fitted.y / fitted.per_unit - mean
    if fitted.below.any():
        ends = (fitted.model.limit - mean[fitted.below]) / fitted.sigma
        residuals[fitted.below] = stats.truncnorm(-np.inf, ends, scale=fitted.sigma).mean()
    assert (measures.n, measures.n_missing, measures.df_residual) == (len(X), 1, len(X) - len(fitted.terms))
    assert seen.fitted.to_numpy() == approx(mean)
    assert seen.residual.to_numpy() == approx(residuals, abs=1e-9)
    assert predicted.estimate.iloc[0] == approx(fitted.model.mean(3, *fitted.estimates))
    assert predicted.flag.tolist() == (["", "extrapolated"] if fitted.of_numbers else [""])


def test_the_likelihood_is_that_of_the_distribution(fitted):
    measures = model_row(fitted.result)
    if not fitted.model.has_likelihood:
        assert measures[["log_lik", "aic", "aicc", "bic"]].isna().all()
        return
    parameters = len(fitted.terms) + (fitted.model.distribution in (normal, negative_binomial))
    if fitted.model.correlation:  # restricted, and so with no AIC
        covariance, information, _ = fitted.generalized()
        plain = stats.multivariate_normal(fitted.mean, covariance).logpdf(fitted.y)
        assert measures.log_lik == approx(plain - np.linalg.slogdet(information / (2 * np.pi))[1] / 2)
        assert measures[["aic", "aicc", "bic"]].isna().all()
        score = np.linalg.solve(covariance, fitted.y - fitted.mean) @ fitted.jacobian()
    elif fitted.below.any():
        assert measures.log_lik == approx(fitted.censored_log_likelihood([*fitted.estimates, fitted.sigma]))
        assert measures.aic == approx(2 * parameters - 2 * measures.log_lik)
        score = rows(fitted.result, "observations").residual.to_numpy() @ fitted.jacobian() / fitted.sigma**2
    else:
        density = fitted.distribution.logpdf if fitted.model.distribution is normal else fitted.distribution.logpmf
        assert measures.log_lik == approx(density(fitted.y).sum())
        assert measures.aic == approx(2 * parameters - 2 * density(fitted.y).sum())
        score = ((fitted.y - fitted.distribution.mean()) / fitted.distribution.std()) @ fitted.weighted_jacobian()
    assert score * fitted.terms.std_error.to_numpy() == approx(0, abs=1e-4)


def test_leverages_and_errors_follow_from_the_gradient(fitted):
    leverage = rows(fitted.result, "observations").leverage.to_numpy()
    errors = fitted.terms.std_error.to_numpy()
    if fitted.model.correlation:
        covariance, information, projection = fitted.generalized()
        # A subject's own effect counts as fitted, and a neighbour's error does not.
        whole = fitted.sigma**-2 if fitted.model.correlation is shared_by_groups else np.diag(np.linalg.inv(covariance))
        assert leverage == approx(1 - np.diag(projection) / whole, rel=1e-4)
        assert errors == approx(np.sqrt(np.diag(np.linalg.inv(information))), rel=1e-4)
        return
    if fitted.below.any():
        ends = (fitted.model.limit - fitted.mean) / fitted.sigma
        jacobian = fitted.jacobian()
        jacobian[fitted.below] *= np.sqrt(1 - stats.truncnorm(-np.inf, ends[fitted.below]).var())[:, None]
        curvature = approx_hess3(np.array([*fitted.estimates, fitted.sigma]), fitted.censored_log_likelihood, 1e-6)
        assert errors == approx(np.sqrt(np.diag(np.linalg.inv(-curvature)))[:-1], rel=1e-4)
    else:
        jacobian = fitted.weighted_jacobian() if fitted.model.has_likelihood else fitted.jacobian()
    inverse = np.linalg.pinv(jacobian)
    assert leverage == approx(np.diag(jacobian @ inverse), rel=1e-4)
    if fitted.model.has_likelihood and not fitted.below.any():
        unbiased = np.sqrt(len(X) / (len(X) - len(fitted.terms))) if fitted.model.distribution is normal else 1
        assert errors == approx(np.linalg.norm(inverse, axis=1) * unbiased, rel=1e-4)


def test_the_report_has_its_words_and_figures(fitted):
    page = fitted.result.html()
    text = visible_text(page)
    assert re.search(rf"We fitted an? [^.]+ \({re.escape(fitted.model.formula)}\) by [a-zA-Z]", text)
    assert not re.search(r"\b(nan|inf|None)\b|\{\}", text)
    assert rows(fitted.result, "checks").verdict.str.endswith(".").all()
    assert page.count("<img") >= 6 and fitted.result.pdf().startswith(b"%PDF")


@pytest.mark.parametrize("family", REGRESSIONS)
def test_intervals_cover_the_truth(family):
    # At 80%, intervals that are too wide show as well as those that are too narrow.
    times = 100
    found = run(family, simulate(family, times), by="trial", level=0.8, formats=[]).coefficients
    truth = np.tile(MODELS[family].truth, times)
    covered = ((found.conf_low <= truth) & (truth <= found.conf_high)).groupby(found.term).sum()
    assert covered.between(*stats.binom.interval(0.999, times, 0.8)).all(), covered


@pytest.mark.parametrize("family", CHARTS)
def test_a_chart_keeps_as_much_of_the_contract_as_applies(family):
    table = simulate(family)
    found = run(family, table)
    seen = rows(found, "observations")
    assert seen.fitted.to_numpy() == approx(table.y[:20].mean())
    assert seen.residual.to_numpy() == approx(table.y - table.y[:20].mean())
    assert seen.leverage.tolist() == approx([1 / 20] * 20 + [0] * 20)
    assert model_row(found)[["log_lik", "aic", "aicc", "bic"]].isna().all()
    text = visible_text(found.html())
    assert re.search(r"We fitted an? [^.]+ \(y ~ x\) by [a-zA-Z]", text)
    assert not re.search(r"\b(nan|inf|None)\b|\{\}", text) and found.pdf().startswith(b"%PDF")
    times = 100
    limits = run(family, simulate(family, times), by="trial", level=0.8, formats=[]).quantities
    truth = np.tile(MODELS[family].truth, times)
    covered = ((limits.conf_low <= truth) & (truth <= limits.conf_high)).groupby(limits.quantity).sum()
    assert covered.between(*stats.binom.interval(0.999, times, 0.8)).all(), covered
