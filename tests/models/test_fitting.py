"""What the families share in fitting."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from fitbook import analyze
from helpers import estimates, line_data, rows


def test_weights_of_the_fit_are_its_own_fixed_point():
    table = line_data()
    result = analyze(table, "y ~ x", weights="1 / fitted^2")
    slope, intercept = np.polyfit(table.x, table.y, 1, w=1 / rows(result, "observations").fitted.to_numpy())
    assert estimates(result).tolist() == approx([intercept, slope], rel=1e-6)


@pytest.mark.parametrize(
    ("family", "formula", "y"),
    [
        ("binomial", "y ~ x", [0, 0, 0, 1, 1, 1]),
        ("binomial", "y ~ g", [0, 0, 0, 1, 0, 1]),
        ("poisson", "y ~ g", [0, 0, 0, 4, 2, 5]),
    ],
)
def test_separation(family, formula, y):
    result = analyze(pd.DataFrame({"x": range(6), "g": list("aaabbb"), "y": y}), formula, family=family)
    slope = rows(result, "coefficients").iloc[1]
    assert (slope.flag, slope.conf_high) == ("unbounded", np.inf) and np.isfinite(slope.conf_low)
    assert (slope.conf_low > 0) == (result.models.p_value[0] < 0.05)


def test_categories_of_a_data_frame_keep_their_order():
    table = line_data().assign(g=pd.Categorical(["low", "high"] * 10, ["low", "high"]))
    assert list(estimates(analyze(table, "y ~ g")).index) == ["(Intercept)", "ghigh"]
