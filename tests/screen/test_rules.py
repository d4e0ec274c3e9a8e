"""The outlier rules."""

import pandas as pd

from fitbook import analyze
from helpers import DATA


def test_overdispersion_is_not_taken_for_outliers():
    table = pd.read_csv(DATA / "lab/data/warpbreaks.csv")
    assert analyze(table, "breaks ~ wool + tension", family="poisson").outliers.empty
    table.loc[20, "breaks"] = 150
    assert analyze(table, "breaks ~ wool + tension", family="poisson").outliers.row.tolist() == [21]
