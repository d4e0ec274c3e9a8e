import pandas as pd
from pytest import approx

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
