import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats

from fitbook import analyze
from fitbook.errors import FitbookError
from fitbook.load.frame import Column, Frame
from fitbook.models.stack import Stack
from fitbook.screen.rout import robust_fit
from helpers import DATA, SIGMOIDS, estimates, failure, fit_of, model_row, on_file, rows, visible_text

RYEGRASS = pd.read_csv(DATA / "curves/data/ryegrass.csv")
DOSES = np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], 2)


def drc_curve(family, x, b, c=0, d=1, e=1, f=1):
    with np.errstate(all="ignore"):
        power = (x / e) ** b
        return c + (d - c) * {"LL": 1 / (1 + power) ** f, "W1": np.exp(-power), "W2": 1 - np.exp(-power)}[family[:2]]


@pytest.mark.parametrize("family", SIGMOIDS)
@pytest.mark.parametrize(("slope", "unit"), [(1.3, 1), (-0.9, 1e-9)])
def test_exact_curves_give_back_their_parameters(family, slope, unit):
    truth = {name: {"b": slope, "c": 20, "d": 170, "e": 2 * unit, "f": 0.6}[name] for name in SIGMOIDS[family]}
    data = pd.DataFrame({"x": DOSES * unit, "y": drc_curve(family, DOSES * unit, **truth)})
    result = analyze(data, "y ~ x", family=family, ed=[20])
    assert estimates(result).to_dict() == approx(truth, rel=1e-6, abs=0)
    start, reached, end = drc_curve(family, np.array([0, result.quantities.estimate[0], np.inf]), **truth)
    assert (reached - start) / (end - start) == approx(0.2)
    assert f"y {'rises' if end > start else 'falls'} with x" in repr(result)


def test_profile_interval_of_ryegrass():
    found = rows(analyze(RYEGRASS, "rootl ~ conc", family="LL.4"), "quantities", "quantity").loc["ED50"]
    assert [found.estimate, found.conf_low, found.conf_high] == approx([3.058, 2.6911, 3.4754], abs=1e-4)


@given(st.integers(-12, 9), st.integers(-9, 9))
def test_units_change_no_conclusion(dose_power, response_power):
    scaled = RYEGRASS * [10.0**response_power, 10.0**dose_power]
    found = rows(analyze(scaled, "rootl ~ conc", family="LL.4"), "quantities", "quantity").loc["ED50"]
    assert found.flag == ""
    assert [found.conf_low / 10.0**dose_power, found.conf_high / 10.0**dose_power] == approx([2.6911, 3.4754], abs=1e-4)


def test_profile_limits_with_one_dose_on_the_slope():
    """Checked by brute force: the best RSS at each ED50, over a fine grid of slopes."""
    x = np.repeat([0.0, 0.00428, 0.018, 0.0758, 0.319, 1.34, 5.65, 23.8, 100.0], 2)
    y = np.fromstring("96 91 90 87 87 79 100 84 78 91 81 75 34 34 25 14 5 22", sep=" ")
    result = analyze(pd.DataFrame({"x": x, "y": y}), "y ~ x", family="LL.4", outliers="none")
    found, df = rows(result, "quantities", "quantity").loc["ED50"], len(y) - 4
    logs, slopes = np.log(found.estimate) + np.linspace(-1, 1, 801), np.geomspace(0.3, 3000, 400)[:, None, None]
    shares = special.expit(slopes * (logs[:, None] - np.log(np.maximum(x, 1e-300))))
    shares -= shares.mean(axis=-1, keepdims=True)
    rss = (y.var() * len(y) - (shares @ y) ** 2 / (shares**2).sum(axis=-1)).min(axis=0)
    inside = logs[rss <= model_row(result).rss * (1 + stats.t.ppf(0.975, df) ** 2 / df)]
    assert np.log([found.conf_low, found.conf_high]).tolist() == approx(inside[[0, -1]], abs=0.005)


def test_absolute_doses():
    result = analyze(RYEGRASS, "rootl ~ conc", family="LL.4", ed_absolute=[5, 20])
    found = rows(result, "quantities", "quantity")
    assert drc_curve("LL", found.estimate["EDabs5"], **estimates(result)) == approx(5)
    assert found.conf_low["EDabs5"] < found.estimate["EDabs5"] < found.conf_high["EDabs5"]
    assert found.flag["EDabs20"] == "off_curve" and np.isnan(found.estimate["EDabs20"])


