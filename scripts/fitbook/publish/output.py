"""Where things lie in the output folder, and which config and which run may write there."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from fitbook.errors import ConfigError
from fitbook.publish.manifest import MANIFEST, write_atomically

SUMMARY = ""  # in place of a dataset's name: the index, the joined tables and run.json


class Superseded(Exception):
    """A later run has taken over the output folder."""


@dataclass(frozen=True)
class Output:
    root: Path

    @cached_property
    def private(self) -> Path:
        return self.root / ".fitbook"

    @cached_property
    def datasets(self) -> Path:
        return self.root / "datasets"

    def folder(self, name: str) -> Path:
        return self.root if name == SUMMARY else self.datasets / name

    def record(self, name: str) -> Path:
        """fitbook's own copy of a folder's manifest, which outlasts the loss or the editing of the other."""
        return self.private / (MANIFEST if name == SUMMARY else f"datasets/{name}.json")

    def log(self, name: str) -> Path:
        return self.private / "logs" / f"{name}.log"

    def path_to(self, config: Path) -> str:
        """How this folder knows a config. It stays the same when both move together."""
        return os.path.relpath(config.parent.resolve() / config.name, self.root.resolve())

    def check_owner(self, config: Path) -> None:
        record = self.private / "owner"
        owner = os.fsdecode(record.read_bytes()) if record.is_file() else ""
        if owner and (self.root / owner).resolve() != config.resolve():
            raise ConfigError(
                f"{self.root} holds the results of another config, {os.path.relpath((self.root / owner).resolve())}. "
                f"Give {config} a folder of its own, as in `output: {self.root}-{config.stem}`. If it takes the "
                f"other's place, delete {record} and run again: earlier results are then kept aside."
            )

    def claim(self, config: Path) -> str:
        """Call with the lock held. Returns the owner's path from here."""
        self.check_owner(config)
        record = self.private / "owner"
        if not (record.is_file() and record.stat().st_size):
            write_atomically(record, os.fsencode(self.path_to(config)))
        return os.fsdecode(record.read_bytes())

    def lock(self) -> IO[bytes]:
        """Held until the returned file is closed or the process ends, however it ends."""
        try:
            self.private.mkdir(parents=True, exist_ok=True)
            file = (self.private / "lock").open("ab")
        except OSError as error:
            raise ConfigError(f"The output folder {self.root} cannot be written: {error.strerror}.") from None
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise ConfigError(
                f"Another fitbook run is writing to {self.root}. Wait for it, or choose another output."
            ) from None
        return file

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """One process at a time changes what is published."""
        with (self.private / "publishing").open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def interrupted(self) -> bool:
        return (self.private / "current").exists()

    def require_current(self, token: str) -> None:
        """A job can outlive its run, above all on a cluster. Only the current run's jobs get past here."""
        if not self.interrupted() or (self.private / "current").read_bytes() != token.encode():
            raise Superseded(f"A later run has taken over {self.root}.")

    def begin(self, token: str) -> None:
        with self.exclusive():
            write_atomically(self.private / "current", token.encode())

    def finish(self) -> None:
        shutil.rmtree(self.private / "staging", ignore_errors=True)
        (self.private / "current").unlink()

    def staging(self, token: str, name: str) -> Path:
        self.require_current(token)
        folder = self.private / "staging" / token / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def notify(self, text: str) -> None:
        """Leave a line for standard error. It waits in a file, so that a run that is killed cannot swallow it."""
        with (self.private / "notices").open("a", encoding="utf-8", errors="replace") as file:
            file.write(text + "\n")

    def take_notices(self) -> list[str]:
        path = self.private / "notices"
        lines = path.read_text("utf-8", "replace").splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return list(dict.fromkeys(lines))
