"""Time whole commands beside R on the same fresh data, on 2 cores.

usage: speed.py [--seed SEED] [PART...]

The parts are single, batches, curves, mixed, plates, rows and tables; all of them take about 25 minutes. Rscript must
be on PATH, with rmarkdown, pandoc, lmtest, performance, see, patchwork, drc, lmerTest and emmeans.
"""

import argparse
import json
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import workloads
import yaml
from common import FITBOOK, SNAKEMAKE, Measured, measure, run_config, verdict
from plates_workload import plates

PEERS = Path(__file__).resolve().parent / "peers"
SNAKEFILE = str(PEERS.parents[1] / "Snakefile")
PARTS = ("single", "batches", "curves", "mixed", "plates", "rows", "tables")
SHORT_RUNS = 5  # of a command that takes about a second; the best counts


def faster(label: str, ours: Measured, theirs: Measured, target: float) -> bool:
    ratio = theirs.seconds / ours.seconds
    times = f"{ours.seconds:.2f} s and {ours.peak_mb:.0f} MB, against {theirs.seconds:.2f} s"
    return verdict(label, f"{ratio:.2f} times as fast ({times}); target {target:.2g}", ratio >= target)


def within(label: str, ours: float, base: float, limit: float) -> bool:
    return verdict(label, f"{ours / base:.3f} ({ours:.1f} against {base:.1f}); limit {limit}", ours / base <= limit)


def in_r(script: str, folder: Path, *arguments: str) -> Measured:
    return measure(["Rscript", str(PEERS / script), *arguments], folder, allowed=(0,))


def afresh(folder: Path, *formats: str) -> Measured:
    shutil.rmtree(folder / "results", ignore_errors=True)
    return run_config(folder, yaml.safe_load((folder / "config.yaml").read_text()) | {"formats": formats})


def megabytes(folder: Path, pattern: str) -> float:
    return sum(path.stat().st_size for path in folder.glob(pattern) if path.is_file()) / 1e6


class Bench:
    def __init__(self, scratch: Path, seed: int) -> None:
        self.scratch = scratch
        self.seed = seed
        self.random = np.random.default_rng(seed)

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def _batch(self, size: int) -> Path:
        folder = self._folder()
        measure([sys.executable, str(PEERS / "make_batch.py"), ".", str(size), "100", str(self.seed)], folder)
        return folder

    def _beside(self, workload: workloads.Workload, formats: list[str], script: str) -> tuple[Measured, Measured, Path]:
        folder = self._folder()
        return run_config(folder, workload.write(folder, formats)), in_r(script, folder), folder

    def single(self) -> list[bool]:
        folder = self._batch(1)
        fit = [FITBOOK, "fit", "data/run00000.csv", "--formula", "y ~ x", "--outliers", "chauvenet", "-o"]
        quick = min(measure([*fit, f"out{run}"], folder) for run in range(SHORT_RUNS))
        whole = min(afresh(folder, "html", "pdf") for _ in range(SHORT_RUNS))
        base = min(in_r("rmarkdown.R", folder, ".", "base") for _ in range(SHORT_RUNS))
        return [
            faster("One dataset, fitbook fit", quick, base, 1),
            faster("One dataset, fitbook run", whole, in_r("rmarkdown.R", folder, ".", "check_model"), 2),
        ]

    def batches(self) -> list[bool]:
        small = self._batch(200)
        peer = in_r("rmarkdown.R", small, ".", "base")
        pages = afresh(small, "html")
        both = afresh(small, "html", "pdf")
        shutil.rmtree(small / "results")
        bare = measure([SNAKEMAKE, "--snakefile", SNAKEFILE, "--configfile", "config.yaml", "--cores", "2"], small)
        large = self._batch(2000)
        full = afresh(large, "html", "pdf")
        config = json.loads((large / "config.yaml").read_text())
        unchanged = run_config(large, config)
        with (large / "data/run00007.csv").open("a") as file:
            file.write("1,1\n")
        return [
            faster("200 datasets, HTML", pages, peer, 10),
            faster("200 datasets, HTML and PDF", both, peer, 5),
            faster("The same under bare snakemake", bare, peer, 5),
            within("2,000 against 200: seconds for 200 datasets", full.seconds / 10, both.seconds, 1),
            within("2,000 against 200: MB of a process", full.peak_mb, both.peak_mb, 1.5),
            within("Rerun with nothing changed", unchanged.seconds, full.seconds, 0.02),
            within("Rerun with one file changed", run_config(large, config).seconds, full.seconds, 0.05),
        ]

    def curves(self) -> list[bool]:
        clean = self._beside(workloads.screen(self.random, 20_000), [], "drc.R")
        unclear = self._beside(workloads.screen(self.random, 20_000, unclear=0.4), [], "drc.R")
        pages, fits, folder = self._beside(workloads.screen(self.random, 5000), ["html"], "drc.R")
        return [
            faster("20,000 clean curves, tables only", *clean[:2], 8),
            faster("The same with 40% flat or partial", *unclear[:2], 8),
            faster("5,000 curves as HTML, beside the fits alone", pages, fits, 1),
            within("Their results, in MB", megabytes(folder, "results/**/*"), 100, 1),
        ]

    def mixed(self) -> list[bool]:
        trials = self._beside(workloads.split_plots(self.random, 1000), [], "lmer.R")
        slopes = self._beside(workloads.random_slopes(self.random, 5000), ["html", "pdf"], "slopes.R")
        return [
            faster("1,000 split plots, tables only", *trials[:2], 4),
            faster("Random slopes of 5,000 subjects, full report", *slopes[:2], 1),
        ]

    def plates(self) -> list[bool]:
        screen = plates(self.random, 200)
        exports, tables = self._folder(), self._folder()
        from_exports = run_config(exports, screen.write_exports(exports, ["html"]))
        from_tables = run_config(tables, screen.write_tables(tables, ["html"]))
        return [within("200 plates from exports, against long tables", from_exports.seconds, from_tables.seconds, 1.2)]

    def rows(self) -> list[bool]:
        ours, theirs, folder = self._beside(workloads.wide_table(self.random, 10**6), ["html", "pdf"], "lm.R")
        narrow = self._folder()
        short = run_config(narrow, workloads.narrow_table(self.random, 3 * 10**6).write(narrow, ["html"]))
        return [
            faster("A million rows, full report", ours, theirs, 4),
            within("Its memory, in MB", ours.peak_mb, 1500, 1),
            within("Its page, in MB", megabytes(folder, "results/datasets/data/report.html"), 2, 1),
            within("3 million rows of two short columns: memory, in MB", short.peak_mb, 725, 1),
        ]

    def tables(self) -> list[bool]:
        small, large = (afresh(self._batch(size)) for size in (1000, 10_000))
        return [within("10,000 against 1,000 datasets, tables only", large.seconds, small.seconds, 11)]


def main() -> bool:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("parts", nargs="*")
    options = parser.parse_args()
    if not shutil.which("Rscript") or not set(options.parts) <= set(PARTS):
        raise SystemExit(__doc__)
    print(f"Seed {options.seed}")
    met = []
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            met += getattr(Bench(Path(scratch), options.seed), part)()
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
