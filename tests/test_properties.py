"""What must hold for any data, and for every family."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from awkward import awkward_case
from fitbook import analyze
from fitbook.config.families import FAMILIES, SIGMOIDS
from fitbook.errors import FitError
from helpers import estimates, model_row, rows, visible_text

SEEDS = st.integers(0, 10**6)


def random_table(seed, size=24):
    random = np.random.default_rng(seed)
    x, g = random.permutation(size) + 1.0, np.resize(list("abc"), size)
    return pd.DataFrame({"x": x, "g": g, "y": 0.3 * x + (g == "b") + random.standard_t(3, size)})


def conclusions(result):
    """All that does not depend on the origin or the units of x."""
    checks = rows(result, "checks").query("check not in ('durbin_watson', 'vif')")
    measures = model_row(result)[["r_squared", "p_value", "aic"]]
    return [
        *measures,
        rows(result, "anova").p_value.iloc[-2],
        *checks.p_value,
        *sorted(result.outliers.statistic),
    ], checks.result.tolist()


@given(
    SEEDS,
    st.sampled_from(["y ~ x", "y ~ x + I(x^2) + I(x^3)", "y ~ x * g"]),
    st.integers(-30, 30),
    st.sampled_from([0, 1e3, 1e9, 1e15]),
)
def test_row_order_origin_and_units_change_no_conclusion(seed, formula, power, shift):
    table = random_table(seed)
    # Scaling a shifted value would round the data themselves.
    moved = table.assign(x=table.x + shift if shift else table.x * 10.0**power).sample(frac=1, random_state=seed)
    (before, verdicts), (after, verdicts_after) = (
        conclusions(analyze(table, formula)),
        conclusions(analyze(moved, formula)),
    )
    assert after == approx(before, rel=1e-7, nan_ok=True, abs=0)
    assert verdicts_after == verdicts


def test_nearly_collinear_columns_are_still_told_apart():
    first, gap = np.arange(20.0), np.resize([1, -1, -1, 1], 20) * 2.0**-22
    table = pd.DataFrame({"a": first, "b": first + gap, "y": 3 + 2 * first + 5 * (first + gap)})
    assert estimates(analyze(table, "y ~ a + b")).tolist() == approx([3, 2, 5], rel=1e-9)


@given(SEEDS)
@settings(max_examples=8)
def test_rank_correlations_ignore_row_order_and_bracket_the_estimate(seed):
    table, options = (
        random_table(seed),
        {"correlations": {"columns": ["x", "y"], "methods": ["spearman", "kendall"]}},
    )
    found = analyze(table, **options).correlations
    pd.testing.assert_frame_equal(found, analyze(table[::-1], **options).correlations)
    assert found.estimate.tolist() == approx(
        [stats.spearmanr(table.x, table.y)[0], stats.kendalltau(table.x, table.y)[0]]
    )
    assert ((found.conf_low < found.estimate) & (found.estimate < found.conf_high)).all()


SHARES = {
    "LL": lambda power, f: (1 + power) ** -f,
    "W1": lambda power, f: np.exp(-power),
    "W2": lambda power, f: 1 - np.exp(-power),
}
MEANS = {
    "linear": lambda x, a, b: a + b * x,
    "robust": lambda x, a, b: a + b * x,
    "polynomial": lambda x, a, b, c: a + b * x + c * x**2,
    "binomial": lambda x, a, b: 1 / (1 + np.exp(-a - b * np.log(x))),
    "poisson": lambda x, a, b: np.exp(a + b * np.log(x)),
    "nonlinear": lambda x, h, m: x**h / (m + x**h),
    "michaelis_menten": lambda x, top, half: top * x / (half + x),
    "exponential": lambda x, c, a, k: c + a * np.exp(k * x),
    "logistic": lambda x, top, middle, scale: top / (1 + np.exp((middle - x) / scale)),
    "gompertz": lambda x, top, middle, scale: top * np.exp(-np.exp((middle - x) / scale)),
    "power": lambda x, a, b: a * x**b,
}


def documented_mean(family, x, coefficients):
    """By the formulas of docs/methods.md."""
    if family not in SIGMOIDS:
        return MEANS[family](x, *coefficients)
    b, c, d, e, f = map(({"c": 0, "d": 1, "f": 1} | coefficients.to_dict()).get, "bcdef")
    return c + (d - c) * SHARES[family[:2]]((x / e) ** b, f)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_keeps_the_contract(family):
    x = np.repeat([0.5, 1, 2, 3, 5, 8, 13, 21], 3)
    share = x**2 / (16 + x**2) + np.random.default_rng(3).normal(0, 0.01, 24)
    table = pd.DataFrame({"x": [*x, np.nan], "y": [*share, 1], "k": [*np.round(np.clip(share, 0, 1) * 20), 1]})
    formula = {
        "binomial": "cbind(k, 20 - k) ~ log(x)",
        "poisson": "k ~ log(x)",
        "nonlinear": "y ~ x^h / (m + x^h)",
    }.get(family, "y ~ x")
    extra = {"polynomial": {"degree": 2}, "nonlinear": {"start": {"h": 1, "m": 1}}}.get(family, {})
    result = analyze(table, formula, family=family, predict=[{"x": 3}, {"x": 99}], **extra)
    measures, seen, predicted, terms = (
        model_row(result),
        *(rows(result, t) for t in ("observations", "predictions", "coefficients")),
    )
    assert (measures.n, measures.n_missing, measures.df_residual) == (24, 1, 24 - len(terms))
    assert seen.leverage.sum() == approx(len(terms))
    mean = documented_mean(family, x, terms.set_index("term").estimate)
    observed = {"binomial": table.k / 20, "poisson": table.k}.get(family, table.y)[:24].to_numpy()
    assert seen.fitted.to_numpy() == approx(mean)
    assert seen.residual.to_numpy() == approx(observed - mean, abs=1e-9)
    assert predicted.estimate.iloc[0] == approx(seen.fitted.iloc[9]) and predicted.flag.tolist() == [
        "",
        "extrapolated",
    ]
    assert ((terms.conf_low < terms.estimate) & (terms.estimate < terms.conf_high)).all()
    assert rows(result, "checks").verdict.str.endswith(".").all()
    assert result.html().count("<img") >= 6 and result.pdf().startswith(b"%PDF")


@given(SEEDS)
@example(26)
@example(910)
@example(1084)
@settings(max_examples=100)
def test_awkward_data_give_a_report_or_our_own_error(seed):
    table, options = awkward_case(seed)
    try:
        result = analyze(table, **options)
    except FitError as error:
        assert "Unexpected" not in str(error)
        return
    assert not re.search(r"Unexpected|\b(nan|inf|None)\b", visible_text(result.html()))
    parts = ["filtered", "excluded", "missing", "unknowns", "zero_weight", "removed", "used"]
    headlines = result.models[result.models.primary.eq(True)].set_index(["group", "model"]).fit
    seen = result.observations.groupby(["group", "model", "fit"]).row.nunique()
    for _, entry in result.ledger.dropna(subset="used").iterrows():
        if options["by"]:
            own = table.g.isna() if pd.isna(entry.group) else table.g == entry.group
            assert entry.read == own.sum()
        else:
            assert entry.read == len(table)
        key = (entry.group, entry.model)
        assert entry.used == (seen[(*key, headlines[key])] if key in headlines.index else 0)
        assert entry[parts].sum() == entry.read
