"""How often the 95% intervals of unknowns hold the true concentration, through `fitbook run`.

usage: unknowns.py [SEED]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import run_config, table, verdict

PLATES = 1000
STANDARDS = np.repeat([15.6, 31.2, 62.5, 125, 250, 500, 1000, 2000], 2)
CASES = {
    "a line": ({"formula": "y ~ x"}, lambda x, noise: 0.05 + 0.001 * x + 0.02 * noise),
    "a weighted LL.4": (
        {"formula": "y ~ x", "family": "LL.4", "weights": "1 / fitted^2"},
        lambda x, noise: (3 - 2.94 / (1 + (x / 400) ** 1.2)) * (1 + 0.04 * noise),
    ),
}


def coverage(random: np.random.Generator, model: dict, reading) -> float:
    """Each plate has three unknowns, with one, two and three replicates."""
    truth = np.exp(random.uniform(np.log(40), np.log(800), (PLATES, 3)))
    samples, plates = np.repeat([0, 1, 2], [1, 2, 3]), []
    for plate in range(PLATES):
        x = np.concatenate([STANDARDS, truth[plate, samples]])
        known = np.concatenate([STANDARDS, np.full(len(samples), np.nan)])
        names = ["standard"] * len(STANDARDS) + [f"s{sample}" for sample in samples]
        plates.append(
            pd.DataFrame({"plate": plate, "sample": names, "x": known, "y": reading(x, random.normal(size=len(x)))})
        )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pd.concat(plates).to_csv(folder / "plates.csv", index=False)
        dataset = {"path": "plates.csv", "by": "plate", "models": {"m": model | {"unknowns": True}}}
        run_config(folder, {"formats": [], "datasets": [dataset]})
        found = table(folder, "unknowns").query("fit == 'all'")
    true = truth[found.group, found.point - 1]
    return ((found.conf_low <= true) & (true <= found.conf_high)).sum() / truth.size


def main(seed: int) -> bool:
    random = np.random.default_rng(seed)
    shares = {name: coverage(random, *case) for name, case in CASES.items()}
    met = [verdict(f"Coverage on {name}", f"{share:.1%}", 0.93 <= share <= 0.97) for name, share in shares.items()]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 1))
