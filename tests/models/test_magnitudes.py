"""A change of units changes no test, and numbers that a float cannot square are refused by name."""

import numpy as np
import pandas as pd
import pytest

from fitbook import analyze
from fitbook.errors import FitbookError
from helpers import line_data

DATA = line_data(size=30).assign(batch=list("abcde") * 6)
DATA["y"] += DATA.batch.map({"a": -2, "b": 1, "c": 0, "d": 3, "e": -1})


@pytest.mark.parametrize(
    ("formula", "keys", "x_unit", "y_unit"),
    [
        ("y ~ x + I(x^2)", {}, 1e60, 1e-60),
        ("y ~ x + I(x^2)", {}, 1e-60, 1e60),
        ("y ~ x + (1 | batch)", {}, 1e60, 1e-60),
        ("y ~ x + (1 | batch)", {}, 1e-60, 1e60),
        ("y ~ x", {"errors": "AR1"}, 1, 1e60),
    ],
)
def test_p_values_and_intervals_follow_the_units(formula, keys, x_unit, y_unit):
    plain = analyze(DATA, formula, **keys).coefficients
    scaled = analyze(DATA.assign(x=DATA.x * x_unit, y=DATA.y * y_unit), formula, **keys).coefficients
    np.testing.assert_allclose(scaled.p_value, plain.p_value, rtol=1e-3)
    np.testing.assert_allclose(scaled.conf_high / scaled.estimate, plain.conf_high / plain.estimate, rtol=1e-4)


@pytest.mark.parametrize("column", ["x", "y"])
@pytest.mark.parametrize("family", ["linear", "LL.4", "michaelis_menten", "deming"])
def test_the_largest_float_is_named_and_can_be_declared_missing(column, family):
    data = DATA.copy()
    data.loc[6, column] = np.finfo(float).max
    with pytest.raises(FitbookError, match=rf'data row 7, column "{column}": {column} lies beyond .* under missing'):
        analyze(data, "y ~ x", family=family)
    assert analyze(data, "y ~ x", family=family, missing=[np.finfo(float).max]).ledger.missing[0] == 1


@pytest.mark.parametrize(
    ("formula", "unit"), [("y ~ x", 1e-160), ("y ~ poly(x, 4)", 1e60), ("y ~ poly(x, 4)", 1e-60), ("y ~ I(x^5)", 1e60)]
)
def test_other_numbers_out_of_range_are_refused(formula, unit):
    with pytest.raises(FitbookError, match="Rescale"):
        analyze(DATA.assign(x=DATA.x * unit), formula)


def test_the_limit_is_on_what_is_fitted():
    data = pd.DataFrame({"x": 10.0 ** np.arange(100, 300, 20), "y": np.arange(10) + np.tile([0.1, -0.1], 5)})
    slope = analyze(data, "y ~ log10(x)").coefficients.estimate[1]
    assert slope == pytest.approx(np.polyfit(np.log10(data.x), data.y, 1)[0])
