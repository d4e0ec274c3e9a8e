"""Inputs on which the obvious implementation goes wrong. The expected values are R 4.5.3's."""

import re

import numpy as np
import pytest
from pytest import approx

from fitbook.config.yaml_text import read_yaml
from fitbook.errors import ConfigError, DataError
from helpers import PITFALLS, estimates, failure, model_row, on_file, rows, visible_text


def fit(name, formula, keys=None, **model):
    return on_file(PITFALLS / (name if "." in name else f"{name}.csv"), {"formula": formula, **model}, **(keys or {}))


@pytest.mark.parametrize(
    ("name", "formula", "expected"),
    [
        ("trailing-delimiter", "y ~ x", [2.158929, 2.928571]),
        ("caret-power", "y ~ x + I(x^2)", [19.89159, -5.987775, 0.5015959]),
        ("timestamp-x", "y ~ t", [-1.527965e7, 8.536131e-3]),
        ("exp10", "y ~ exp10(x)", [1.10597, 1.991189]),
        ("exp10", "y ~ I(10^x)", [1.10597, 1.991189]),
        (
            "column-names",
            "yield ~ poly(`a b`, 2) + poly(`a-b`, 2)",
            [5.704, 4.10604, -1.198005, 0.999686, -0.4623695],
        ),
    ],
)
def test_coefficients(name, formula, expected):
    assert estimates(fit(name, formula)).tolist() == approx(expected, rel=2e-6)


@pytest.mark.parametrize(
    ("right", "term", "value"),
    [
        ("factor(grp)", "factor(grp)2", 0.128),
        ("log(leaf.area)", "log(leaf.area)", 0.56404122),
        ("log(`Dose (µg)`)", "log(`Dose (µg)`)", 1.865069),
    ],
)
def test_awkward_column_names(right, term, value):
    assert estimates(fit("column-names", f"yield ~ {right}"))[term] == approx(value, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "formula", "keys", "expected"),
    [
        (
            "numeric-group-codes",
            "y ~ factor(batch)",
            {},
            {"df_model": 2, "statistic": 179.8756, "p_value": 5.543582e-8},
        ),
        ("numeric-group-codes", "y ~ factor(lot)", {}, {"df_model": 2, "statistic": 179.8756}),
        ("numeric-group-codes", "y ~ lot", {"factors": {"lot": ["1.1", "1.10", "2"]}}, {"statistic": 179.8756}),
        (
            "level-none-na",
            "y ~ additive",
            {"factors": {"additive": ["None", "NA", "K", "Mg"]}},
            {"n": 16, "statistic": 95.17404},
        ),
        ("excel-merged-cells.xlsx", "y ~ g", {}, {"df_residual": 9, "statistic": 299.7966, "p_value": 5.815933e-9}),
        ("timestamp-x", "y ~ t", {}, {"r_squared": 0.9906433, "df_residual": 10, "p_value": 1.771769e-11}),
        ("no-intercept-r2", "y ~ x", {}, {"r_squared": 0.1483074}),
        ("no-intercept-r2", "y ~ 0 + x", {}, {"r_squared": 0.984613}),
        ("no-intercept-r2", "y ~ 0 + g", {}, {"r_squared": 0.998071, "statistic": 1552.244, "df_model": 3}),
        ("aic-comparability", "y ~ x", {}, {"aic": 109.49447}),
        ("aic-comparability", "log(y) ~ x", {}, {"aic": -24.67647}),
    ],
)
def test_model_measures(name, formula, keys, expected):
    assert model_row(fit(name, formula, keys))[list(expected)].tolist() == approx(
        list(expected.values()), rel=2e-6, abs=0
    )


def test_aliased_term_keeps_an_empty_row_and_is_named():
    result = fit("aliased-predictor", "y ~ temp_c + temp_f")
    assert estimates(result).tolist() == approx([4.666037, 0.4236014, np.nan], nan_ok=True)
    assert model_row(result).df_residual == 10
    assert "not estimated: temp_f" in visible_text(result.html())


def test_empty_cell():
    first, second = (rows(fit("nested-or-empty-cell", "y ~ a * b", anova=kind), "anova", "term") for kind in (1, 2))
    assert first.loc["a:b", ["df", "sum_sq", "p_value"]].tolist() == approx([1, 0.7252083, 0.3470129])
    assert second.sum_sq[["a", "b", "a:b"]].tolist() == approx([10.1384083, 68.9141639, 0.7252083])
    assert "Type III tests are not defined" in failure(fit("nested-or-empty-cell", "y ~ a * b", anova=3))


def test_types_of_sums_of_squares():
    third, second = (rows(fit("type3-contrasts", "y ~ a * b", anova=kind), "anova", "term") for kind in (3, 2))
    assert third.sum_sq[:3].tolist() == approx([22.526524, 26.890602, 31.243668])
    assert second.sum_sq[:2].tolist() == approx([24.295895, 28.823141])
    assert rows(fit("type1-term-order", "y ~ x + g", anova=1), "anova").sum_sq[:2].tolist() == approx(
        [415.3996184, 0.9335452]
    )


def test_na_is_missing_and_its_rows_are_listed():
    result = fit("level-none-na", "y ~ additive")
    assert set(result.means.level) == {"None", "K", "Mg"}
    assert (model_row(result).n_missing, len(result.dropped)) == (4, 4)


def test_text_among_numbers_names_the_cell():
    assert re.search(
        r'numeric-column.csv, line \d+ .*column "x": "n.d.".*missing',
        failure(fit("text-in-numeric-column", "y ~ x")),
    )
    assert '"<1.5"' in failure(fit("text-in-numeric-column", "y_text ~ x_ok"))
    declared = fit("text-in-numeric-column", "y ~ x", {"missing": ["n.d."]})
    assert [*estimates(declared), model_row(declared).n] == approx([1.024901, 0.4977076, 14])


