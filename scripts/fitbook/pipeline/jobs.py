"""The body of each rule: hand a batch's tasks to workers, and carry its datasets' failures forward.

A bad dataset never fails a job. Snakemake would delete the work of the batch's other datasets, and skip the index.
"""

import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fitbook.errors import Failure, FitbookError
from fitbook.pipeline import workers
from fitbook.pipeline.fingerprint import Item
from fitbook.pipeline.parts import Extent
from fitbook.pipeline.plan import run_at
from fitbook.pipeline.stopping import STOP
from fitbook.pipeline.work_files import WorkFiles, restore, save

STAGES = ("load", "fit", "screen", "diagnose", "render")
PROGRESS = "progress"  # gains a byte each time that a dataset passes a stage: "." or, after render, "#"
_STATE = "state.pickle"
_MAIN_PAGE = 0  # the pages of groups count from 1


@dataclass
class _Unit:
    """A dataset of the batch."""

    files: WorkFiles
    item: Item
    extent: Extent
    failure: Failure | None
    gallery: list[int] = field(default_factory=list)  # the numbers of the gallery's further pages

    @property
    def is_paged(self) -> bool:
        return self.extent.pages > 1 and self.item.dataset.settings.draws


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
        items = restore(self.folder / f"batch-{self.batch}.pickle")
        source = target.with_name(STAGES[STAGES.index(self.stage) - 1])
        states = [(Extent(), None)] * len(items) if self.stage == "load" else restore(source / _STATE)
        self.units = [
            _Unit(WorkFiles(target.parent, index), item, *state)
            for index, (item, state) in enumerate(zip(items, states))
        ]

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
        unit.extent = self.call(unit, "load", unit.item, unit.files, self.run.output, unpublished) or Extent()
        self.tick()

    def advance(self, unit: _Unit, part: int) -> None:
        for failure in self.call(unit, self.stage, unit.files, part) or ():
            self.take_note(unit, failure)
        if part == unit.extent.parts - 1:
            self.tick()

    def staging(self, unit: _Unit) -> Path:
        return self.run.output.staging(self.run.token, f"{self.batch}-{unit.files.index}")

    def draw(self, unit: _Unit, page: int) -> None:
        arguments = (unit.files, unit.item.dataset, unit.extent, self.staging(unit))
        if page == _MAIN_PAGE:
            unit.gallery = self.call(unit, "draw_main", *arguments) or []
        else:
            self.call(unit, "draw_page", *arguments, page)

    def draw_gallery(self, unit: _Unit, page: int) -> None:
        self.call(unit, "draw_gallery_page", unit.files, unit.item.dataset, self.staging(unit), page)

    def publish(self, unit: _Unit) -> None:
        """Afterwards the unit has a failure only if that could not be published, for summarize to report."""
        arguments = (self.run, unit.item, unit.files)
        if unit.is_paged:
            self.call(unit, "publish_drawn", *arguments, self.staging(unit))
        else:
            self.call(unit, "publish", *arguments, unit.extent, self.staging(unit))
        if unit.failure:
            _, obstacle = self.attempt(unit, "publish_failure", *arguments, unit.failure, self.staging(unit))
            if obstacle:
                self.attempt(unit, "give_up", self.run, unit.item, unit.failure)
            else:
                unit.failure = None
        self.tick()

    def render(self) -> None:
        for unit in self.units if self.run.retries else ():
            shutil.rmtree(self.staging(unit))  # an earlier attempt's
        paged = [unit for unit in self.units if unit.is_paged]
        # The main pages take longest, so they go first.
        pages = [(unit, _MAIN_PAGE) for unit in paged]
        pages += [(unit, page) for unit in paged for page in range(1, unit.extent.pages + 1)]
        self.each(self.draw, pages)
        self.each(self.draw_gallery, [(unit, page) for unit in paged for page in unit.gallery])
        self.each(self.publish, [(unit,) for unit in self.units])

    def execute(self) -> None:
        self.target.mkdir(parents=True, exist_ok=True)
        if self.stage == "load":
            unpublished = _unpublished(self.folder, self.run.earlier[int(self.batch)])
            self.each(self.load, [(unit, unpublished) for unit in self.units])
        elif self.stage == "render":
            self.render()
        else:
            self.each(self.advance, [(unit, part) for unit in self.units for part in range(unit.extent.parts)])
        save(self.target / _STATE, [(unit.extent, unit.failure) for unit in self.units])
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
