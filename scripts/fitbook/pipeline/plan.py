"""Decide what a run has to do, and write that down where its jobs can find it."""

import math
import secrets
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import IO

from fitbook.config.datasets import short_hash, survey
from fitbook.config.globs import Unlisted
from fitbook.config.schema import Config
from fitbook.config.templates import check_templates
from fitbook.pipeline.acknowledged import Acknowledged, acknowledgements, remember
from fitbook.pipeline.fingerprint import Item, hash_of, items_for
from fitbook.pipeline.work_files import restore, save
from fitbook.publish.install import recover
from fitbook.publish.output import SUMMARY, Output
from fitbook.publish.published import (
    check_summary_is_ours,
    is_whole,
    last_checked,
    orphans,
    published,
    published_summary,
    summary_files,
)

WORK = Path(".snakemake/fitbook")
_BATCH_BYTES = 200 * 10**6
_SOURCE_MB = 0.02  # what a source of a few dozen groups hands on
_MB_FOR_A_WORKER = 0.05  # about a hundred curves


@dataclass(frozen=True)
class BatchSize:
    datasets: int
    total_mb: float
    largest_mb: float

    @property
    def memory_mb(self) -> int:
        return math.ceil(2000 + 40 * self.largest_mb)

    @property
    def minutes(self) -> int:
        return math.ceil(20 + self.datasets / 10 + self.total_mb / 5)


@dataclass(frozen=True)
class Run:
    """What every job of a run needs to know. Work files are private to one run, so that none can be stale."""

    token: str
    output: Output
    timeout: float
    command: str
    datasets: int
    batches: list[BatchSize]  # of the datasets to be redone
    fingerprint: str
    started: str
    owner: str  # the config's path from the output; empty for `fitbook fit`
    unlisted: list[Unlisted]
    strict: bool
    retries: int  # how often Snakemake tries a failed job again
    earlier: list[list[int]] = field(default_factory=list)  # for each batch, those that redo its sources
    acknowledged: dict[str, Acknowledged] = field(default_factory=dict)


@lru_cache(maxsize=4)
def run_at(folder: Path) -> Run:
    return restore(folder / "run.pickle")


def _unpacked_mb(item: Item) -> float:
    if item.dataset.spec.sources:
        return len(item.sources) * _SOURCE_MB
    path = item.dataset.path
    packed = path.suffix.lower() not in (".csv", ".tsv", ".txt")
    try:
        return path.stat().st_size / 1e6 * (10 if packed else 1)
    except OSError:
        return 0


def _batches(stale: list[Item], batch_size: int) -> list[list[Item]]:
    count = min(len(stale), math.ceil(max(len(stale) / batch_size, sum(map(_unpacked_mb, stale)) * 1e6 / _BATCH_BYTES)))
    batches: list[list[Item]] = [[] for _ in range(count)]
    for item in stale:
        batches[int(short_hash(item.dataset.name), 16) % count].append(item)
    return [batch for batch in batches if batch]


def _in_waves(stale: list[Item], batch_size: int) -> list[list[Item]]:
    """The batches, in an order in which they can be done. None holds both a dataset and a source of it."""
    waves = sorted({item.wave for item in stale})
    return [batch for wave in waves for batch in _batches([item for item in stale if item.wave == wave], batch_size)]


def _earlier(batches: list[list[Item]]) -> list[list[int]]:
    numbers = {item.dataset.name: number for number, batch in enumerate(batches) for item in batch}
    sources = [{source.name for item in batch for source in item.sources} for batch in batches]
    return [sorted({numbers[name] for name in names & numbers.keys()}) for names in sources]


def run_folders(work: Path, output: Output) -> list[Path]:
    """The work folders of the runs into this output. There is one at most, once a run has begun."""
    return list(work.glob(f"{_prefix(output)}-*"))


def _prefix(output: Output) -> str:
    return f"run-{short_hash(str(output.root.resolve()))}"


