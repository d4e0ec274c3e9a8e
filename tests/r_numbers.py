"""R's answers for the arithmetic, and the data that they are for."""

import json

import pandas as pd

from helpers import DATA

R = json.loads((DATA / "r_answers/numerics.json").read_text("utf-8"))
SOME = [0, 1, 16, 29, 54]  # the rows whose own values were kept


def table(case, name):
    return pd.read_csv(DATA / f"{case}/data/{name}.csv")
