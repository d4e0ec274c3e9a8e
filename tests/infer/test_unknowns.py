import pandas as pd
import pytest
from pytest import approx

from fitbook import analyze

STANDARDS = pd.DataFrame(
    {"x": range(1, 9), "y": [2.3, 3.8, 6.4, 7.5, 10.9, 11.2, 15.1, 15.4], "w": [8, 6, 5, 4, 2, 1.5, 1, 0.5]}
)
# With W <- function(x0) 1 / x0^2, or exp(approx(x, log(w), x0)$y), and f <- lm(y ~ x, weights = W(x)):
# uniroot(function(x0) predict(f, data.frame(x = x0), interval = "prediction", weights = m * W(x0))[, k] - 9, c(1, 8))
BY_FORMULA = [[4.48147211245, 3.70069822614, 5.70434135973], [4.48147211245, 3.94502758259, 5.20722946198]]
BY_COLUMN = [[4.47445817378, 3.79174555263, 5.54595280934], [4.47445817378, 4.00664151517, 5.13319834340]]


@pytest.mark.parametrize(
    ("weights", "expected"), [("1 / x^2", BY_FORMULA), ("100 / x^2", BY_FORMULA), ("w", BY_COLUMN)]
)
def test_an_unknowns_interval_uses_the_weight_at_its_limits(weights, expected):
    found = analyze(STANDARDS, "y ~ x", weights=weights, unknowns=[9, [8, 9, 10]], outliers="none").unknowns
    assert found[["estimate", "conf_low", "conf_high"]].to_numpy().tolist() == [
        approx(row, rel=1e-9) for row in expected
    ]