def test_fixed_and_bounded_parameters():
    rss_of_ll3 = 6.62281981880057
    fixed = analyze(RYEGRASS, "rootl ~ conc", family="LL.4", fixed={"c": 0})
    bounded = analyze(RYEGRASS, "rootl ~ conc", family="LL.4", bounds={"c": [None, 0]})
    assert [model_row(fixed).rss, model_row(bounded).rss] == approx([rss_of_ll3] * 2)
    assert rows(bounded, "coefficients", "term").flag["c"] == "at_bound"
    assert "Stuck at a bound: Bottom (c)" in visible_text(bounded.html())


def test_an_ed50_beyond_the_doses_is_printed_as_a_bound():
    x = np.repeat([0, 0.3, 1, 3, 10], 3)
    data = pd.DataFrame({"x": x, "y": drc_curve("LL", x, 1, d=100, e=30) + np.tile([-1, 0, 1], 5)})
    result = analyze(data, "y ~ x", family="LL.3", labels={"x": "Dose (µM)"})
    assert rows(result, "quantities", "quantity").loc["ED50", ["estimate", "flag"]].tolist() == [
        approx(30),
        "extrapolated",
    ]
    assert "ED50 is above the highest dose, 10 µM" in visible_text(result.html())


@pytest.mark.parametrize(("family", "doses", "message"), [("LL.2", 1, "Use LL.4"), ("LL.4", -1, "cannot be negative")])
def test_data_that_do_not_suit_the_family(family, doses, message):
    with pytest.raises(FitbookError, match=message):
        analyze(RYEGRASS * [1, doses], "rootl ~ conc", family=family)


def test_compare_by():
    result = on_file(
        DATA / "r_answers/salba.csv", {"formula": "DryMatter ~ Dose", "family": "LL.4", "compare_by": "Herbicide"}
    )
    found = rows(result, "quantities", "quantity")
    assert found.conf_low["potency:Glyphosate"] < 0.4714 < found.conf_high["potency:Glyphosate"] < 1
    assert rows(result, "checks", "check").statistic["parallelism"] == approx(2.747, abs=1e-3)
    assert model_row(result).df_residual == 60


def test_nested_curves_are_tested():
    models = {name: {"family": name, "formula": "rootl ~ conc"} for name in ("LL.3", "LL.4", "W1.4")}
    found = rows(analyze(RYEGRASS, models=models), "comparisons", "model")
    assert found.nested.fillna("").to_dict() == {"LL.3": "", "LL.4": "LL.3", "W1.4": ""}
    assert found.statistic["LL.4"] == approx((6.62281981880057 / 5.40021462777151 - 1) * 20)


def test_exponential_on_timestamps():
    x = 1.7e9 + 600 * np.arange(15)
    result = analyze(pd.DataFrame({"x": x, "y": 2 + 5 * np.exp(-(x - x[0]) / 2000)}), "y ~ x", family="exponential")
    assert estimates(result).tolist() == approx([2, 5, -1 / 2000])


def test_free_form_with_abs_and_tangled_parameters():
    x = np.linspace(-3, 5, 17)
    data = pd.DataFrame({"x": x, "y": 2 * np.abs(x - 1.2)})
    assert estimates(
        analyze(data, "y ~ a * abs(x - m)", family="nonlinear", start={"a": 1, "m": 0.1})
    ).tolist() == approx([2, 1.2])
    tangled = on_file(
        DATA / "lines/data/cars.csv",
        {"formula": "dist ~ a * b * speed", "family": "nonlinear", "start": {"a": 1, "b": 1}},
    )
    assert "do not determine a and b" in failure(tangled)


def test_rout_on_the_standards():
    data = pd.read_csv(DATA / "lines/data/standards.csv")
    frame = Frame.of({name: Column("number", data[name].to_numpy(float)) for name in data})
    assert robust_fit(Stack([fit_of(frame, formula="Y ~ X")])).rsdr == approx([522.7], abs=0.05)
    assert analyze(data, "Y ~ X", outliers="rout").outliers.row.tolist() == [8]


