"""Add one night's file to a long history that feeds a control chart, and compare with the full run.

usage: history.py [FILES]
"""

import json
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from common import run_config, verdict

DOSES = np.repeat(30 / 3.0 ** np.arange(8), 3)
RUNS = {
    "path": "data/*.csv",
    "name_parts": "run_{date}",
    "models": {"curve": {"family": "LL.4", "formula": "y ~ dose"}},
}
CHART = {"family": "control_chart", "formula": "log(ED50) ~ date", "baseline": 20}
CONFIG = {
    "datasets": [RUNS, {"name": "drift", "from": {"datasets": "run_*", "model": "curve"}, "models": {"m": CHART}}]
}
MOST_SHARE = 0.05


def write_run(folder: Path, night: int) -> None:
    y = np.random.default_rng(night).normal(100 / (1 + DOSES / 0.5), 3)
    rows = "".join(f"{dose:.4g},{value:.2f}\n" for dose, value in zip(DOSES, y))
    (folder / f"data/run_{date(2020, 1, 1) + timedelta(night)}.csv").write_text(f"dose,y\n{rows}")


def main(files: int) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "data").mkdir()
        for night in range(files):
            write_run(folder, night)
        full = run_config(folder, CONFIG).seconds
        write_run(folder, files)
        share = run_config(folder, CONFIG).seconds / full
        redone = json.loads((folder / "results/run.json").read_text())["redone"]
    return all(
        [
            verdict(f"Datasets redone for one more file after {files:,}", str(redone), redone == 2),
            verdict(f"Its share of the full run's {full:.0f} s", f"{share:.1%}", share < MOST_SHARE),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 2000))
