"""QC samples, tolerances, derive and require."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from fitbook import analyze
from fitbook.errors import ConfigError
from helpers import DATA, estimates, line_data, model_row, rows, summary

RYEGRASS = pd.read_csv(DATA / "curves/data/ryegrass.csv")
STANDARDS = pd.DataFrame({"x": np.repeat([1.0, 2, 4, 8], 2), "y": np.repeat([1.0, 2, 4, 8], 2) + [-0.01, 0.01] * 4})


def plate(*samples):
    return pd.concat([STANDARDS, pd.DataFrame(samples, columns=["sample", "nominal", "y"])], ignore_index=True)


def test_qc_samples_decide_the_run():
    table = plate(("low", 2, 2.1), ("mid", 3, 5.7), ("high", 6, 7.3), ("s", None, 3), ("s", None, 4))
    keys = {"unknowns": {"nominal": "nominal"}, "require": ["qc_passed >= 2 / 3", "standards_passed >= 0.75"]}
    result = analyze(table, "y ~ x", **keys)
    assert result.unknowns.recovery[:3].tolist() == approx([105, 190, 100 * 7.3 / 6])
    assert result.unknowns.cv[3] == approx(100 * 0.5**0.5 / 3.5)
    assert (model_row(result).qc_passed, set(result.unknowns.flag)) == (approx(1 / 3), {"rejected"})
    assert summary(result).startswith("The run is rejected")
    lenient = analyze(table, "y ~ x", tolerance={"recovery": 25, "cv": 21}, **keys)
    assert lenient.status.status[0] == "ok" and not lenient.unknowns.flag.any()


def test_the_samples_of_a_plate_that_failed_are_listed():
    table = pd.concat([plate(("s", None, 3)).assign(p="a"), plate(("t", None, 3))[7:].assign(p="b")])
    found = analyze(table, "y ~ x", unknowns=True, by="p").unknowns
    assert found[["sample", "flag"]].to_numpy().tolist() == [["s", ""], ["t", "failed"]]


def test_a_monotone_function_maps_the_interval():
    found = rows(
        analyze(RYEGRASS, "rootl ~ conc", family="LL.4", derive={"pED": "3 - log10(ED50)"}), "quantities", "quantity"
    )
    dose, derived = found.loc["ED50"], found.loc["pED"]
    assert [derived.conf_low, derived.conf_high] == approx(3 - np.log10([dose.conf_high, dose.conf_low]))
    assert derived.std_error == approx(dose.std_error / dose.estimate / np.log(10))


def test_the_delta_method():
    table = line_data()
    found = rows(analyze(table, "y ~ x", derive={"zero_at": "-intercept / x"}), "quantities").iloc[0]
    (slope, intercept), covariance = np.polyfit(table.x, table.y, 1, cov=True)
    gradient = np.array([intercept / slope**2, -1 / slope])
    assert [found.estimate, found.std_error] == approx([-intercept / slope, np.sqrt(gradient @ covariance @ gradient)])


def test_the_reciprocal_of_what_may_be_zero_is_flagged():
    result = analyze(line_data(slope=0), "y ~ x", derive={"doubling": "log(2) / x"})
    assert rows(result, "quantities").flag.tolist() == ["poorly_determined"]


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("ED50 > 3 & hill_slope < 0", "ok"),
        ("conf_high(ED50) / conf_low(ED50) < 1.5", "ok"),
        ("conf_low(ED50) > 3", "rejected"),
        ("d - c > 8", "rejected"),
        ("ED25 > 0", "rejected"),
    ],
)
def test_rules_on_estimates(rule, status):
    assert analyze(RYEGRASS, "rootl ~ conc", family="LL.4", require=rule).status.status[0] == status


def test_a_flagged_value_meets_no_rule():
    result = analyze(RYEGRASS.query("conc < 3"), "rootl ~ conc", family="LL.3", require="ED50 > 0")
    assert "ED50 is flagged" in result.status.message[0] and estimates(result)["e"] > 0


def test_a_misspelt_name_is_a_config_error():
    with pytest.raises(ConfigError, match='Did you mean "r_squared"'):
        analyze(line_data(), "y ~ x", require="rsquared > 0.9")
