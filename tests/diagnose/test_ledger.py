import numpy as np
import pytest

from fitbook import analyze
from helpers import line_data


@pytest.mark.parametrize(("action", "removed"), [("report", 0), ("exclude", 1)])
def test_each_row_is_counted_under_the_reason_that_was_planted(action, removed):
    table = line_data(size=40).assign(w=1.0, keep=1)
    table.loc[0:4, "keep"] = 0
    table.loc[[4, 5, 6, 7, 8], "y"] = np.nan  # one of them is filtered out first
    table.loc[9:11, "x"] = np.nan
    table.loc[12:13, "w"] = 0
    table.loc[25, "y"] += 50
    result = analyze(
        table,
        "y ~ x",
        weights="w",
        unknowns=True,
        filter="keep == 1",
        exclude=[{"row": 20, "reason": "spilt"}],
        outliers={"action": action},
    )
    used = sorted(set(range(15, 41)) - {20} - ({26} if removed else set()))
    expected = {"read": 40, "filtered": 5, "excluded": 1, "missing": 4, "unknowns": 3, "zero_weight": 2}
    expected |= {"flagged": 1, "removed": removed, "used": len(used)}
    assert result.ledger.iloc[0][list(expected)].to_dict() == expected
    headline = result.models.query("primary").fit.item()
    assert result.observations[result.observations.fit == headline].row.tolist() == used
