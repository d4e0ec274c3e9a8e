"""ifelse, pmin and pmax in formulas, where nothing may look at other rows."""

import pandas as pd
import pytest

import fitbook
from fitbook.errors import ConfigError


@pytest.mark.parametrize("keys", [{"formula": "y ~ I(x - mean(x))"}, {"formula": "y ~ x", "filter": "y[x > 1] > 0"}])
def test_aggregates_are_for_columns_alone(keys):
    with pytest.raises(ConfigError, match="under columns"):
        fitbook.analyze(pd.DataFrame({"x": [1], "y": [1]}), **keys)


def test_pmax_and_ifelse_in_formulas():
    frame = pd.DataFrame({"x": range(10), "y": [1 + 2 * max(x - 4, 0) + (-1) ** x * 1e-6 for x in range(10)]})
    linear = fitbook.analyze(frame, "y ~ pmax(x - 4, 0)", outliers="none")
    assert linear.coefficients.estimate.tolist() == pytest.approx([1, 2], abs=1e-5)
    start = {"a": 0, "b": 1, "k": 3.5}
    for formula in ("y ~ a + b * (pmax(x, k) - k)", "y ~ ifelse(x < k, a, a + b * (x - k))"):
        hinge = fitbook.analyze(frame, formula, family="nonlinear", start=start, outliers="none")
        assert hinge.coefficients.estimate.tolist() == pytest.approx([1, 2, 4], abs=1e-4)
