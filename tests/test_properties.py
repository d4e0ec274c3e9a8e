"""What must hold for any data."""

import re

import numpy as np
import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from awkward import awkward_case
from fitbook import analyze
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


@given(SEEDS)
@example(26)
@example(910)
@example(933)
@example(1084)
@example(1290)
@example(1318)
@settings(max_examples=100)
def test_awkward_data_give_a_report_or_our_own_error(seed):
    table, options = awkward_case(seed)
    try:
        result = analyze(table, **options)
    except FitError as error:
        assert "internal error" not in str(error)
        return
    assert not re.search(r"internal error|\b(nan|inf|None)\b", visible_text(result.html()))
    parts = ["filtered", "excluded", "missing", "unknowns", "zero_weight", "removed", "used"]
    headlines = result.models[result.models.primary.eq(True)].set_index(["group", "model"]).fit
    seen = result.observations.groupby(["group", "model", "fit"]).row.nunique()
    for _, entry in result.ledger.dropna(subset="used").iterrows():
        if options["by"]:
            own = table.g.isna() if not entry.group else table.g == entry.group
            assert entry.read == own.sum()
        else:
            assert entry.read == len(table)
        key = (entry.group, entry.model)
        assert entry.used == (seen[(*key, headlines[key])] if key in headlines.index else 0)
        assert entry[parts].sum() == entry.read