def test_logarithms_of_zero_and_negatives_are_refused():
    assert "logarithm of zero" in failure(fit("log-nonpositive", "log(y_zero) ~ x"))
    assert "logarithm of a negative" in failure(fit("log-nonpositive", "log(y_neg) ~ x"))


def test_bare_power_is_refused():
    with pytest.raises(ConfigError, match=r"I\(x\^2\)"):
        fit("caret-power", "y ~ x + x^2")


def test_formulas_run_no_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ConfigError, match="not an allowed function"):
        fit("formula-eval", "y ~ I(x + open('marker.txt','w').write('hi'))")
    assert not list(tmp_path.iterdir())
    with pytest.raises(DataError, match='no column "z"'):
        fit("formula-eval", "y ~ z")


def test_weighted_influence():
    seen = rows(fit("wls-influence", "y ~ x", weights="w"), "observations", "row")
    assert [seen.student_residual[2], seen.student_residual[1], seen.leverage.sum()] == approx(
        [19.8666, -5.2680, 2], rel=1e-5
    )


@pytest.mark.parametrize(("weights", "point"), [("1 / x^2", {"x": "12"}), ("w", {"x": "12", "w": str(1 / 144)})])
def test_prediction_uses_its_own_weight(weights, point):
    found = rows(fit("wls-prediction", "y ~ x", weights=weights, predict=[point]), "predictions").iloc[0]
    assert [found.pred_low, found.pred_high] == approx([29.67119, 45.84717], rel=1e-4)


def test_zero_weights_are_not_observations():
    result = fit("wls-prediction", "y ~ x", weights="w0")
    assert [
        model_row(result).df_residual,
        rows(result, "coefficients").std_error[1],
        model_row(result).aic,
    ] == approx([6, 0.2413276, 39.83027])
    assert result.ledger.zero_weight[0] == 4


def test_leverage_one_is_untestable():
    result = fit("leverage-one", "y ~ x + g", {"outliers": "chauvenet"}, errors="HC3")
    alone = rows(result, "observations").query("leverage == 1")
    assert len(alone) == 1 and alone[["student_residual", "cooks_d"]].isna().all(axis=None)
    assert alone.row.item() not in result.outliers.row.tolist()
    assert rows(result, "coefficients", "term").std_error.isna().to_dict() == {
        "(Intercept)": False,
        "x": False,
        "gb": False,
        "gc": True,
    }


def test_perfect_fit_is_neither_screened_nor_checked():
    result = fit("perfect-fit", "y ~ x")
    assert estimates(result).tolist() == approx([0.3, 0.7])
    assert result.outliers.empty and result.checks.p_value.isna().all()
    assert np.isnan(model_row(fit("perfect-fit", "y_const ~ x")).r_squared)


def test_models_are_compared_with_the_jacobian():
    result = fit("aic-comparability", "y ~ x", {"models": {"line": "y ~ x", "log": "log(y) ~ x"}})
    ranked = rows(result, "comparisons", "model")
    assert ranked.loc["log", ["rank", "delta_aicc"]].tolist() == approx([2, 156.43576 - 109.49447])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("y ~ 0 + g + x1", [2.2831178, 0.5157628]), ("y ~ x1 + x2 + I(x1 + x2)", [3.0747071, 0.2149492])],
)
def test_breusch_pagan_counts_the_rank(formula, expected):
    assert rows(fit("vif-bp-constant", formula), "checks", "check").loc[
        "breusch_pagan", ["statistic", "p_value"]
    ].tolist() == approx(expected)


def test_vif():
    assert rows(fit("vif-bp-constant", "y ~ x1 + x2"), "checks").query("check == 'vif'").statistic.tolist() == approx(
        [1.088653] * 2
    )


def test_zero_doses_are_kept():
    # These are drc's, which stops a little short of the optimum.
    assert estimates(fit("dr-zero-dose", "y ~ dose", family="LL.4")).tolist() == approx(
        [1.075129, 6.488423, 102.610647, 2.877257], rel=1e-3
    )


def test_noise_and_partial_curves_print_no_ed50():
    noise, partial = (fit("dr-flat", f"{response} ~ dose", family="LL.4") for response in ("y", "y_partial"))
    assert set(noise.quantities.flag) == {"no_effect"} and noise.quantities.estimate.isna().all()
    assert "no dose effect" in visible_text(noise.html())
    assert model_row(partial).rss <= 25.7245
    assert rows(partial, "quantities", "quantity").flag["ED50"] in ("poorly_determined", "extrapolated")
    assert not re.search(r"ED50 (is|=) \d", visible_text(partial.html()))


def test_yaml_scalars_stay_as_typed(project):
    text = (PITFALLS / "yaml-scalars.yaml").read_text()
    with pytest.raises(ConfigError, match='line 8: the key "m1" is repeated'):
        read_yaml(PITFALLS / "yaml-scalars.yaml")
    found = read_yaml(project.write("a.yaml", text.replace("m1", "m0", 1)))[0]
    assert [found[key] for key in ("alpha", "reference", "x", "level", "lot", "rhs_only")] == [
        "1e-3",
        "no",
        "NO",
        "010",
        "1.10",
        "~ NO",
    ]
    assert list(estimates(fit("yaml-scalars", "y ~ NO + treated + factor(plot)")).index) == [
        "(Intercept)",
        "NO",
        "treatedyes",
        "factor(plot)010",
    ]