@dataclass
class Plan:
    """Takes the output's lock, unless the run is dry."""

    config: Config
    source: Path | None  # the config's file; None for `fitbook fit`
    work: Path = WORK
    force: bool = False
    dry: bool = False
    strict: bool = False
    retries: int = 0
    lock: IO[bytes] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.output = Output(Path(self.config.output))
        self.command = "run" if self.source else "fit"
        found = survey(self.config).checked()
        check_templates(self.config.templates)
        owner = self._take_output()
        self.items = items_for(found)
        checked = last_checked(self.output)
        self.stale = [item for item in self.items if self.force or not self._is_published(item, checked)]
        self.batches = _in_waves(self.stale, self.config.batch_size)
        sizes = [list(map(_unpacked_mb, batch)) for batch in self.batches]
        acknowledged = acknowledgements(self.config.acknowledged, self.items, self.output)
        self.run = Run(
            token=f"{_prefix(self.output)}-{secrets.token_hex(4)}",
            output=self.output,
            timeout=self.config.timeout,
            command=self.command,
            datasets=len(self.items),
            batches=[BatchSize(len(batch), sum(batch), max(batch)) for batch in sizes],
            fingerprint=hash_of([self.command, acknowledged, *(item.fingerprint() for item in self.items)]),
            started=started,
            owner=owner,
            unlisted=found.unlisted,
            strict=self.strict,
            retries=self.retries,
            earlier=_earlier(self.batches),
            acknowledged=acknowledged,
        )

    def _take_output(self) -> str:
        """Returns its owner."""
        if self.source:
            self.output.check_owner(self.source)
        if not self.dry and self.output.private.is_dir():
            # A summary that was cut short is ours only once it is finished.
            self.lock = self.output.lock()
            recover(self.output)
        check_summary_is_ours(self.output, summary_files(self.config.formats))
        if self.dry:
            return ""
        if not self.lock:
            self.lock = self.output.lock()
        return self.output.claim(self.source) if self.source else ""

    def _is_published(self, item: Item, checked: float) -> bool:
        manifest = published(self.output, item.dataset.name)
        if not manifest or manifest.fingerprint != item.fingerprint() or self.command not in ("fit", manifest.command):
            return False
        return is_whole(self.output, item.dataset.name, manifest, checked)

    @property
    def folder(self) -> Path:
        return self.work / self.run.token

    @property
    def busy_workers(self) -> int:
        """About how many the run could keep busy. A file with many groups keeps several, if it is large enough."""

        def tasks(item: Item) -> int:
            return 1 + int(_unpacked_mb(item) / _MB_FOR_A_WORKER) if item.dataset.spec.by else 1

        return max((sum(map(tasks, batch)) for batch in self.batches), default=1)

    def _summary_written(self) -> float:
        record = self.output.record(SUMMARY)
        return min(last_checked(self.output), record.stat().st_ctime) if record.exists() else 0

    def nothing_to_do(self) -> bool:
        summary, names = published_summary(self.output), {item.dataset.name for item in self.items}
        summarised = summary.fingerprint == self.run.fingerprint and summary.is_whole(
            self.output.root, self._summary_written()
        )
        return (
            summarised
            and not self.stale
            and not self.run.unlisted
            and not self.output.interrupted()
            and (self.command == "fit" or not orphans(self.output, names))
        )

    def begin(self) -> None:
        self.output.begin(self.run.token)
        if self.source:
            remember(self.run.acknowledged, self.output)
        for folder in run_folders(self.work, self.output):
            shutil.rmtree(folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        for number, batch in enumerate(self.batches):
            save(self.folder / f"batch-{number}.pickle", batch)
        datasets = (item.dataset for item in self.items)
        paths = [(dataset.name, "" if dataset.spec.sources else str(dataset.path)) for dataset in datasets]
        save(self.folder / "datasets.pickle", (self.config, paths))
        save(self.folder / "run.pickle", self.run)
