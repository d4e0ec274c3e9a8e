"""Decide what a run has to do, and write that down where its jobs can find it."""

import math
import pickle
import secrets
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from fitbook.config.datasets import find_datasets, short_hash
from fitbook.config.schema import Config
from fitbook.config.templates import check_templates
from fitbook.pipeline.fingerprint import Item, hash_of, items_for
from fitbook.pipeline.output import SUMMARY_FILES, Output

WORK = Path(".snakemake/fitbook")
_BATCH_BYTES = 200 * 10**6


@dataclass(frozen=True)
class BatchSize:
    datasets: int
    total_mb: float
    largest_mb: float

    @property
    def memory_mb(self) -> int:
        return math.ceil(1000 + 12 * self.largest_mb)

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


def save(path: Path, value: object) -> None:
    with path.open("wb") as file:
        pickle.dump(value, file, protocol=5)


def restore(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


@lru_cache(maxsize=4)
def run_at(folder: Path) -> Run:
    return restore(folder / "run.pickle")


def _unpacked_mb(item: Item) -> float:
    path = item.dataset.path
    packed = path.suffix.lower() not in (".csv", ".tsv", ".txt")
    return path.stat().st_size / 1e6 * (10 if packed else 1) if path.is_file() else 0


def _batches(stale: list[Item], batch_size: int) -> list[list[Item]]:
    count = min(len(stale), math.ceil(max(len(stale) / batch_size, sum(map(_unpacked_mb, stale)) * 1e6 / _BATCH_BYTES)))
    batches: list[list[Item]] = [[] for _ in range(count)]
    for item in stale:
        batches[int(short_hash(item.dataset.name), 16) % count].append(item)
    return [batch for batch in batches if batch]


@dataclass
class Plan:
    """Takes the output's lock, unless the run is dry."""

    config: Config
    work: Path = WORK
    command: str = "run"
    force: bool = False
    dry: bool = False
    lock: IO[bytes] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.output = Output(Path(self.config.output))
        datasets = find_datasets(self.config)
        check_templates(self.config.templates)
        self.output.check_ownership(SUMMARY_FILES if self.config.formats else SUMMARY_FILES[1:])
        if not self.dry:
            self.lock = self.output.lock()
            self.output.recover()
        self.items = list(items_for(datasets))
        self.stale = [item for item in self.items if self.force or not self._is_published(item)]
        self.batches = _batches(self.stale, self.config.batch_size)
        sizes = [list(map(_unpacked_mb, batch)) for batch in self.batches]
        self._prefix = f"run-{short_hash(str(self.output.root.resolve()))}"
        self.run = Run(
            token=f"{self._prefix}-{secrets.token_hex(4)}",
            output=self.output,
            timeout=self.config.timeout,
            command=self.command,
            datasets=len(self.items),
            batches=[BatchSize(len(batch), sum(batch), max(batch)) for batch in sizes],
            fingerprint=hash_of([self.command, *(item.fingerprint() for item in self.items)]),
            started=started,
        )

    def _is_published(self, item: Item) -> bool:
        manifest = self.output.manifest(item.dataset.name)
        if not manifest or manifest.fingerprint != item.fingerprint() or self.command not in ("fit", manifest.command):
            return False
        return manifest.is_whole(self.output.folder(item.dataset.name))

    @property
    def folder(self) -> Path:
        return self.work / self.run.token

    def nothing_to_do(self) -> bool:
        summary, names = self.output.summary(), {item.dataset.name for item in self.items}
        summarised = summary.fingerprint == self.run.fingerprint and summary.is_whole(self.output.root)
        return (
            summarised
            and not self.stale
            and not self.output.interrupted()
            and (self.command == "fit" or not self.output.removed(names))
        )

    def earlier_folders(self) -> list[Path]:
        return list(self.work.glob(f"{self._prefix}-*"))

    def begin(self) -> None:
        self.output.begin(self.run.token)
        for folder in self.earlier_folders():
            shutil.rmtree(folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        for number, batch in enumerate(self.batches):
            save(self.folder / f"batch-{number}.pickle", batch)
        save(
            self.folder / "datasets.pickle",
            (self.config, [(item.dataset.name, str(item.dataset.path)) for item in self.items]),
        )
        save(self.folder / "run.pickle", self.run)
