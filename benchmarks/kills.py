"""Kill runs at random moments, run the same command again, and compare with a run that nobody disturbed.

usage: kills.py [RUNS]
"""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from common import FITBOOK, measure, verdict

COMMAND = [FITBOOK, "run", "config.yaml", "--cores", "2"]
# Three waves: the files, the mean slope of each half of them, and the mean of those.
CHAIN = [
    {"path": "data/*.csv", "models": {"m": "y ~ x"}},
    {"name": "half_even", "from": {"datasets": "d*[02468]", "model": "m"}, "models": {"m": "x_estimate ~ 1"}},
    {"name": "half_odd", "from": {"datasets": "d*[13579]", "model": "m"}, "models": {"m": "x_estimate ~ 1"}},
    {"name": "whole", "from": {"datasets": "half_*", "model": "m"}, "models": {"m": "intercept ~ 1"}},
]


def write_data(folder: Path, version: int) -> None:
    """The second version edits every dataset, adds one and removes one."""
    shutil.rmtree(folder / "data", ignore_errors=True)
    (folder / "data").mkdir(parents=True)
    for index in range(version, 12 + version):
        noise = random.Random(f"{version} {index}")
        (folder / f"data/d{index}.csv").write_text(
            "x,y\n" + "".join(f"{x},{x + noise.gauss(0, 1):.4f}\n" for x in range(30))
        )
    (folder / "config.yaml").write_text(json.dumps({"batch_size": 4, "datasets": CHAIN}))


def contents(folder: Path) -> dict[Path, bytes]:
    files = (path for path in (folder / "results").rglob("*") if path.is_file() and path.name != "run.json")
    return {path.relative_to(folder): path.read_bytes() for path in files if "removed" not in path.parts}


def files_in(folders: Iterable[Path]) -> list[dict[Path, bytes]]:
    return [{p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()} for folder in folders]


def main(runs: int) -> bool:
    chance, recovered = random.Random(0), 0
    with tempfile.TemporaryDirectory() as scratch:
        calm, earlier = Path(scratch, "calm"), Path(scratch, "earlier")
        write_data(earlier, 0)
        write_data(calm, 1)
        duration = min(measure(COMMAND, folder).seconds for folder in (earlier, calm))
        for run in range(runs):
            folder = Path(scratch, str(run))
            if run % 2:
                shutil.copytree(earlier, folder, symlinks=True)
            write_data(folder, 1)
            process = subprocess.Popen(
                COMMAND, cwd=folder, start_new_session=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            time.sleep(duration * chance.random() ** 0.5)  # more often late, when files are being published
            with contextlib.suppress(ProcessLookupError):
                chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
            process.wait()
            again = subprocess.run(COMMAND, cwd=folder, capture_output=True)
            # The dataset that was removed must have been kept aside, whole and once.
            removed = files_in([earlier / "results/datasets/d0"] if run % 2 else [])
            kept = files_in(folder.glob("results/.fitbook/removed/*"))
            recovered += again.returncode == 0 and contents(folder) == contents(calm) and kept == removed
    return verdict("Killed runs that recovered to the same bytes", f"{recovered} of {runs}", recovered == runs)


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 50))
