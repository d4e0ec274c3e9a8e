"""Run whole commands and measure them."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

FITBOOK = str(Path(sys.executable).with_name("fitbook"))
SNAKEMAKE = str(Path(sys.executable).with_name("snakemake"))


class Measured(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest process


def measure(command: list[str], folder: Path, allowed: tuple[int, ...] = (0, 1)) -> Measured:
    """fitbook exits with 1 if any dataset fails, which simulated data can make one do."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in allowed:
        raise SystemExit(f"{' '.join(command)} failed in {folder}")
    return Measured(seconds, usage.ru_maxrss / 1024)


def run_config(folder: Path, config: dict) -> Measured:
    (folder / "config.yaml").write_text(json.dumps(config))
    return measure([FITBOOK, "run", "config.yaml", "--cores", "2"], folder)


def table(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"results/tables/{name}.csv")


def verdict(label: str, shown: str, met: bool) -> bool:
    print(f"{'ok  ' if met else 'MISS'} {label}: {shown}", flush=True)
    return met
