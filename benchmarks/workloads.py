"""Seeded data for the benchmarks, each with the dataset entry that analyses it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

LL4 = {"m": {"family": "LL.4", "formula": "y ~ dose"}}


class Workload(NamedTuple):
    data: pd.DataFrame
    dataset: dict  # without its path

    def write(self, folder: Path, formats: list[str]) -> dict:
        """Writes data.csv, and returns the config."""
        folder.mkdir(parents=True, exist_ok=True)
        self.data.to_csv(folder / "data.csv", index=False, float_format="%.7g")
        return {"formats": formats, "datasets": [{"path": "data.csv", **self.dataset}]}


def screen(random: np.random.Generator, curves: int, unclear: float = 0) -> Workload:
    """Ten doses in triplicate, with 3% of the rows missing. The share `unclear` of the curves is flat or partial."""
    doses = np.repeat(np.logspace(-2.5, 2, 10), 3)
    kind = random.choice(["full", "flat", "partial"], (curves, 1), p=[1 - unclear, unclear / 2, unclear / 2])
    log_e = np.where(kind == "partial", random.uniform(1.9, 3, (curves, 1)), random.uniform(-1.2, 0.7, (curves, 1)))
    slope = random.choice([-1, 1], (curves, 1)) * random.uniform(0.7, 2.5, (curves, 1))
    share = np.where(kind == "flat", 1, special.expit(-slope * np.log(doses / 10**log_e)))
    noise = random.normal(0, random.uniform(0.02, 0.08, (curves, 1)), share.shape)
    y = 10 ** random.uniform(-1, 4, (curves, 1)) * (0.1 + 0.9 * share + noise)
    names = np.repeat([f"c{curve:05}" for curve in range(curves)], len(doses))
    data = pd.DataFrame({"curve": names, "dose": np.tile(doses, curves), "y": y.ravel()})
    return Workload(data[random.random(len(data)) > 0.03], {"by": "curve", "models": LL4})


def split_plots(random: np.random.Generator, trials: int) -> Workload:
    """Six blocks of three plots of four subplots, with 3% of the rows missing."""
    shape = (trials, 6, 3, 4)
    trial, block, a, b = np.indices(shape)
    y = 100 + 5 * a + 8 * b + random.normal(0, 12, shape)
    y += random.normal(0, 15, (trials, 6, 1, 1)) + random.normal(0, 10, (trials, 6, 3, 1))
    factors = {"trial": trial, "block": block, "a": a, "b": b}
    columns = {name: np.char.add(name, codes.ravel().astype(str)) for name, codes in factors.items()}
    data = pd.DataFrame(columns | {"y": y.ravel()})
    models = {"m": "y ~ a + b + (1 | block/a)"}
    return Workload(data[random.random(len(data)) > 0.03], {"by": "trial", "models": models})


def random_slopes(random: np.random.Generator, subjects: int, days: int = 20) -> Workload:
    day = np.arange(days)
    y = random.normal(250, 25, (subjects, 1)) + random.normal(10, 6, (subjects, 1)) * day
    y += random.normal(0, 25, y.shape)
    names = np.repeat([f"s{subject}" for subject in range(subjects)], days)
    data = pd.DataFrame({"subject": names, "day": np.tile(day, subjects), "y": y.ravel()})
    return Workload(data, {"models": {"m": "y ~ day + (day | subject)"}})


def wide_table(random: np.random.Generator, rows: int, predictors: int = 10) -> Workload:
    data = pd.DataFrame(random.normal(size=(rows, predictors))).add_prefix("x")
    formula = "y ~ " + " + ".join(data.columns)
    data["y"] = data.sum(axis=1) + random.standard_t(8, rows)
    return Workload(data, {"models": {"m": formula}})


def narrow_table(random: np.random.Generator, rows: int) -> Workload:
    x = random.integers(10, 99, rows)
    return Workload(pd.DataFrame({"x": x, "y": 2 * x + random.integers(0, 30, rows)}), {"models": {"m": "y ~ x"}})
