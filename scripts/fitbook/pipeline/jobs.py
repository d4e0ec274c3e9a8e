"""The body of each rule: hand a batch's tasks to workers, and carry its datasets' failures forward.

A bad dataset never fails a job. Snakemake would delete the work of the batch's other datasets, and skip the index.
"""

import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fitbook.errors import FitbookError
from fitbook.pipeline import workers
from fitbook.pipeline.fingerprint import Item
from fitbook.pipeline.plan import restore, run_at

STAGES = ("load", "fit", "screen", "diagnose", "render")
PROGRESS = "progress"  # gains a byte each time that a dataset passes a stage: "." or, after render, "#"
_STATE = "state.json"


@dataclass
class _Unit:
    index: int
    item: Item
    parts: int = 0
    error: str = ""


class _Job:
    def __init__(self, target: Path, threads: int) -> None:
        """`target` is RUN/BATCH/STAGE."""
        self.target, self.stage, self.batch, self.folder = (
            target,
            target.name,
            target.parent.name,
            target.parents[1],
        )
        self.run, self.threads = run_at(self.folder), threads
        self.source = target.with_name(STAGES[STAGES.index(self.stage) - 1])
        items = restore(self.folder / f"batch-{self.batch}.pickle")
        states = [(0, "")] * len(items) if self.stage == "load" else json.loads((self.source / _STATE).read_bytes())
        self.units = [_Unit(index, item, *state) for index, (item, state) in enumerate(zip(items, states))]

    def call(self, unit: _Unit, task: str, *args: Any) -> Any:
        try:
            return None if unit.error else workers.call(task, *args, timeout=self.run.timeout)
        except workers.TaskFailed as error:
            unit.error = f"{unit.item.dataset.file_name} failed at the {self.stage} stage. {error}"

    def each(self, action: Callable[..., None], arguments: Iterable[tuple[Any, ...]]) -> None:
        pool = ThreadPoolExecutor(self.threads)
        try:
            list(pool.map(lambda args: action(*args), arguments))
        finally:
            pool.shutdown(cancel_futures=True)

    def tick(self) -> None:
        with (self.folder / PROGRESS).open("a") as file:
            file.write("#" if self.stage == "render" else ".")

    def load(self, unit: _Unit) -> None:
        unit.parts = self.call(unit, "load", unit.item, self.target / str(unit.index)) or 0
        self.tick()

    def advance(self, unit: _Unit, part: int) -> None:
        self.call(
            unit, "advance", self.stage, self.source / f"{unit.index}-{part}", self.target / f"{unit.index}-{part}"
        )
        if part == unit.parts - 1:
            self.tick()

    def staging(self, unit: _Unit) -> Path:
        return self.run.output.staging(self.run.token, f"{self.batch}-{unit.index}")

    def render_page(self, unit: _Unit, part: int) -> None:
        self.call(unit, "render_page", self.source / f"{unit.index}-{part}", part + 1, self.staging(unit))

    def publish(self, unit: _Unit) -> None:
        sources = [self.source / f"{unit.index}-{part}" for part in range(unit.parts)]
        self.call(unit, "publish", self.run, unit.item, sources, self.staging(unit))
        if error := unit.error:
            unit.error = ""
            self.call(unit, "publish_failure", self.run, unit.item, error, self.staging(unit))
            unit.error = error if unit.error else ""  # what remains is for summarize to report
        self.tick()

    def execute(self) -> list[_Unit]:
        self.target.mkdir(parents=True, exist_ok=True)
        whole, parts = (
            [(unit,) for unit in self.units],
            [(unit, part) for unit in self.units for part in range(unit.parts)],
        )
        if self.stage == "load":
            self.each(self.load, whole)
        elif self.stage == "render":
            self.each(
                self.render_page,
                [(u, part) for u, part in parts if u.parts > 1 and u.item.dataset.settings.formats],
            )
            self.each(self.publish, whole)
        else:
            self.each(self.advance, parts)
        (self.target / _STATE).write_text(json.dumps([(unit.parts, unit.error) for unit in self.units]))
        return self.units


def run_stage(target: Path, threads: int, log: Path | None = None) -> None:
    units = _Job(target, threads).execute()
    if log:
        log.write_text("".join(f"{unit.item.dataset.name}: {unit.error or 'done'}\n" for unit in units), "utf-8")


def run_summary(folder: Path, gallery: Path | None = None) -> None:
    run, unpublished = run_at(folder), dict[str, str]()
    for batch in range(len(run.batches)):
        states = json.loads((folder / str(batch) / "render" / _STATE).read_bytes())
        if any(error for _, error in states):
            items = restore(folder / f"batch-{batch}.pickle")
            unpublished |= {item.dataset.name: error for item, (_, error) in zip(items, states) if error}
    try:
        workers.call("summarize", run, folder / "datasets.pickle", unpublished, gallery, timeout=max(run.timeout, 3600))
    except workers.TaskFailed as error:
        raise FitbookError(f"The summary could not be written. {error}") from None
