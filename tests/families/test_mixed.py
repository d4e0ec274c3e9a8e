"""Mixed models through the whole analysis. tests/test_reference.py has their numbers beside R's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from fitbook import analyze, limits
from fitbook.errors import ConfigError, FitError
from helpers import DATA, model_row, on_file, rows, summary, visible_text
from r_numbers import R, table

SLEEP = table("designs", "sleepstudy")
OATS = table("designs", "oats").assign(nitro=lambda d: d.nitro.astype(str) + "cwt")
PASTES = table("designs", "pastes")
DEPENDENT = DATA / "verdicts/dependent-rows"


@pytest.mark.parametrize(
    ("file", "model", "term", "p_value"),
    [
        ("oats", "Y ~ V * N + (1 | B/V)", "V", 0.272),
        ("Orthodont", "distance ~ age * Sex + (1 | Subject)", "age:Sex", 0.014),
        ("huron", {"formula": "level ~ year", "errors": "AR1"}, "year", 0.128),
        ("sleep", "extra ~ factor(group) + (1 | ID)", "factor(group)", 0.003),
    ],
)
def test_dependent_rows_get_r_s_p_values(file, model, term, p_value):
    assert rows(on_file(DEPENDENT / f"{file}.csv", model), "anova", "term").p_value[term] == approx(p_value, abs=5e-4)


@pytest.mark.parametrize(("file", "model"), [("Orthodont", "distance ~ age * Sex"), ("huron", "level ~ year")])
def test_correlated_residuals_point_to_these_models(file, model):
    text = summary(on_file(DEPENDENT / f"{file}.csv", model))
    assert "(1 | subject)" in text and "errors: AR1" in text


def test_pairs_give_the_paired_t_test():
    sleep = table("designs", "sleep")
    paired = stats.ttest_rel(sleep.extra[10:], sleep.extra[:10])
    (found,) = rows(analyze(sleep, "extra ~ factor(group) + (1 | ID)"), "contrasts").itertuples()
    assert (found.p_value, found.conf_low, found.conf_high) == approx(
        (paired.pvalue, *paired.confidence_interval()), rel=1e-4
    )


def test_a_nested_study_gives_the_precision_of_its_mean_squares():
    result = analyze(PASTES, "strength ~ 1 + (1 | batch/cask)")
    casks = PASTES.groupby(["batch", "cask"]).strength
    means = casks.mean().groupby("batch")
    parts = np.array([6 * means.mean().var(), 2 * means.var().mean(), casks.var().mean()]) * [1 / 6, 1 / 3, 1 / 2]
    df = parts.sum() ** 2 / np.sum(parts**2 / [9, 20, 30])
    found = rows(result, "quantities", "quantity")[["estimate", "conf_low", "conf_high"]]
    expected = np.sqrt(parts.sum() * np.array([1, *(df / stats.chi2.isf([0.025, 0.975], df))]))
    assert found.loc["intermediate_precision"].tolist() == approx(expected, rel=1e-4)
    assert found.loc["intermediate_precision_cv"].tolist() == approx(100 * expected / PASTES.strength.mean(), rel=1e-4)
    assert found.estimate["repeatability"] == approx(np.sqrt(casks.var().mean()), rel=1e-5)
    assert rows(result, "variances", "component").share["Residual"] == approx(2 * parts[2] / parts.sum(), rel=1e-4)
    assert "Intermediate precision, from all sources together, is an SD of 3.28" in summary(result)


def test_a_new_level_s_prediction_interval_holds_every_source():
    balanced = PASTES.assign(cask=PASTES.batch + PASTES.cask)
    casks = balanced.groupby("cask").strength
    parts = np.array([casks.mean().var() * (1 + 1 / 30), casks.var().mean() / 2])
    margin = stats.t.isf(0.025, parts.sum() ** 2 / np.sum(parts**2 / [29, 30])) * np.sqrt(parts.sum())
    result = analyze(balanced.assign(one=1), "strength ~ 0 + one + (1 | cask)", predict=[{"one": 1}])
    (point,) = rows(result, "predictions").itertuples()
    assert point.pred_high - point.estimate == approx(margin, rel=1e-4)


def test_a_variance_of_zero_is_a_result():
    result = analyze(table("designs", "dyestuff2"), "Yield ~ 1 + (1 | Batch)")
    batch = rows(result, "variances").iloc[0]
    assert (batch.sd, batch.conf_low, batch.flag) == (0, 0, "at_bound") and batch.conf_high > 0
    assert "The variance of Batch is estimated at 0" in summary(result)


def test_rivals_are_ranked_and_tested_by_maximum_likelihood():
    unbalanced = SLEEP.drop([*range(2, 9), 24, 40, 41, 42, 43, 169])
    models = {
        "flat": "Reaction ~ 1 + (Days | Subject)",
        "line": "Reaction ~ Days + (Days | Subject)",
        "plain": "Reaction ~ Days",
    }
    found = analyze(unbalanced, models=models).comparisons.set_index("model")
    assert found.aicc["line"] == approx(R["slopes"]["ml"] + 2 * 6 + 2 * 6 * 7 / (len(unbalanced) - 7))
    assert found["rank"].to_dict() == {"line": 1, "flat": 2, "plain": 3}
    assert (found.nested["line"], found.statistic["line"]) == ("flat", approx(R["flat_ml"] - R["slopes"]["ml"]))


def test_an_omitted_random_effect_is_named():
    assert "as in (Days | Subject)" in summary(analyze(SLEEP, "Reaction ~ Days + (1 | Subject)"))
    result = analyze(OATS, "yield ~ Variety + nitro + (1 | Block)")
    assert "Add + (1 | Block:Variety) to the formula" in summary(result)
    assert rows(result, "checks", "term").statistic["Block:Variety"] == approx(R["whole_plot_gain"], abs=1e-3)


def test_a_wrong_reading_is_flagged_and_a_high_subject_is_not():
    subject, x = np.indices((12, 5)).reshape(2, -1)
    random = np.random.default_rng(0)
    y = x + np.linspace(-40, 40, 12)[subject] + random.normal(size=60) + 8 * np.isin(np.arange(60), [17, 18])
    assert analyze(pd.DataFrame({"s": subject, "x": x, "y": y}), "y ~ x + (1 | s)").outliers.row.tolist() == [18, 19]


def test_the_page_shows_each_subject_s_line_and_the_effects_quantiles():
    page = analyze(SLEEP, "Reaction ~ Days + (Days | Subject)").html()
    assert "own line and its rows" in page and "The random effects of Subject (effect of Days) against normal" in page
    assert "24.7 between the 18 levels of Subject (at Days = 0), 5.92 in the effect of Days" in visible_text(page)


@given(st.integers(0, 10**6), st.integers(-6, 6), st.sampled_from([0, 2000, 1e9]))
@settings(max_examples=10, derandomize=True)
def test_row_order_labels_origin_and_units_change_no_test(seed, power, shift):
    rows_kept = SLEEP.sample(frac=0.8, random_state=seed)
    moved = rows_kept[::-1].assign(
        Reaction=lambda d: d.Reaction * 10.0**power, Days=lambda d: d.Days + shift, Subject=lambda d: 999 - d.Subject
    )
    before, after = (analyze(each, "Reaction ~ Days + (Days | Subject)", formats=[]) for each in (rows_kept, moved))
    columns = ["statistic", "df_denominator"]
    assert rows(after, "anova")[columns].to_numpy() == approx(rows(before, "anova")[columns].to_numpy(), rel=1e-4)
    assert model_row(after).sigma / 10.0**power == approx(model_row(before).sigma, rel=1e-5)


@pytest.mark.parametrize(
    ("formula", "problem"),
    [
        ("yield ~ Block + (1 | Block)", "only one of the two places"),
        ("yield ~ 1 + (1 | Block:Variety:nitro)", "has a single row"),
        ("yield ~ 1 + (1 | Block) + (1 | Block)", "cannot be told apart"),
        ("yield ~ nitro + (nitro | Block:Variety)", r"Keep only \(1 \| Block:Variety\)"),
        ("yield ~ Variety + (Variety | Block:Variety)", "can have no random slope"),
        ("plot_mean ~ Variety + (1 | Block:Variety)", "agree exactly"),
    ],
)
def test_designs_that_cannot_be_fitted_say_why(formula, problem):
    with pytest.raises(FitError, match=problem):
        analyze(OATS.assign(plot_mean=OATS.groupby(["Block", "Variety"])["yield"].transform("mean")), formula)


def test_crossed_effects_are_limited_and_nested_ones_are_not():
    size = limits.CROSSED_EFFECTS + 1
    row = np.arange(6 * size)
    data = pd.DataFrame(
        {"a": row // 6, "b": row % size, "c": row // 2 % 3, "y": np.random.default_rng(0).random(len(row))}
    )
    with pytest.raises(FitError, match="501 random effects in all; the limit is 500"):
        analyze(data, "y ~ 1 + (1 | a) + (1 | b)")
    assert rows(analyze(data, "y ~ 1 + (1 | a/c)", formats=[]), "variances").component.tolist() == [
        "a",
        "a:c",
        "Residual",
    ]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"family": "poisson"}, "a random effect does not apply to family poisson, only to linear"),
        ({"family": "LL.4"}, "a random effect does not apply to family LL.4"),
        ({"errors": "AR1"}, "errors: AR1 does not apply to family linear with random effects"),
        ({"censored": True}, "censored does not apply to family linear with random effects"),
        ({"contrasts": "games_howell"}, "contrasts: games_howell does not apply"),
        ({"weights": "1 / fitted^2"}, "weights cannot use fitted"),
    ],
)
def test_options_that_do_not_go_with_random_effects(keys, problem):
    with pytest.raises(ConfigError, match=problem):
        analyze(SLEEP, "Reaction ~ Days + (1 | Subject)", **keys)


def test_precision_can_be_required_and_derived_from():
    keys = {"require": ["intermediate_precision_cv < 5"], "derive": {"limit": "2.8 * repeatability"}}
    result = analyze(PASTES, "strength ~ 1 + (1 | batch/cask)", **keys)
    found = rows(result, "quantities", "quantity")[["estimate", "conf_low", "conf_high"]]
    assert result.status.status.tolist() == ["rejected"]  # 3.28 is 5.5% of the mean
    assert found.loc["limit"].tolist() == approx((2.8 * found.loc["repeatability"]).tolist())
