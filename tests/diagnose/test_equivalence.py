"""Similarity by equivalence. R's values for it are in the reference case `chains`."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

from fitbook import analyze
from fitbook.errors import ConfigError
from helpers import model_row, rows, summary

DOSES = np.repeat(100 / 2.5 ** np.arange(10), 3)


def curve(dose, b, c, d, e):
    return c + (d - c) / (1 + (dose / e) ** b)


def assay(noise, **slopes):
    """Each lot is half as potent as the standard, whose slope is -1."""
    chance = np.random.default_rng(1)
    means = {"Standard": curve(DOSES, -1, 0, 2, 1)} | {lot: curve(DOSES, b, 0, 2, 2) for lot, b in slopes.items()}
    return pd.concat(
        pd.DataFrame({"lot": lot, "dose": DOSES, "y": chance.normal(y, noise)}) for lot, y in means.items()
    )


def judged(table, **keys):
    keys = {"compare_by": "lot", "equivalence": {"b": [0.8, 1.25]}} | keys
    return analyze(table, "y ~ dose", family="LL.4", reference={"lot": "Standard"}, outliers="none", **keys)


def test_a_precise_assay_passes_although_the_f_test_detects_a_difference():
    found = judged(assay(0.002, A=-0.97))
    parallelism = rows(found, "checks", "check").loc["parallelism"]
    assert parallelism.p_value < 0.001 and parallelism.result == "info"
    assert model_row(found).equivalent == 1
    assert rows(found, "quantities", "quantity").estimate["parallel_potency:A"] == approx(0.5, rel=0.02)
    assert summary(found).startswith("The potency of A relative to Standard is 0.")


def test_a_noisy_assay_fails_although_the_f_test_detects_nothing():
    found = judged(assay(0.35, A=-0.6).iloc[::3])
    assert rows(found, "checks", "check").p_value["parallelism"] > 0.05
    assert model_row(found).equivalent == 0
    assert rows(found, "quantities", "quantity").flag["parallel_potency:A"] != ""
    assert "so it has no relative potency" in summary(found)


def test_the_interval_is_walds_at_90_percent_whatever_the_level():
    table = assay(0.04, A=-1.1)
    fits = [
        optimize.curve_fit(curve, DOSES, own.y, [-1, 0, 2, 1], absolute_sigma=True, full_output=True)
        for _, own in table.groupby("lot")
    ]
    df = len(table) - 8
    variance = sum(np.sum(info["fvec"] ** 2) for _, _, info, *_ in fits) / df
    error = np.sqrt(variance * sum(covariance[0, 0] / values[0] ** 2 for values, covariance, *_ in fits))
    expected = fits[0][0][0] / fits[1][0][0] * np.exp(stats.t.ppf([0.5, 0.05, 0.95], df) * error)
    ratio = rows(judged(table, level=0.99), "quantities", "quantity").loc["ratio:b:A"]
    assert [ratio.estimate, ratio.conf_low, ratio.conf_high] == approx(expected, rel=1e-4)


def test_each_lot_has_its_own_verdict():
    found = judged(assay(0.01, A=-1, B=-1.6, C=0))
    flags = rows(found, "quantities", "quantity").flag
    assert [flags[f"parallel_potency:{lot}"] for lot in "ABC"] == ["", "not_equivalent", "no_effect"]
    assert model_row(found).equivalent == 0


def test_a_lot_that_fails_does_not_bend_the_potency_of_one_that_passes():
    table = assay(0.01, A=-1, B=-2.5)
    together, alone = (rows(judged(own), "quantities", "quantity") for own in (table, table.query("lot != 'B'")))
    numbers = ["estimate", "conf_low", "conf_high"]
    assert together.loc["parallel_potency:A", numbers].tolist() == approx(
        alone.loc["parallel_potency:A", numbers].tolist()
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"compare_by": None}, "needs compare_by"),
        ({"equivalence": {"slope": [0.8, 1.25]}}, '"slope" is not a parameter'),
        ({"equivalence": {"b": [1.25, 0.8]}}, "must be below"),
        ({"fixed": {"b": -1}}, "b is fixed"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(ConfigError, match=message):
        judged(assay(0.01, A=-1), **keys)


@pytest.mark.parametrize("seed", [3, 20, 24])
def test_parallel_curves_reach_their_optimum_although_one_curve_alone_runs_off(seed):
    is_lot = np.repeat([False, True], len(DOSES))
    dose = np.tile(DOSES, 2)
    y = np.random.default_rng(seed).normal(curve(dose, np.where(is_lot, -0.6, -1), 0, 2, 1 + is_lot), 0.5)
    found = judged(pd.DataFrame({"lot": np.where(is_lot, "A", "Standard"), "dose": dose, "y": y}), equivalence={})
    parallel = optimize.least_squares(
        lambda p: curve(dose, *p[:3], np.exp(np.where(is_lot, p[3], p[4]))) - y, [-1, 0, 2, 0, 0]
    )
    full = model_row(found)
    expected = (2 * parallel.cost - full.rss) / 3 / (full.rss / full.df_residual)
    assert rows(found, "checks", "check").statistic["parallelism"] == approx(expected, rel=1e-3)
