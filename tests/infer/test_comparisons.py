"""Levels, degrees and rival models."""

import numpy as np
import pandas as pd
from pytest import approx

from fitbook import analyze
from helpers import line_data, rows


def test_letter_groups_follow_the_tests():
    table = pd.DataFrame({"g": np.repeat(list("pqr"), 4), "y": np.repeat([0, 1.5, 3], 4) + np.tile([-1, 1], 6)})
    result = analyze(table, "y ~ g")
    assert (result.contrasts.p_value < 0.05).tolist() == [False, True, False]
    assert result.means.letters.tolist() == ["b", "ab", "a"]


def test_a_scan_recommends_and_refuses_by_name():
    x = np.arange(-3.0, 4)
    result = analyze(
        pd.DataFrame({"x": x, "y": x**2 + [0.1, -0.2, 0.15, 0.1, -0.1, -0.2, 0.1]}),
        "y ~ x",
        family="polynomial",
        max_degree=6,
    )
    assert result.scans.query("recommended").degree.tolist() == [2]
    assert result.status.status.tolist() == ["ok"] * 5 + ["failed"] and result.status.message[5].startswith("Degree 6")
    leave_one_out = [
        (np.polyval(np.polyfit(np.delete(x, i), np.delete(y, i), 2), x[i]) - y[i]) ** 2
        for y in [x**2 + [0.1, -0.2, 0.15, 0.1, -0.1, -0.2, 0.1]]
        for i in range(7)
    ]
    assert result.scans.press[1] == approx(sum(leave_one_out))


def test_models_are_compared_on_their_common_rows():
    table = line_data().assign(z=[np.nan] * 5 + list(np.sin(np.arange(15))))
    found = rows(analyze(table, models={"small": "y ~ x", "large": "y ~ x + z"}), "comparisons", "model")
    t = rows(analyze(table, "y ~ x + z"), "coefficients", "term").statistic["z"]
    assert found.n.tolist() == [15, 15] and (found.nested["large"], found.statistic["large"]) == (
        "small",
        approx(t**2),
    )
    assert found.weight.sum() == approx(1)
