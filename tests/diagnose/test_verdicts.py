"""Concerns and acceptance rules."""

import re

import numpy as np
import pandas as pd
import pytest

from fitbook import analyze
from helpers import line_data, rows, summary, visible_text


def test_a_failed_variance_check_names_the_remedy():
    x = np.linspace(1, 100, 80)
    table = pd.DataFrame({"x": x, "y": (10 + x) * (1 + 0.2 * np.random.default_rng(0).normal(size=80))})
    assert "weights: 1 / fitted^2" in visible_text(analyze(table, "y ~ x").html())
    assert rows(analyze(table, "y ~ x", weights="1 / fitted^2"), "checks", "check").result["breusch_pagan"] == "pass"


def test_a_broken_rule_rejects_the_model(project):
    project.batch(2, defaults={"require": ["r_squared >= 0.98"]})
    project.write("data/weak.csv", weak := line_data(slope=0.2))
    project.run(status=1)
    status, shown = project.table("status"), f"r_squared is {weak.x.corr(weak.y) ** 2:.6g}"
    assert status.status.tolist() == ["ok", "ok", "rejected"] and shown in status.message[2]
    index = visible_text(project.page("index.html"))
    assert index.index(shown) < index.index("d0")
    assert set(project.table("coefficients").dataset) == {"d0", "d1", "weak"}


def test_slopes_on_a_molar_scale_are_not_given_as_infinite_ratios():
    x = np.tile(np.arange(10) * 1e-9, 2)
    table = pd.DataFrame(
        {"x": x, "g": np.repeat(["a", "b"], 10), "y": np.round(20 * np.exp(np.repeat([2e8, 1e8], 10) * x))}
    )
    text = summary(analyze(table, "y ~ x * g", family="poisson"))
    slope = float(re.search(r"for g a, the slope of log is (\S+) × 10⁸", text)[1])
    assert slope == pytest.approx(2, abs=0.02)
    assert "∞" not in text


def test_a_refits_adjusted_means_are_said_to_be_at_its_own_mean():
    table = line_data(size=20).assign(x=np.arange(20.0), g=["a", "b"] * 10)
    table["y"] = table.x + np.sin(7 * table.x) / 10 + 100 * (table.x == 19)
    text = visible_text(analyze(table, "y ~ x + g", outliers={"action": "exclude"}).html())
    assert "At x = 9, the mean of the data." in text
