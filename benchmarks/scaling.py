"""Time each feature at its usual size and at ten times that, to find costs that grow faster than the job.

usage: scaling.py [PATTERN]       Only the cases whose names match. All of them take a few minutes.
"""

import gc
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars
from common import FITBOOK, SNAKEMAKE, measure, verdict
from scaling_files import FILES, Writer, table

import fitbook
from fitbook.config.datasets import survey
from fitbook.families import FAMILIES
from fitbook.models.family import AnalysisName
from fitbook.pipeline.stages import quiet_numerics
from fitbook.prepare.dataset import Loader
from fitbook.validation.validate import validate

Case = Callable[[int], float]  # from a multiple of the usual size to seconds

MOST_GROWTH = 12
SNAKEFILE = str(Path(__file__).resolve().parents[1] / "Snakefile")
NAMED_CURVES = [
    name for name, family in FAMILIES.items() if AnalysisName.CURVE in family.analyses and "start" not in family.options
]
MODELS: dict[str, dict] = {
    "linear": {"formula": "y ~ x * side + z"},
    "polynomial scan": {"family": "polynomial", "max_degree": 3},
    "spline": {"formula": "y ~ ns(x, 3)", "errors": "HC3"},
    "robust": {"formula": "y ~ log(x) + side", "family": "robust"},
    "binomial": {"formula": "cbind(k, 20 - k) ~ log(x) + side", "family": "binomial"},
    "poisson": {"formula": "k ~ log(x) + side", "family": "poisson"},
    "negative_binomial": {"formula": "spread ~ log(x) + side", "family": "negative_binomial"},
    "censored": {"formula": "bounded ~ log(x) + side", "censored": True},
    "AR1": {"formula": "y ~ log(x)", "errors": "AR1"},
    "mixed": {"formula": "y ~ log(x) + (1 | subject)"},
    "ranks": {"formula": "y ~ factor(x)", "contrasts": "dunn"},
    "tukey": {"formula": "y ~ factor(x)"},
    "dunnett": {"formula": "y ~ factor(x) + z", "contrasts": "dunnett"},
    "deming": {"formula": "y ~ other", "family": "deming"},
    "passing_bablok": {"formula": "y ~ other", "family": "passing_bablok"},
    "control_chart": {"formula": "z ~ run", "family": "control_chart", "baseline": 20},
    "unknowns on a line": {"formula": "y ~ log(x)", "unknowns": [0.2, 0.5, 0.7]},
    "correlations": {"formula": None, "correlations": {"columns": list("xyz"), "methods": ["spearman", "kendall"]}},
}


def model_table(rows: int, levels: int = 4) -> pd.DataFrame:
    data = table(rows, levels)
    random = np.random.default_rng(0)
    return data.assign(
        run=np.arange(rows),
        side=np.resize(list("aab"), rows),
        subject=np.arange(rows) // 6,
        spread=random.negative_binomial(3, 3 / (4 + data.k)),
        bounded=np.where(data.y < 0.1, "<0.1", data.y.astype(str)),
        other=data.y + random.normal(0, 0.03, rows),
    )


def analysis(data: pd.DataFrame, formula: str | None = "y ~ x", **options) -> float:
    start = time.perf_counter()
    fitbook.analyze(data, formula, **options).html()
    return time.perf_counter() - start


def of_rows(rows: int, formula: str | None = "y ~ x", **options) -> Case:
    return lambda times: analysis(model_table(rows * times), formula, **options)


def of_groups(groups: int, **options) -> Case:
    return lambda times: analysis(model_table(24 * groups * times, groups * times), by="g", **options)


def of_levels(method: str, times: int) -> float:
    return analysis(table(240 * times, 30), "y ~ g", contrasts=method)


