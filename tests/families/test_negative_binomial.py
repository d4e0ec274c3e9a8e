import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

from fitbook import analyze
from helpers import DATA, estimates, model_row, rows

QUINE = pd.read_csv(DATA / "first_families/data/quine.csv")
FULL = "Days ~ Eth + Sex + Age + Lrn"


def test_what_glm_nb_prints_of_quine():
    result = analyze(QUINE, FULL, family="negative_binomial")
    assert rows(result, "quantities", "quantity").std_error["theta"] == approx(0.161, abs=5e-4)
    assert model_row(result).null_deviance == approx(195.29, abs=5e-3)


def test_nested_models_each_have_their_own_theta():
    formulas = {"small": "Days ~ Eth + Sex + Age", "large": FULL}
    models = {name: {"formula": formula, "family": "negative_binomial"} for name, formula in formulas.items()}
    models["poisson"] = {"formula": "Days ~ Eth", "family": "poisson"}
    found = rows(analyze(QUINE, models=models), "comparisons", "model")
    assert found.p_value["large"] == approx(0.113725, rel=1e-4)  # R: anova() of the two glm.nb fits
    assert not found.nested["small"] and found["rank"]["poisson"] == 3


def test_counts_with_no_extra_variance_give_poissons_fit():
    table = pd.DataFrame({"g": list("aaaabbbb"), "y": [4, 5, 5, 6, 9, 10, 10, 11]})
    result = analyze(table, "y ~ g", family="negative_binomial")
    assert estimates(result).tolist() == approx(estimates(analyze(table, "y ~ g", family="poisson")).tolist())
    assert rows(result, "quantities", "quantity").flag["theta"] == "poorly_determined"


def test_a_term_is_tested_even_if_the_model_without_it_fits_very_badly():
    """Without x, the fitted means are the levels' own under any theta, which leaves one parameter to search for."""
    table = pd.DataFrame(
        {
            "x": [0.9, 1.7, -1.6, 3.2, -4.5, 1.5, 2.1, -1.6, -2.9, 1.6, -2, -2.5, 0, -3.2, -0.3, 6, -1.2, 2.7, -3, 2.3],
            "g": list("ccbbcbaacababaaabaac"),
            "y": [53, 1687, 1, 8707, 0, 44, 3689, 3, 0, 1868, 0, 1, 6, 0, 121, 106167, 2, 24027, 2, 13456],
        }
    )
    means = table.groupby("g").y.transform("mean")
    best = optimize.minimize_scalar(
        lambda theta: -stats.nbinom.logpmf(table.y, theta, theta / (theta + means)).sum(), bounds=(0.01, 10)
    )
    result = analyze(table, "y ~ x + g", family="negative_binomial", outliers="none")
    assert rows(result, "anova", "term").statistic["x"] == approx(2 * (model_row(result).log_lik + best.fun))


def test_counts_that_are_all_zero_say_nothing_of_theta():
    result = analyze(pd.DataFrame({"x": range(8), "y": 0}), "y ~ x", family="negative_binomial")
    assert rows(result, "quantities", "quantity").flag["theta"] == "poorly_determined"


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0.46, 1.56, 1.33, 0.16, 0.37, -1.19, -0.4, 0.32], [5, 2215, 4, 1, 25, 0, 1, 47]),
        (
            [0.483, 0.209, -0.03, -1.809, -0.361, 1.374, -0.642, -0.458, 0.264, -0.265],
            [10, 41, 12, 6, 6, 258, 9, 22, 18, 29],
        ),
    ],
)
def test_the_peak_that_a_huge_count_raises_near_poissons_is_not_taken_for_the_maximum(x, y):
    second = np.arange(len(x)) % 2

    def minus_log_likelihood(values):
        mean, theta = np.exp(values[0] + values[1] * np.array(x) + values[2] * second), np.exp(values[3])
        return -stats.nbinom.logpmf(y, theta, theta / (theta + mean)).sum()

    searches = [optimize.minimize(minus_log_likelihood, [2, 2, 2, log_theta]) for log_theta in (0, 3, 5)]
    result = analyze(pd.DataFrame({"x": x, "y": y, "second": second}), "y ~ x + second", family="negative_binomial")
    assert model_row(result).log_lik == approx(-min(search.fun for search in searches), abs=1e-4)
