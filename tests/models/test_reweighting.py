"""Weights that use the fitted values."""

import numpy as np
import pandas as pd
import pytest

from fitbook import analyze
from fitbook.errors import FitError
from fitbook.models import reweighting
from helpers import model_row

DOSES = np.repeat(np.geomspace(0.05, 100, 8), 2)
KEYS = {"weights": "1 / fitted^2", "outliers": "none"}


def test_a_curve_on_a_ridge_is_a_result():
    """Its asymmetry runs off, so no two fits end at quite the same place."""
    y = [0.2422, 0.2507, 0.6208, 0.3613, 1.2605, 1.0424, 5.793, 2.2875]
    y += [2.3994, 2.4513, 2.3815, 2.1204, 2.6696, 3.4685, 2.8241, 4.0434]
    table = pd.DataFrame({"x": DOSES, "y": y})
    result = analyze(table, "y ~ x", family="LL.5", **KEYS)
    fitted = result.observations.fitted
    again = analyze(table.assign(w=fitted**-2), "y ~ x", family="LL.5", weights="w", outliers="none")
    np.testing.assert_allclose(again.observations.fitted, fitted, rtol=0.02 * model_row(result).sigma)


def test_weights_that_cycle_are_refused_long_before_the_last_round(monkeypatch):
    rounds = []
    weighted_by = reweighting._weighted_by
    monkeypatch.setattr(reweighting, "_weighted_by", lambda *args: rounds.append(1) or weighted_by(*args))
    table = pd.DataFrame({"x": DOSES, "y": 0.05 + 3 / (1 + (60 / DOSES) ** 2) * np.tile([0.95, 1.05], 8)})
    with pytest.raises(FitError, match="did not settle"):
        analyze(table, "y ~ x", family="michaelis_menten", **KEYS)
    assert len(rounds) < 100