def reading(write: Writer, times: int) -> float:
    """From the file to its groups of rows."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), quiet_numerics():
        (dataset,) = survey(validate({"datasets": [write(Path(), times)]})).checked().datasets
        start = time.perf_counter()
        Loader(dataset).from_file()
        return time.perf_counter() - start


def whole_command(command: list[str], formats: list[str], times: int, chained: bool = False) -> float:
    """On four files for each multiple."""
    datasets: list[dict] = [{"path": "run*.csv", "models": {"m": "y ~ log(x)"}}]
    if chained:
        datasets.append({"name": "all", "from": {"datasets": "run*", "model": "m"}, "models": {"m": "sigma ~ 1"}})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = [f"run{number}.csv" for number in range(4 * times)]
        for number, name in enumerate(files):
            table(96 + number).to_csv(folder / name, index=False)
        (folder / "config.yaml").write_text(json.dumps({"formats": formats, "datasets": datasets}))
        return measure([*command, *(files if "fit" in command else [])], folder).seconds


RUN = [FITBOOK, "run", "config.yaml"]
CASES: dict[str, Case] = {
    **{f"read {name}": partial(reading, write) for name, write in FILES.items()},
    "a pandas frame, 10,000 rows": lambda times: analysis(table(10_000 * times), "y ~ x + g"),
    "a polars frame, 10,000 rows": lambda times: analysis(polars.from_pandas(table(10_000 * times)), "y ~ x + g"),
    **{f"{name}, 400 rows": of_rows(400, **options) for name, options in MODELS.items()},
    **{f"{name} by 5 groups": of_groups(5, **options) for name, options in MODELS.items()},
    **{f"{method}, 30 levels": partial(of_levels, method) for method in ("tukey", "dunnett", "games_howell", "dunn")},
    "a factor of 100 levels": lambda times: analysis(table(4000, 100 * times), "y ~ g + x"),
    "curve nonlinear, 96 rows": of_rows(96, "y ~ a * x / (b + x)", family="nonlinear", start={"a": 1, "b": 1}),
    **{f"curve {family}, 96 rows": of_rows(96, family=family) for family in NAMED_CURVES},
    "curve LL.4 with ROUT and weights, 96 rows": of_rows(96, family="LL.4", outliers="rout", weights="1 / fitted"),
    "curves under compare_by, 3": lambda times: analysis(table(72 * times, 3 * times), family="LL.4", compare_by="g"),
    "curves by 20 groups": of_groups(20, family="LL.4"),
    "curve with 1,000 unknowns": lambda times: analysis(
        table(24), family="LL.4", unknowns=np.linspace(0.1, 0.9, 1000 * times)
    ),
    "command run, 4 files, tables only": partial(whole_command, RUN, []),
    **{f"command run, {kind}": partial(whole_command, RUN, [kind]) for kind in ("html", "pdf", "xlsx", "png")},
    "command run, html and from": partial(whole_command, RUN, ["html"], chained=True),
    "command fit, html": partial(whole_command, [FITBOOK, "fit", "-f", "y ~ log(x)", "--formats", "html"], []),
    "command snakemake, html": partial(
        whole_command, [SNAKEMAKE, "--snakefile", SNAKEFILE, "--configfile", "config.yaml", "--cores", "2"], ["html"]
    ),
}
# Ten times the columns are a hundred times the work for any QR decomposition, as ten times the rows are for all pairs.
QUADRATIC = re.compile("factor of|compare_by|passing_bablok, ")


def main(pattern: str = "") -> bool:
    gc.set_threshold(100_000)  # as in a worker
    met = []
    for name in filter(re.compile(pattern).search, CASES):
        case = CASES[name]
        usual = min(case(1), case(1))
        gc.freeze()  # as a worker does: one collection of all the libraries' objects takes longer than many a case
        large = min(case(10), case(10))
        most = MOST_GROWTH**2 if QUADRATIC.search(name) else MOST_GROWTH
        shown = f"{usual:.3f} s, and {large / usual:.1f} times that at ten times the size"
        met.append(verdict(name, shown, large <= most * usual))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
