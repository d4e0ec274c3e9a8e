from math import inf, nan

import pytest

from fitbook.results.estimates import Estimate
from fitbook.wording import numbers


@pytest.mark.parametrize(
    ("estimate", "error", "low", "high", "printed"),
    [
        (1.234, 0.12, 0.987, 1.481, "1.23 (0.99 to 1.48)"),
        (12.3456789, nan, 12.345, 12.347, "12.34568 (12.34500 to 12.34700)"),
        (0.0123456789, nan, 0.01234567, 5.4321, "0.012346 (0.012346 to 5.432)"),
        (0.5, 0.01, 0.48, 2345.678, "0.500 (0.480 to 2346)"),
        (3.14159, 1.0, 1.5, inf, "3.1 (1.5 to ∞)"),
    ],
)
def test_an_interval_has_the_digits_that_mean_something(estimate, error, low, high, printed):
    row = Estimate(estimate=estimate, std_error=error, conf_low=low, conf_high=high)
    assert f"{numbers.estimate(row)} ({numbers.interval(row)})" == printed
