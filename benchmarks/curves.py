"""Fit 1,000 simulated dose-response curves through `fitbook run`, and score them against the truth.

usage: curves.py [SEED]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import run_config, table, verdict
from scipy import optimize, special


def simulate(random: np.random.Generator, kinds: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Eight or ten doses over 3 to 5 decades, two or three replicates, with or without zero-dose controls."""
    frames, truths = [], []
    for group, kind in enumerate(kinds):
        unit, decades = random.choice([1e-6, 1]), random.uniform(3, 5)
        doses = unit * np.logspace(2 - decades, 2, random.choice([8, 10]))
        doses = np.repeat(np.concatenate([[0] * random.integers(2), doses]), random.integers(2, 4))
        log_e = random.uniform(1.9, 3) if kind == "partial" else 2 - decades * random.uniform(0.3, 0.7)
        slope, top = random.choice([-1, 1]) * random.uniform(0.7, 2.5), 10 ** random.uniform(-1, 4)
        share = special.expit(-slope * np.log(np.maximum(doses, 1e-300) / (unit * 10**log_e))) if kind != "flat" else 1
        y = top * (0.1 + 0.9 * share + random.normal(0, random.uniform(0.02, 0.08), len(doses)))
        frames.append(pd.DataFrame({"curve": group, "dose": doses, "y": y}))
        truths.append({"group": group, "kind": kind, "ed50": unit * 10**log_e})
    return pd.concat(frames), pd.DataFrame(truths)


def best_rss(rows: pd.DataFrame) -> float:
    """By a method unlike fitbook's: a dense grid, then Nelder-Mead on the two nonlinear parameters."""
    logs, y = np.log(np.maximum(rows.dose.to_numpy(), 1e-300)), rows.y.to_numpy() - rows.y.mean()

    def rss(log_slope, middle):
        share = special.expit(np.exp(np.minimum(log_slope, 8))[..., None] * (np.asarray(middle)[..., None] - logs))
        share = share - share.mean(axis=-1, keepdims=True)
        return y @ y - (share @ y) ** 2 / ((share**2).sum(axis=-1) + 1e-20)

    grid = np.meshgrid(np.linspace(-2.5, 3.5, 40), np.linspace(logs[logs > -600].min() - 2, logs.max() + 2, 120))
    cells = np.argsort(rss(*grid).ravel())[[0, 10, 40]]
    starts = [[axis.ravel()[cell] for axis in grid] for cell in cells]
    return min(optimize.minimize(lambda p: rss(*p), start, method="Nelder-Mead").fun for start in starts)


def main(seed: int) -> bool:
    data, truth = simulate(np.random.default_rng(seed), ["full"] * 600 + ["partial"] * 200 + ["flat"] * 200)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data.to_csv(folder / "curves.csv", index=False)
        models = {"m": {"family": "LL.4", "formula": "y ~ dose"}}
        run_config(folder, {"formats": [], "datasets": [{"path": "curves.csv", "by": "curve", "models": models}]})
        status, fits, doses = (table(folder, name) for name in ("status", "models", "quantities"))
    found = truth.merge(doses.query("fit == 'all' and quantity == 'ED50'")).merge(
        fits.query("fit == 'all'")[["group", "rss"]]
    )
    found["usable"] = found.flag.isna()
    found["covers"] = found.ed50.between(found.conf_low, found.conf_high)
    full, partial, flat = (found[found.kind == kind] for kind in ("full", "partial", "flat"))
    best = np.mean([rss <= 1.001 * best_rss(data[data.curve == group]) for group, rss in zip(full.group, full.rss)])
    coverage, failed = full.covers[full.usable].mean(), (status.status != "ok").sum()
    print(f"Partial curves with an unflagged ED50: {partial.usable.mean():.1%}")
    print(f"Full curves with a profile interval: {(full.method == 'profile').mean():.1%}")
    return all(
        [
            verdict("Curves that failed", str(failed), failed == 0 and len(found) == len(truth)),
            verdict("Full curves within 0.1% of the best RSS", f"{best:.1%}", best >= 0.99),
            verdict("Full curves with an ED50", f"{full.usable.mean():.1%}", full.usable.mean() >= 0.9),
            verdict("Coverage of their 95% intervals", f"{coverage:.1%}", 0.93 <= coverage <= 0.97),
            verdict("Flat curves with an unflagged ED50", f"{flat.usable.mean():.1%}", flat.usable.mean() <= 0.02),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 1))
