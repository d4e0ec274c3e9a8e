"""The record of which files in a folder fitbook wrote, and from what."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from fitbook.load.source import digest

FORMAT = 1
MANIFEST = "manifest.json"


def files_under(folder: Path) -> list[str]:
    """Relative paths. A link counts as a file and is never followed."""
    found = []
    for parent, folders, files in os.walk(folder):
        prefix = parent[len(str(folder)) + 1 :]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        found += [f"{prefix}/{name}" if prefix else name for name in (*files, *links)]
    return sorted(found)


def write_atomically(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(text.encode())
    partial.replace(path)


@dataclass
class Manifest:
    fingerprint: str = ""  # empty: must be redone
    files: dict[str, Any] = field(default_factory=dict)  # path: [bytes, SHA-256], or null where that is not kept
    command: str = "run"  # `fitbook fit` results are not part of a config, and are never pruned
    overview: dict[str, Any] = field(default_factory=dict)
    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            stored = json.loads(path.read_bytes())
            return cls(**stored) if stored["format"] == FORMAT and isinstance(stored["files"], dict) else None
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def write(self, path: Path) -> None:
        write_atomically(path, json.dumps(vars(self)))

    def record(self, folder: Path) -> None:
        self.files = {name: [(folder / name).stat().st_size, digest(folder / name)] for name in files_under(folder)}

    def is_whole(self, folder: Path) -> bool:
        try:
            return all(entry is None or size == entry[0] for size, entry in self._sizes(folder))
        except OSError:
            return False

    def _sizes(self, folder: Path) -> list[tuple[int, Any]]:
        # Path objects would take most of the time of a rerun with nothing to do.
        return [(os.stat(f"{folder}/{name}").st_size, entry) for name, entry in self.files.items()]  # noqa: PTH116

    def was_edited(self, folder: Path, name: str) -> bool:
        path, entry = folder / name, self.files[name]
        return path.is_symlink() or (entry is not None and digest(path) != entry[1])
