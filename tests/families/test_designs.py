"""Series, ranks, two methods, splines and links, through the whole analysis."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx

from awkward_designs import awkward_design
from fitbook import analyze
from fitbook.errors import ConfigError, FitError
from helpers import rows, summary, visible_text
from r_numbers import R, table

METHODS = table("families", "methods")
SPRAYS = table("designs", "sprays")


def test_phi_has_nlme_s_interval():
    result = analyze(table("designs", "huron"), "level ~ year", errors="AR1")
    phi = rows(result, "quantities", "quantity").loc["phi"]
    assert [phi.conf_low, phi.estimate, phi.conf_high] == approx(R["ar1"]["phi"], rel=1e-3)
    assert "no clear trend" in summary(result) and "a correlation of 0.825" in summary(result)


def test_one_wrong_reading_in_a_series_is_flagged_alone():
    noise = np.random.default_rng(1).normal(size=80)
    for index in range(1, 80):
        noise[index] += 0.8 * noise[index - 1]
    noise[40] += 7
    assert analyze(pd.DataFrame({"y": noise}), "y ~ 1", errors="AR1").outliers.row.tolist() == [41]


def test_a_series_that_never_returns_is_a_concern():
    result = analyze(pd.DataFrame({"y": np.arange(40.0) ** 2}), "y ~ 1", errors="AR1")
    assert rows(result, "quantities").flag.tolist() == ["poorly_determined"]
    assert "phi cannot be told from 1" in summary(result)


def test_ranks_speak_of_medians_and_ignore_a_transformation():
    plain, turned = (analyze(SPRAYS, f"{y} ~ spray", contrasts="dunn") for y in ("count", "1 / (count + 1)"))
    medians = SPRAYS.groupby("spray")["count"].median()
    assert rows(turned, "contrasts").statistic.tolist() == approx(rows(plain, "contrasts").statistic.tolist())
    assert rows(turned, "quantities").estimate.tolist() == approx(medians.tolist())
    assert rows(plain, "means").letters.tolist() == list("aabbba")
    assert "Kruskal-Wallis χ²(5) = 54.69" in summary(plain) and "from 1.5 for C to 16.5 for B" in summary(plain)


@pytest.mark.parametrize("family", ["deming", "passing_bablok"])
def test_two_methods_are_set_against_identity(family):
    result = analyze(METHODS, "new ~ old", family=family)
    text = summary(result)
    assert "On average new − old is 0.79" in text and "there is a constant bias" in text
    assert ("there is a proportional bias" in text) == (family == "deming")  # mcr's lower limits: 1.010 and 0.997
    assert result.headlines.set_index("result").estimate["Bias"] == approx((METHODS.new - METHODS.old).mean())
    assert "Bland-Altman plot" in result.html() and "line of identity" in result.html()


def test_logged_methods_agree_in_ratios():
    truth = np.geomspace(1, 1000, 30)
    data = pd.DataFrame({"old": truth, "new": 2 * truth * np.resize([1.1, 1 / 1.1], 30)})
    assert "new reads 2.000 (95% CI" in summary(analyze(data, "log10(new) ~ log10(old)", family="deming"))


def test_each_level_of_a_factor_gets_its_lethal_doses():
    result = analyze(
        table("families", "budworm"), "cbind(dead, alive) ~ sex * log(dose)", family="binomial", link="probit"
    )
    found = rows(result, "quantities", "quantity").loc[["LD50:F", "LD50:M"]]
    assert found[["estimate", "std_error"]].to_numpy() == approx(np.array(R["ld50"]), rel=1e-4)
    assert re.search(r"The LD50 of F is 9\.\d.*The LD50 of M is 4\.7", summary(result))


def test_a_level_that_the_dose_leaves_alone_has_no_lethal_dose():
    data = pd.DataFrame({"g": list("aaaabbbb"), "x": [1, 2, 4, 8] * 2, "k": [2, 7, 13, 18, 9, 11, 10, 10]})
    found = rows(analyze(data, "cbind(k, 20 - k) ~ g * log(x)", family="binomial", ed=[50]), "quantities", "quantity")
    assert found.flag.to_dict() == {"LD50:a": "", "LD50:b": "no_effect"}


def test_a_spline_keeps_its_knots_and_goes_on_straight():
    result = analyze(
        table("families", "mcycle"), "accel ~ ns(times, df = 5)", predict=[{"times": t} for t in (60, 70, 80)]
    )
    assert np.diff(rows(result, "predictions").estimate, 2) == approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("formula", "keys", "problem"),
    [
        ("new ~ old", {"family": "4PL"}, r"For that, write family: LL\.4\."),
        ("new ~ old", {"family": "Mixed effects"}, r"such as \+ \(1 \| subject\)"),
        ("new ~ old", {"family": "Passing-Bablok"}, 'Did you mean "passing_bablok"'),
        ("log(new) ~ old", {"family": "deming"}, "on one scale"),
        ("new ~ old", {"family": "deming", "weights": "old"}, "takes no weights"),
        ("new ~ old", {"variance_ratio": 2}, "only to deming"),
        ("new ~ old", {"link": "probit"}, "only to binomial"),
        ("new ~ old", {"family": "LL.4", "errors": "AR1"}, "only to linear"),
        ("new ~ old + I(old^2)", {"contrasts": "dunn"}, "one factor"),
        ("new ~ ns(old, 0)", {}, "the df must be a whole number"),
    ],
)
def test_configs_that_cannot_run_say_what_to_write(formula, keys, problem):
    with pytest.raises(ConfigError, match=problem):
        analyze(METHODS, formula, **keys)


@given(st.integers(0, 10**6))
@example(333)
@example(2134)
@settings(max_examples=70, derandomize=True)
def test_awkward_data_give_a_report_or_our_own_error(seed):
    data, options = awkward_design(seed)
    try:
        result = analyze(data, **options)
    except FitError as error:
        assert "internal error" not in str(error)
        return
    assert not re.search(r"internal error|\b(nan|inf|None)\b", visible_text(result.html()))
