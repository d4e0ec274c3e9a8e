"""Shared ways to run fitbook and read what it gives."""

import contextlib
import html
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf

from fitbook.api import Analysis
from fitbook.config.datasets import survey
from fitbook.config.model import ModelSpec
from fitbook.families import family_of
from fitbook.models.sample import LeftOut, draw_sample
from fitbook.pipeline import launcher
from fitbook.pipeline.outcome import RunOutcome
from fitbook.pipeline.plan import Plan
from fitbook.pipeline.stages import all_findings, quiet_numerics
from fitbook.prepare.dataset import Loader
from fitbook.validation.validate import read_config, validate

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests/data"
PITFALLS = DATA / "pitfalls"
BIN = Path(sys.executable).parent
SIZES = {2: "be", 3: "bde", 4: "bcde"}
SIGMOIDS = {f"{kind}.{size}": names for kind in ("LL", "W1", "W2") for size, names in SIZES.items()} | {"LL.5": "bcdef"}
LINE = {"line": {"formula": "y ~ x"}}


def find_datasets(config):
    return survey(config).checked().datasets


def on_file(path, model, **keys):
    """The stages on a real file, in this process. `model` is a formula or a model's keys."""
    (dataset,) = find_datasets(validate({"datasets": [{"path": str(path), "models": {"m": model}, **keys}]}))
    return analysis_of(dataset)


def analysis_of(dataset):
    loader = Loader(dataset)
    with quiet_numerics():
        findings = all_findings(dataset, loader.from_file())
    return Analysis(dataset, loader.origin, findings)


def rows(analysis, table, key=None, fit="all"):
    found = analysis[table]
    found = found[found.fit == fit] if "fit" in found else found
    return found.set_index(key) if key else found


def estimates(analysis, fit="all"):
    return rows(analysis, "coefficients", "term", fit).estimate


def model_row(analysis):
    assert analysis.status.status[0] != "failed", analysis.status.message[0]
    return rows(analysis, "models").iloc[0]


def failure(analysis):
    assert analysis.status.status[0] == "failed"
    return analysis.status.message[0]


def visible_text(page):
    return html.unescape(re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL))


def summary(analysis):
    """The sentences and the concerns of a report's first section."""
    section = analysis.html().split('id="summary"')[1].split("</section>")[0]
    return html.unescape(" ".join(re.findall(r'<(?:p class="lead"|li class="\w+")>(.*?)</', section)))


def pdf_pages(data):
    return [page.extract_text().replace("\u200b", "") for page in pypdf.PdfReader(io.BytesIO(data)).pages]


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def line_data(seed=0, size=20, slope=2):
    x = np.arange(1.0, size + 1)
    return pd.DataFrame({"x": x, "y": (1 + slope * x + np.random.default_rng(seed).normal(size=size)).round(3)})


class Project:
    """A folder in which the real commands run."""

    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results"

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, *datasets, **keys):
        self.write(
            "config/config.yaml",
            json.dumps({"datasets": datasets or [{"path": "data/*.csv", "models": LINE}], **keys}),
        )

    def batch(self, size, **keys):
        for index in range(size):
            self.write(f"data/d{index}.csv", line_data(index))
        self.configure(**keys)
        return self

    def start(self, *args, program="fitbook", env=None, **options):
        environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | (env or {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
        return subprocess.Popen([program, *map(str, args)], cwd=self.folder, env=environment, text=True, **pipes)

    def command(self, *args, status=0, **options):
        """The command's output. It must end with this exit status, and never in a traceback."""
        process = self.start(*args, **options)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output

    def run(self, *args, **options):
        return self.command("run", *args, **options)

    def as_a_user(self, *args, **options):
        """`fitbook run`, with root's power to ignore permissions given up."""
        if os.geteuid():
            return self.run(*args, **options)
        drop = ["--bounding-set=-all", "--inh-caps=-all"]
        return self.command(*drop, "fitbook", "run", *args, program="setpriv", **options)

    def quickly(self, config="config/config.yaml", fit=None):
        """A run, or with `fit` that of one file, on this process's warm workers. Returns its standard error."""
        with contextlib.chdir(self.folder), tempfile.TemporaryDirectory() as work:
            if fit:
                plan = Plan(validate({"formats": [], "datasets": [{"path": fit, "models": LINE}]}), None, Path(work))
            else:
                plan = Plan(read_config(Path(config)), Path(config), Path(work))
            with plan.lock:
                if not plan.nothing_to_do():
                    plan.begin()
                    launcher.directly(plan, 1)
                return "\n".join(RunOutcome(plan.output).complaints())

    def with_fault(self, event, suffix, fault):
        """An environment in which a worker runs `fault` on this audit event, for a file of this name."""
        hook = f"def hook(event, args):\n    if event == {event!r} and str(args[0]).endswith({suffix!r}): {fault}\n"
        install = "if 'fitbook.pipeline.worker' in sys.orig_argv: sys.addaudithook(hook)\n"
        self.write("site/sitecustomize.py", f"import os, sys, time\n{hook}{install}")
        return {"PYTHONPATH": str(self.folder / "site")}

    def slopes(self):
        return self.table("coefficients").query("term == 'x' and fit == 'all'").set_index("dataset").estimate

    def snakemake(self, *args, **options):
        return self.command("--snakefile", ROOT / "Snakefile", "--cores", 2, *args, program="snakemake", **options)

    def table(self, name):
        return pd.read_csv(
            self.results / f"tables/{name}.csv", keep_default_na=False, na_values=[""], dtype={"dataset": str}
        )

    def page(self, name):
        return (self.results / name).read_text("utf-8")

    def contents(self):
        """Every published file but the one that holds times."""
        return {name: content for name, content in files_in(self.results).items() if name != "run.json"}

    def stamps(self):
        return {
            str(p.relative_to(self.results)): (p.stat().st_ino, p.stat().st_mtime_ns)
            for p in self.results.glob("datasets/*/**/*.*")
        }

    def redone_by(self, action):
        before = self.stamps()
        action()
        return {name.split("/")[1] for name, stamp in self.stamps().items() if before.get(name) != stamp}


def fit_of(frame, **keys):
    """A family's own Fit, with no stage around it."""
    spec = ModelSpec(**keys)
    family = family_of(spec)
    return family.fit(draw_sample(family, spec, frame, LeftOut()))
