import numpy as np
import pandas as pd
import pytest
from pytest import approx

from fitbook import analyze

COUNT = np.arange(1, 1001)


def correlation(x, y, method, **options):
    table = pd.DataFrame({"x": x, "y": y})
    return analyze(table, correlations={"columns": ["x", "y"], "methods": [method]}, **options).correlations.iloc[0]


@pytest.mark.parametrize(
    ("x", "y", "z"),
    [  # cor.test(x, y, method = "kendall", exact = FALSE)$statistic
        (COUNT, COUNT // 7 + COUNT % 5, 46.3137018208),
        (COUNT, -(COUNT // 7 + COUNT % 5), -46.3137018208),
        ([1, 1, 1, 2, 3, 3, 4, 5, 5, 5], [2, 1, 2, 2, 4, 3, 3, 3, 6, 5], 2.76141778231),
        (COUNT[:8], [2, 1, 4, 3, 7, 5, 8, 6], 2.22692246687),
    ],
)
def test_kendalls_z_allows_for_ties_and_outlasts_its_p_value(x, y, z):
    assert correlation(x, y, "kendall").statistic == approx(z, rel=1e-10)


@pytest.mark.parametrize("method", ["spearman", "kendall"])
@pytest.mark.parametrize(("n", "level", "z"), [(400, 0.95, 1.959964), (400, 0.8, 1.281552), (9000, 0.95, 1.959964)])
def test_bootstrap_intervals_of_independent_columns_have_the_width_of_theory(method, n, level, z):
    """9,000 rows are more than are resampled, so that interval is scaled from a subsample's."""
    found = correlation(*np.random.default_rng(1).normal(size=(2, n)), method, level=level)
    variance = {"spearman": 1 / (n - 1), "kendall": 2 * (2 * n + 5) / (9 * n * (n - 1))}[method]
    margins = [found.estimate - found.conf_low, found.conf_high - found.estimate]
    assert margins == approx([z * variance**0.5] * 2, rel=0.12)
