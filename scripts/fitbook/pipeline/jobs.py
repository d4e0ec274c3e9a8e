"""The body of each rule: hand a batch's tasks to workers, and carry its datasets' failures forward.

A bad dataset never fails a job. Snakemake would delete the work of the batch's other datasets, and skip the index.
"""

import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fitbook.errors import Failure, FitbookError
from fitbook.pipeline import workers
from fitbook.pipeline.fingerprint import Item
from fitbook.pipeline.plan import restore, run_at, save
from fitbook.pipeline.stopping import STOP

STAGES = ("load", "fit", "screen", "diagnose", "render")
PROGRESS = "progress"  # gains a byte each time that a dataset passes a stage: "." or, after render, "#"
_STATE = "state.pickle"


@dataclass
class _Unit:
    index: int
    item: Item
    parts: int = 0
    failure: Failure | None = None


def _unpublished(folder: Path, batches: Iterable[int]) -> dict[str, str]:
    """The datasets of these rendered batches of which not even the failure could be published, with the reason."""
    found: dict[str, str] = {}
    for batch in batches:
        failures = [failure for _, failure in restore(folder / str(batch) / "render" / _STATE)]
        if any(failures):
            items = restore(folder / f"batch-{batch}.pickle")
            found |= {item.dataset.name: failure.message for item, failure in zip(items, failures) if failure}
    return found


class _Job:
    def __init__(self, target: Path, threads: int, attempt: int, log: Path | None) -> None:
        """`target` is RUN/BATCH/STAGE."""
        self.target = target
        self.stage = target.name
        self.batch = target.parent.name
        self.folder = target.parents[1]
        self.run = run_at(self.folder)
        self.threads = threads
        self.will_be_retried = attempt <= self.run.retries
        self.log = log
        self.source = target.with_name(STAGES[STAGES.index(self.stage) - 1])
        items = restore(self.folder / f"batch-{self.batch}.pickle")
        states = [(0, None)] * len(items) if self.stage == "load" else restore(self.source / _STATE)
        self.units = [_Unit(index, item, *state) for index, (item, state) in enumerate(zip(items, states))]

    def write_log(self, text: str) -> None:
        if self.log:
            with self.log.open("a", encoding="utf-8", errors="replace") as file:
                file.write(text)

    def take_note(self, unit: _Unit, failure: Failure) -> None:
        """Of a failure that is no fault of the data. Two kinds stop the job."""
        name = unit.item.dataset.name
        self.write_log(f"{name}: {failure.with_hint}\n{failure.traceback}")
        if failure.traceback and self.run.strict:
            raise FitbookError(f"{failure.traceback}{name}: {failure.message}")
        if failure.out_of_memory and self.will_be_retried:
            raise FitbookError(f"{name}: {failure.message} The job is to be tried again with more memory.")

    def attempt(self, unit: _Unit, task: str, *args: Any) -> tuple[Any, Failure | None]:
        if (self.folder / STOP).exists():
            raise InterruptedError(workers.INTERRUPTED)
        try:
            return workers.call(task, *args, timeout=self.run.timeout), None
        except workers.TaskFailed as error:
            self.take_note(unit, error.failure)
            return None, error.failure

    def call(self, unit: _Unit, task: str, *args: Any) -> Any:
        """The task's result, or None if the dataset has failed."""
        if unit.failure:
            return None
        result, failure = self.attempt(unit, task, *args)
        if failure:
            dataset = unit.item.dataset
            subject = dataset.name if dataset.spec.sources else dataset.file_name
            context = f"{subject} failed at the {self.stage} stage."
            unit.failure = replace(failure.after(context), transient=True)
        return result

    def each(self, action: Callable[..., None], arguments: Iterable[tuple[Any, ...]]) -> None:
        pool = ThreadPoolExecutor(self.threads)
        try:
            list(pool.map(lambda args: action(*args), arguments))
        finally:
            pool.shutdown(cancel_futures=True)

    def tick(self) -> None:
        with (self.folder / PROGRESS).open("a") as file:
            file.write("#" if self.stage == "render" else ".")

    def load(self, unit: _Unit, unpublished: dict[str, str]) -> None:
        stem = self.target / str(unit.index)
        unit.parts = self.call(unit, "load", unit.item, stem, self.run.output, unpublished) or 0
        self.tick()

    def advance(self, unit: _Unit, part: int) -> None:
        name = f"{unit.index}-{part}"
        for failure in self.call(unit, "advance", self.stage, self.source / name, self.target / name) or ():
            self.take_note(unit, failure)
        if part == unit.parts - 1:
            self.tick()

    def staging(self, unit: _Unit) -> Path:
        return self.run.output.staging(self.run.token, f"{self.batch}-{unit.index}")

    def render_pages(self, unit: _Unit, part: int) -> None:
        self.call(unit, "render_pages", self.source / f"{unit.index}-{part}", self.staging(unit))

    def publish(self, unit: _Unit) -> None:
        """Afterwards the unit has a failure only if that could not be published, for summarize to report."""
        sources = [self.source / f"{unit.index}-{part}" for part in range(unit.parts)]
        self.call(unit, "publish", self.run, unit.item, sources, self.staging(unit))
        if unit.failure:
            _, obstacle = self.attempt(unit, "publish_failure", self.run, unit.item, unit.failure, self.staging(unit))
            if obstacle:
                self.attempt(unit, "give_up", self.run, unit.item, unit.failure)
            else:
                unit.failure = None
        self.tick()

    def render(self, parts: list[tuple[_Unit, int]]) -> None:
        for unit in self.units if self.run.retries else ():
            shutil.rmtree(self.staging(unit))  # an earlier attempt's
        paged = [(unit, part) for unit, part in parts if unit.item.dataset.spec.by and unit.item.dataset.settings.draws]
        self.each(self.render_pages, paged)
        self.each(self.publish, [(unit,) for unit in self.units])

    def execute(self) -> None:
        self.target.mkdir(parents=True, exist_ok=True)
        parts = [(unit, part) for unit in self.units for part in range(unit.parts)]
        if self.stage == "load":
            unpublished = _unpublished(self.folder, self.run.earlier[int(self.batch)])
            self.each(self.load, [(unit, unpublished) for unit in self.units])
        elif self.stage == "render":
            self.render(parts)
        else:
            self.each(self.advance, parts)
        save(self.target / _STATE, [(unit.parts, unit.failure) for unit in self.units])
        self.write_log("".join(f"{unit.item.dataset.name}: done\n" for unit in self.units if not unit.failure))


def run_stage(target: Path, threads: int, attempt: int = 1, log: Path | None = None) -> None:
    _Job(target, threads, attempt, log).execute()


def run_summary(folder: Path, gallery: Path | None = None) -> None:
    run = run_at(folder)
    unpublished = _unpublished(folder, range(len(run.batches)))
    try:
        workers.call("summarize", run, folder / "datasets.pickle", unpublished, gallery, timeout=max(run.timeout, 3600))
    except workers.TaskFailed as error:
        # No report can hold this failure, so its traceback is always shown.
        failure = error.failure
        raise FitbookError(f"{failure.traceback}The summary could not be written. {failure.with_hint}") from None
