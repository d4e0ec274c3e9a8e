"""Time each feature at its usual size and at ten times that, to find costs that grow faster than the job."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import run_config, verdict

import fitbook
from fitbook.families import FAMILIES
from fitbook.models.family import Analysis

MOST_GROWTH = 12

NAMED_CURVES = [
    name for name, family in FAMILIES.items() if Analysis.CURVE in family.analyses and "start" not in family.options
]


def table(rows: int, levels: int = 4) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    x = np.resize([0.1, 0.3, 1, 2, 3, 5, 10, 30], rows)
    share = x / (2 + x)
    columns = {"x": x, "z": random.normal(size=rows), "g": [f"g{row * levels // rows}" for row in range(rows)]}
    return pd.DataFrame(columns | {"y": share + random.normal(0, 0.02, rows), "k": random.binomial(20, share)})


def analysis(data: pd.DataFrame, formula: str | None = "y ~ x", **options) -> float:
    start = time.perf_counter()
    fitbook.analyze(data, formula, **options).html()
    return time.perf_counter() - start


def of_rows(rows: int, formula: str | None = "y ~ x", **options):
    return lambda times: analysis(table(rows * times), formula, **options)


def workbook(times: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        table(10_000 * times).to_excel(Path(scratch, "a.xlsx"), index=False)
        return run_config(Path(scratch), {"datasets": [{"path": "a.xlsx", "models": {"m": "y ~ x"}}]}).seconds


def by_group(times: int, **options) -> float:
    return analysis(table(24 * 20 * times, 20 * times), by="g", **options)


CASES = {
    "linear, 1,000 rows": of_rows(1000, "y ~ x * g + z"),
    "polynomial scan, 1,000 rows": of_rows(1000, family="polynomial", max_degree=5),
    "robust, 1,000 rows": of_rows(1000, "y ~ log(x) + g", family="robust"),
    "binomial, 1,000 rows": of_rows(1000, "cbind(k, 20 - k) ~ log(x) + g", family="binomial"),
    "poisson, 1,000 rows": of_rows(1000, "k ~ log(x) + g", family="poisson"),
    "negative_binomial, 1,000 rows": of_rows(1000, "k ~ log(x) + g", family="negative_binomial"),
    "nonlinear, 96 rows": of_rows(96, "y ~ a * x / (b + x)", family="nonlinear", start={"a": 1, "b": 1}),
    **{f"{family}, 96 rows": of_rows(96, family=family) for family in NAMED_CURVES},
    "LL.4 with ROUT and weights, 96 rows": of_rows(96, family="LL.4", outliers="rout", weights="1 / fitted"),
    "compare_by, 3 curves": lambda times: analysis(table(72 * times, 3 * times), family="LL.4", compare_by="g"),
    "by, 20 lines": by_group,
    "by, 20 curves": partial(by_group, family="LL.4"),
    **{
        f"{method}, 30 levels of 8 rows": lambda times, method=method: analysis(
            table(240 * times, 30), "y ~ g", contrasts=method
        )
        for method in ("tukey", "dunnett", "games_howell")
    },
    "a factor of 100 levels": lambda times: analysis(table(4000, 100 * times), "y ~ g + x"),
    "bootstrap correlations, 200 rows": of_rows(
        200, None, correlations={"columns": list("xyz"), "methods": ["spearman", "kendall"]}
    ),
    "1,000 unknowns": lambda times: analysis(table(24), family="LL.4", unknowns=np.linspace(0.1, 0.9, 1000 * times)),
    "a workbook of 10,000 rows, fitbook run": workbook,
}


def main() -> bool:
    met = []
    for name, case in CASES.items():
        usual, large = min(case(1), case(1)), case(10)
        # Ten times the columns are a hundred times the work for any QR decomposition.
        most = MOST_GROWTH**2 if "factor of" in name or "compare_by" in name else MOST_GROWTH
        met.append(
            verdict(
                name, f"{usual:.3f} s, and {large / usual:.1f} times that at ten times the size", large <= most * usual
            )
        )
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
