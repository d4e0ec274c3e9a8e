"""The record of which files in a folder fitbook wrote, and from what."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from fitbook.load.source import digest
from fitbook.publish.run_record import RUN_RECORD, read_run_record

FORMAT = 2  # format 1 lacks `name` and `origin`
MANIFEST = "manifest.json"


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def entry_for(content: bytes) -> list[Any]:
    return [len(content), hashlib.sha256(content).hexdigest()]


def _entry_of_file(path: str) -> list[Any]:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - Path objects would take most of the time
        found = hashlib.file_digest(file, "sha256")
        return [file.tell(), found.hexdigest()]


@dataclass
class Manifest:
    fingerprint: str = ""  # of the inputs. Empty: must be redone
    files: dict[str, Any] = field(default_factory=dict)  # path: [bytes, SHA-256], or null where that is not known
    command: str = "run"  # results of `fitbook fit` belong to no config, and stay when it changes
    overview: dict[str, Any] = field(default_factory=dict)
    format: int = FORMAT
    name: str = ""  # of the dataset. Under any other name, the folder is somebody's copy
    origin: str = ""  # a hash of which config and which data file it came from

    @classmethod
    def parse(cls, content: bytes) -> Self | None:
        try:
            manifest = cls(**json.loads(content))
            inside = all(name[0] != "/" and "../" not in name for name in manifest.files.keys())  # noqa: SIM118
            return manifest if inside and manifest.files and manifest.format <= FORMAT else None
        except (ValueError, TypeError, AttributeError, IndexError):
            return None

    def encode(self) -> bytes:
        return json.dumps(vars(self)).encode()

    def record(self, folder: Path) -> None:
        """List the files of a folder that holds nothing but fitbook's."""
        for parent, _, names in sorted(os.walk(folder)):
            below = f"{parent}/".removeprefix(f"{folder}/")
            for name in sorted(names):
                self.files[below + name] = _entry_of_file(f"{parent}/{name}")

    def is_as_written(self, folder: Path, name: str) -> bool:
        path, entry = folder / name, self.files.get(name)
        try:
            if path.is_symlink() or not path.is_file():
                return False
            if name == RUN_RECORD:
                return read_run_record(path) is not None
            return entry is not None and digest(path) == entry[1]
        except OSError:
            return False

    def is_whole(self, folder: Path, unchanged_until: float = 0) -> bool:
        """Whether every file is as written. One whose inode last changed by `unchanged_until` is not read again."""
        for name, entry in self.files.items():
            try:
                # Path objects would take most of the time of a rerun with nothing to do.
                status = os.lstat(f"{folder}/{name}")
            except OSError:
                return False
            untouched = entry is not None and status.st_size == entry[0] and status.st_ctime <= unchanged_until
            if not untouched and not self.is_as_written(folder, name):
                return False
        return True
