"""A group gets the same results, to the last digit, alone and among others."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fitbook import analyze

DOSES = np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], 3)
TABLES = ("status", "models", "coefficients", "quantities", "checks", "concerns", "outliers", "observations")
MODELS = [
    {"family": "LL.4"},
    {"family": "LL.5", "ed_absolute": [50], "outliers": "rout"},
    {"family": "W1.4", "bounds": {"c": [0, None]}, "outliers": "studentized"},
    {"family": "LL.4", "weights": "1 / (fitted^2 + 100)", "outliers": "chauvenet"},
    {"family": "BC.5"},
    {"family": "LL.4", "compare_by": "lot", "outliers": "studentized"},
    {"family": "nonlinear", "formula": "y ~ a + b * exp(-x / 3)", "start": {"a": 10, "b": 50}, "compare_by": "lot"},
    {"family": "michaelis_menten", "errors": "HC3"},
    {"family": "nonlinear", "formula": "y ~ a + b * exp(-k * scale(x))", "start": {"a": 10, "b": 50, "k": 1}},
    {"family": "linear", "formula": "y ~ log(x + 0.01)", "outliers": "rout"},
    {"family": "linear", "formula": "y ~ x + sqrt(x)"},
    {"family": "robust", "formula": "y ~ log(x + 0.01)"},
    {"family": "negative_binomial", "formula": "count ~ log(x + 0.01)", "outliers": "studentized"},
    {"family": "linear", "formula": "y ~ log(x + 0.01) + (1 | plate)"},
    {"family": "linear", "formula": "reading ~ log(x + 0.01)", "censored": True},
]


def screen(random):
    """Whole, partial and flat curves, with gaps and spikes, and one with too few doses."""
    frames = [pd.DataFrame({"g": "few", "x": [1.0, 1, 2], "y": [3.0, 4, 5]})]
    for index, middle in enumerate([1, 0.5, 2, 3, 300, 1e-4, 1e9]):
        y = 10 + 90 / (1 + (DOSES / middle) ** random.uniform(0.7, 4)) + random.normal(0, 4, len(DOSES))
        y += 40 * (random.random(len(y)) < 0.03)
        frames.append(pd.DataFrame({"g": f"g{index}", "x": DOSES, "y": y})[random.random(len(y)) > 0.02])
    data = pd.concat(frames, ignore_index=True)
    reading = data.y.round(2).astype(str).where(data.y > 12, "<12")
    lot = data.g + (data.index % np.where(data.g == "g1", 3, 2)).astype(str)
    return data.assign(count=data.y.round().clip(0), plate=data.index % 4, reading=reading, lot=lot)


@pytest.mark.parametrize("model", MODELS, ids=str)
@settings(max_examples=2)
@given(seed=st.integers(0, 10**6))
def test_a_group_does_not_depend_on_the_others(model, seed):
    data = screen(np.random.default_rng(seed))
    options = {"formula": "y ~ x", "by": "g"} | model
    together = analyze(data, **options)
    for group in together.models.group.unique():
        alone = analyze(data, filter=f'g == "{group}"', **options)
        for table in TABLES:
            expected, found = (
                each[table][each[table].group == group].drop(columns="p_adjusted", errors="ignore").to_csv(index=False)
                for each in (alone, together)
            )
            assert found == expected
