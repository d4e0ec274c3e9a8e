"""Rows that are left out."""

import numpy as np

from fitbook import analyze
from helpers import line_data, visible_text


def test_the_ledger_accounts_for_every_row():
    table = line_data()
    table.loc[[2, 3], "y"], table.loc[9, "y"] = np.nan, 90
    result = analyze(
        table,
        "y ~ x",
        filter="x < 18",
        exclude=[{"row": 8, "reason": "bubble in well"}],
        outliers={"action": "exclude"},
    )
    assert result.ledger.iloc[0][["read", "filtered", "missing", "excluded", "flagged", "used"]].tolist() == [
        20,
        3,
        2,
        1,
        1,
        13,
    ]
    assert dict(zip(result.dropped.row, result.dropped.reason)) == {
        3: "missing",
        4: "missing",
        8: "excluded",
        10: "removed",
    }
    assert "We excluded row 8 (bubble in well)" in visible_text(result.html())


def test_rows_of_no_group_are_accounted_for():
    result = analyze(line_data().assign(g=["a"] * 8 + ["b"] * 9 + [None] * 2 + ["c"]), "y ~ x", by="g", filter="x < 20")
    assert result.ledger.read.sum() == 20 and result.dropped.row.tolist() == [18, 19]
