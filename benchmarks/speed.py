"""Time whole commands beside R on the same fresh data, on 2 cores.

usage: speed.py PEERS [SEED]

PEERS is a folder with make_batch.py, rmarkdown.R and report.Rmd. Rscript must be on PATH, with rmarkdown, pandoc,
lmtest, performance, see, patchwork and drc.
"""

import json
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from common import FITBOOK, SNAKEMAKE, Measured, measure, run_config, verdict
from curves import simulate

SNAKEFILE = str(Path(__file__).resolve().parents[1] / "Snakefile")
DRC = """suppressMessages(library(drc)); d <- read.csv("data.csv")
invisible(parallel::mclapply(split(d, d$curve), mc.cores = 2, function(g) try(silent = TRUE, {
  m <- drm(y ~ dose, data = g, fct = LL.4())
  ED(m, c(10, 50, 90), interval = "delta", display = FALSE); modelFit(m) })))"""
LM = """m <- lm(y ~ ., read.csv("data.csv")); r <- rstudent(m)
png("m.png"); par(mfrow = c(2, 2)); plot(m); dev.off()"""


def faster(label: str, ours: Measured, theirs: Measured, target: float) -> bool:
    ratio = theirs.seconds / ours.seconds
    shown = (
        f"{ratio:.2f} times as fast ({ours.seconds:.1f} s and {ours.peak_mb:.0f} MB, against {theirs.seconds:.1f} s)"
    )
    return verdict(label, f"{shown}; target {target:.2g}", ratio >= target)


def within(label: str, ours: float, base: float, limit: float) -> bool:
    return verdict(label, f"{ours / base:.3f} ({ours:.1f} against {base:.1f}); limit {limit}", ours / base <= limit)


class Bench:
    def __init__(self, peers: Path, scratch: Path, seed: int) -> None:
        self.peers, self.scratch, self.seed = peers, scratch, seed

    def batch(self, size: int) -> Path:
        folder = self.scratch / str(size)
        measure(
            [sys.executable, str(self.peers / "make_batch.py"), str(folder), str(size), "100", str(self.seed)],
            self.scratch,
        )
        return folder

    def knit(self, folder: Path, style: str) -> Measured:
        return measure(["Rscript", str(self.peers / "rmarkdown.R"), str(folder), style], folder)

    def afresh(self, folder: Path, *formats: str) -> Measured:
        shutil.rmtree(folder / "results", ignore_errors=True)
        return run_config(folder, yaml.safe_load((folder / "config.yaml").read_text()) | {"formats": formats})

    def batches(self) -> list[bool]:
        small, large = self.batch(200), self.batch(2000)
        peer, pages, both = self.knit(small, "base"), self.afresh(small, "html"), self.afresh(small, "html", "pdf")
        shutil.rmtree(small / "results")
        bare = measure([SNAKEMAKE, "--snakefile", SNAKEFILE, "--configfile", "config.yaml", "--cores", "2"], small)
        full = self.afresh(large, "html", "pdf")
        config = json.loads((large / "config.yaml").read_text())
        unchanged = run_config(large, config)
        with (large / "data/run00007.csv").open("a") as file:
            file.write("1,1\n")
        return [
            faster("200 datasets, HTML", pages, peer, 4),
            faster("200 datasets, HTML and PDF", both, peer, 3),
            faster("The same under bare snakemake", bare, peer, 3),
            within("2,000 against 200: seconds for 200 datasets", full.seconds / 10, both.seconds, 1),
            within("2,000 against 200: MB of a process", full.peak_mb, both.peak_mb, 1.5),
            within("Rerun with nothing changed", unchanged.seconds, full.seconds, 0.02),
            within("Rerun with one file changed", run_config(large, config).seconds, full.seconds, 0.05),
        ]

    def single(self) -> list[bool]:
        """The best of three, since these are short."""
        folder = self.batch(1)
        fit = [FITBOOK, "fit", "data/run00000.csv", "--formula", "y ~ x", "--outliers", "chauvenet", "-o"]
        run, quick = (
            min(self.afresh(folder, "html", "pdf") for _ in range(3)),
            min(measure([*fit, out], folder) for out in "abc"),
        )
        return [
            faster("One dataset, fitbook run", run, self.knit(folder, "check_model"), 2),
            faster("One dataset, fitbook fit", quick, min(self.knit(folder, "base") for _ in range(3)), 1 / 1.5),
        ]

    def tables(self) -> list[bool]:
        small, large = (self.afresh(self.batch(size)) for size in (1000, 10_000))
        return [within("10,000 against 1,000 datasets, tables only", large.seconds, small.seconds, 11)]

    def _beside(self, data: pd.DataFrame, dataset: dict, formats: list[str], script: str) -> tuple[Measured, Measured]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        data.to_csv(folder / "data.csv", index=False, float_format="%.7g")
        (folder / "peer.R").write_text(script)
        ours = run_config(folder, {"formats": formats, "datasets": [{"path": "data.csv", **dataset}]})
        self.page_mb = sum(path.stat().st_size for path in folder.glob("results/datasets/data/report.html")) / 1e6
        return ours, measure(["Rscript", "peer.R"], folder)

    def curves(self) -> list[bool]:
        data, _ = simulate(np.random.default_rng(self.seed), ["full"] * 3 * 1000 + ["partial", "flat"] * 1000)
        dataset = {"by": "curve", "models": {"m": {"family": "LL.4", "formula": "y ~ dose"}}}
        return [faster("5,000 LL.4 curves, tables only", *self._beside(data, dataset, [], DRC), 1)]

    def rows(self) -> list[bool]:
        random = np.random.default_rng(self.seed)
        data = pd.DataFrame(random.normal(size=(10**6, 10))).add_prefix("x")
        formula = "y ~ " + " + ".join(data.columns)
        data["y"] = data.sum(axis=1) + random.standard_t(8, len(data))
        ours, theirs = self._beside(data, {"models": {"m": formula}}, ["html", "pdf"], LM)
        return [
            faster("A million rows, full report", ours, theirs, 4),
            within("Its memory, in MB", ours.peak_mb, 1500, 1),
            within("Its page, in MB", self.page_mb, 2, 1),
        ]


def main() -> bool:
    if len(sys.argv) < 2 or not shutil.which("Rscript"):
        raise SystemExit(__doc__)
    seed = int(sys.argv[2]) if sys.argv[2:] else secrets.randbelow(10**6)
    print(f"Seed {seed}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(sys.argv[1]).resolve(), Path(scratch), seed)
        return all(bench.single() + bench.batches() + bench.curves() + bench.rows() + bench.tables())


if __name__ == "__main__":
    sys.exit(not main())
