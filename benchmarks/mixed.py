"""Mixed models on random unbalanced designs beside lme4, and the size of the whole-plot test, through `fitbook run`.

usage: mixed.py [SEED] [DESIGNS]       The comparison needs Rscript on PATH, with lme4.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import run_config, table, verdict

SPLIT_PLOTS = 1000
FORMULAS = {
    "intercepts": "y ~ x + t + (1 | a)",
    "slopes": "y ~ x + t + (x | a)",
    "uncorrelated": "y ~ x + t + (x || a)",
    "nested": "y ~ x + t + (1 | a/b)",
    "crossed": "y ~ x + t + (1 | a) + (1 | b)",
    "slopes_nested": "y ~ x + t + (x | a) + (1 | a:b)",
    "slopes_crossed": "y ~ x + t + (x | a) + (1 | b)",
    "two_way": "y ~ x + t + (1 | a) + (1 | b) + (1 | a:b)",
}
LME4 = """
suppressMessages(library(lme4)); arguments <- commandArgs(TRUE); d <- read.csv(arguments[1])
for (rows in split(d, d$design)) {
  m <- suppressMessages(suppressWarnings(lmer(as.formula(arguments[2]), rows, weights = w)))
  cat(rows$design[1], format(REMLcrit(m), digits = 16), "\n")
}
"""


def unbalanced(random: np.random.Generator, formula: str) -> pd.DataFrame:
    """A third of the true variances are 0, and the others lie between 1/100 and 1,000 times that of the residuals."""
    shape = (random.integers(4, 25), random.integers(3, 7))
    counts = random.poisson(random.uniform(1, 3), shape) * (random.random(shape) < 0.85)
    counts[:4, :3] += 1
    counts[0, 0] += 3
    a, b = (np.repeat(index.ravel(), counts.ravel()) for index in np.indices(shape))
    x = random.normal(random.choice([0, 3]), 1, len(a))
    t = random.permutation(len(a)) % 3
    w = random.uniform(0.3, 3, len(a)) if random.random() < 0.25 else np.ones(len(a))
    sds = 10 ** random.uniform(-1, 1.5, 4) * (random.random(4) < 2 / 3)
    intercepts, slopes = random.normal(size=(2, shape[0]))
    tilt = random.uniform(-1, 1)
    y = 5 + x + t + sds[0] * intercepts[a] + random.normal(size=len(a)) / np.sqrt(w)
    if "(x" in formula:
        y += sds[1] * (tilt * intercepts + np.sqrt(1 - tilt**2) * slopes)[a] * x
    if "| b" in formula:
        y += sds[2] * random.normal(size=shape[1])[b]
    if "a/b" in formula or "a:b" in formula:
        y += sds[3] * random.normal(size=shape)[a, b]
    scaled = y * 10 ** random.uniform(-6, 6)
    return pd.DataFrame({"y": scaled, "x": x, "t": np.array(list("pqr"))[t], "a": a, "b": b, "w": w})


def write_designs(random: np.random.Generator, designs: int, folder: Path) -> None:
    for first, (name, formula) in enumerate(FORMULAS.items()):
        tables = [unbalanced(random, formula).assign(design=i) for i in range(first, designs, len(FORMULAS))]
        pd.concat(tables).to_csv(folder / f"{name}.csv", index=False)


def lme4_criteria(folder: Path) -> pd.Series:
    (folder / "peer.R").write_text(LME4)
    found = {}
    for name, formula in FORMULAS.items():
        command = ["Rscript", "peer.R", f"{name}.csv", formula]
        for line in subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.splitlines():
            design, criterion = line.split()
            found[int(design)] = float(criterion)
    return pd.Series(found)


def run(folder: Path, datasets: list[dict]) -> None:
    run_config(folder, {"formats": [], "defaults": {"outliers": "none"}, "datasets": datasets})


def random_designs(random: np.random.Generator, designs: int, folder: Path) -> bool:
    write_designs(random, designs, folder)
    models = {name: {"m": {"formula": formula, "weights": "w"}} for name, formula in FORMULAS.items()}
    run(folder, [{"path": f"{name}.csv", "by": ["design"], "models": models[name]} for name in FORMULAS])
    criteria = -2 * table(folder, "models").set_index("group").log_lik.dropna()
    met = verdict("random designs", f"{len(criteria)} of {designs} fitted", len(criteria) == designs)
    if not shutil.which("Rscript"):
        print("Rscript is not on PATH, so the criteria are not compared with lme4's.")
        return met
    excess = criteria - lme4_criteria(folder)
    shown = f"at most {excess.max():.1e} above lme4's; more than 0.001 below it in {(excess < -1e-3).sum()}"
    return verdict("REML criterion", shown, excess.max() <= 1e-6) and met


def null_split_plots(random: np.random.Generator, plot_sd: float, folder: Path) -> bool:
    """Oats' layout: 6 blocks of 3 plots of 4 subplots, of which 2 are lost. The plots' treatment does nothing."""
    trial, block, a, b = (index.ravel() for index in np.indices((SPLIT_PLOTS, 6, 3, 4)))
    of_block = random.normal(size=(SPLIT_PLOTS, 6))[trial, block]
    of_plot = random.normal(0, plot_sd, (SPLIT_PLOTS, 6, 3))[trial, block, a]
    y = b + of_block + of_plot + random.normal(size=len(b))
    kept = random.random((SPLIT_PLOTS, 72)).argsort(axis=1).ravel() >= 2
    pd.DataFrame({"trial": trial, "block": block, "a": a, "b": b, "y": y})[kept].to_csv(folder / "d.csv", index=False)
    model = "y ~ factor(a) + factor(b) + (1 | block/a)"
    run(folder, [{"path": "d.csv", "by": ["trial"], "models": {"m": model}}])
    p_values = table(folder, "anova").query("term == 'factor(a)'").p_value.dropna()
    share = (p_values < 0.05).mean()
    # With no variance between the plots the test is conservative, as is lmerTest's: its estimate errs only upward.
    met = len(p_values) == SPLIT_PLOTS and (0.03 if plot_sd else 0) <= share <= 0.07
    return verdict(f"null split-plots, plot SD {plot_sd}", f"{share:.1%} of {len(p_values)} rejected", met)


def main() -> None:
    random = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 1)
    designs = int(sys.argv[2]) if sys.argv[2:] else 300
    with tempfile.TemporaryDirectory() as folder:
        met = [random_designs(random, designs, Path(folder))]
    for plot_sd in (0, 0.4, 0.8):
        with tempfile.TemporaryDirectory() as folder:
            met.append(null_split_plots(random, plot_sd, Path(folder)))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