@pytest.mark.parametrize(("method", "row"), [("rout", 7), ("chauvenet", 6)])
def test_an_outlier_of_high_leverage(method, row):
    data = pd.DataFrame({"x": [1, 2, 5, 10, 20, 50, 100], "y": [2.1, 3.9, 10.2, 19.8, 40.3, 99.6, 140]})
    assert analyze(data, "y ~ x", outliers=method).outliers.row.tolist() == [row]


@pytest.mark.parametrize("method", ["studentized", "chauvenet", "rout"])
def test_curves_are_screened_and_refitted(method):
    y = drc_curve("LL", DOSES, 1, 5, 100, 2) + np.tile([-1, 1], 9) - 40 * (np.arange(18) == 4)
    result = analyze(pd.DataFrame({"x": DOSES, "y": y}), "y ~ x", family="LL.4", outliers=method)
    assert result.outliers.row.tolist() == [5]
    assert estimates(result, "refit")["e"] == approx(2, rel=0.02)


def test_a_fit_that_runs_off_along_a_ridge_fails():
    """A saturation curve has no best fit to convex data."""
    x = np.arange(1.0, 9)
    data = pd.DataFrame({"x": x, "y": x + 0.05 * x**2})
    with pytest.raises(FitbookError, match="from this start"):
        analyze(data, "y ~ a * x / (b + x)", family="nonlinear", start={"a": 10, "b": 5}, bounds={"b": [0, None]})


@pytest.mark.parametrize("seed", range(3))
def test_no_plateau_is_surer_than_a_mean_of_all_rows(seed):
    """With the other parameters held, a plateau is at best the mean of all rows. Its profile is wider still."""
    random = np.random.default_rng(seed)
    x = np.tile(np.repeat(np.logspace(-2, 2, 10), 3), 60)
    y = 2 + 0.11 * (x < 0.5) + random.normal(0, 0.07, len(x))
    data = pd.DataFrame({"g": np.arange(len(x)) // 30, "x": x, "y": y})
    result = analyze(data, "y ~ x", family="LL.4", by="g", outliers="none")
    found = result.coefficients.query("term in ['c', 'd'] and flag == ''").merge(result.models[["group", "sigma"]])
    margins = np.minimum(found.conf_high - found.estimate, found.estimate - found.conf_low)
    assert len(found) > 50 and (margins >= stats.t.ppf(0.975, 26) * found.sigma / np.sqrt(30)).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_dose_interval_holds_every_curve_that_fits(seed):
    """On one limb the contour forks: into a step at one of the doses, and into a valley that leads beyond them."""
    random = np.random.default_rng(seed)
    logs = np.repeat(np.linspace(-5, 4, 10), 3)
    responses = special.expit(random.uniform(1, 2.5, (30, 1)) * (random.uniform(3.5, 5.5, (30, 1)) - logs))
    responses += random.normal(0, 0.05, responses.shape)
    data = pd.DataFrame({"g": np.repeat(np.arange(30), 30), "x": np.exp(np.tile(logs, 30)), "y": responses.ravel()})
    result = analyze(data, "y ~ x", family="LL.4", by="g", outliers="none", ed=[10])
    slopes, middles = np.meshgrid(np.geomspace(0.3, 30, 40), np.linspace(0, 9, 90))
    shares = special.expit(slopes[..., None] * (logs - middles[..., None]))
    shares -= shares.mean(axis=-1, keepdims=True)
    given = result.quantities.query("quantity == 'ED10' and flag == ''").merge(result.models[["group", "rss"]])
    assert len(given)
    for row in given.itertuples():
        y = responses[int(row.group)]
        rss = y.var() * 30 - (shares @ y) ** 2 / (shares**2).sum(axis=-1)
        fitting = (middles - np.log(9) / slopes)[rss <= row.rss * (1 + stats.t.ppf(0.975, 26) ** 2 / 26)]
        assert np.log(row.conf_low) - 0.02 < fitting.min() and fitting.max() < np.log(row.conf_high) + 0.02


def test_a_logistic_curve_through_pure_decay_ends_as_an_exponential():
    """It starts far out on its tail, where the midpoint does nothing that the asymptote cannot."""
    x = np.array([0, 0.1, 0.1, 0.3, 0.3, 3, 10, 100])
    result = analyze(pd.DataFrame({"x": x, "y": 50 * np.exp(-9 * x)}), "y ~ x", family="logistic", outliers="none")
    assert model_row(result).rss < 1e-8
