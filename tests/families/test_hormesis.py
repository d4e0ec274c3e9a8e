import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize

from fitbook import analyze
from fitbook.errors import ConfigError
from helpers import DATA, estimates, rows, visible_text

DOSES = np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], 2)


def brain_cousens(x, b, c, d, e, f):
    return c + (d - c + f * x) / (1 + (x / e) ** b)


@given(st.floats(1.4, 4), st.floats(0.5, 3), st.floats(10, 120), st.sampled_from([1e-9, 1, 1e4]))
def test_doses_are_where_the_curve_says(b, e, f, unit):
    def curve(x):
        return brain_cousens(x, b, 10, 100, e, f)

    result = analyze(pd.DataFrame({"x": DOSES * unit, "y": curve(DOSES)}), "y ~ x", family="BC.5", formats=[])
    doses = rows(result, "quantities", "quantity").estimate / unit
    assert estimates(result).tolist() == approx([b, 10, 100, e * unit, f / unit], rel=1e-5)
    assert curve(doses[["ED10", "ED50", "ED90"]]).tolist() == approx([91, 55, 19], rel=1e-5)
    peak = optimize.minimize_scalar(lambda x: -curve(x), bounds=(0, 10), options={"xatol": 1e-9}).x
    assert doses["peak_dose"] == approx(peak, rel=1e-3) and doses["ED10"] > peak


def test_a_curve_with_no_hump_claims_no_peak():
    y = brain_cousens(DOSES, 1.5, 10, 100, 1, 0) + np.random.default_rng(0).normal(0, 2, len(DOSES))
    result = analyze(pd.DataFrame({"x": DOSES, "y": y}), "y ~ x", family="BC.5")
    assert rows(result, "quantities", "quantity").flag["peak_dose"]
    assert "y falls with x" in visible_text(result.html())


def test_the_summary_tells_of_the_hump():
    result = analyze(pd.read_csv(DATA / "first_families/data/hump.csv"), "growth ~ dose", family="BC.5")
    assert "growth rises with dose up to 0.19" in visible_text(result.html())


def test_unknowns_are_refused():
    with pytest.raises(ConfigError, match=r"unknowns does not apply to family BC\.4"):
        analyze(pd.DataFrame({"x": DOSES, "y": DOSES}), "y ~ x", family="BC.4", unknowns=[1])
