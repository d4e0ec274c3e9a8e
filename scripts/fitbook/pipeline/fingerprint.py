"""What a dataset's results depend on, by content: its files, its settings, the templates and the code."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fitbook.config.datasets import Dataset
from fitbook.config.templates import template_folders
from fitbook.load.source import file_digest
from fitbook.resources import PACKAGE
from fitbook.versions import versions


def hash_of(parts: Iterable[object]) -> str:
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()


@dataclass(frozen=True)
class Item:
    """A dataset to be processed."""

    dataset: Dataset
    settings_hash: str
    digests: dict[str, str]  # of its own file and its side files, when the run was planned

    def fingerprint(self, as_read: dict[str, str] | None = None) -> str:
        """A file can change, go or come between planning and reading, and what was read is what counts."""
        digests = self.digests if as_read is None else as_read
        names = [self.dataset.name, self.dataset.file_name]
        return hash_of([self.settings_hash, *names, *(digests.get(path, "") for path in self.digests)])


def _software_hash(templates: str | None) -> str:
    files = [(PACKAGE, path) for path in PACKAGE.rglob("*.py")]
    files += [(folder, path) for folder in template_folders(templates) for path in folder.rglob("*") if path.is_file()]
    return hash_of([versions(), *sorted((str(path.relative_to(folder)), file_digest(path)) for folder, path in files)])


def items_for(datasets: list[Dataset]) -> Iterator[Item]:
    settings = datasets[0].settings
    shared = [_software_hash(settings.templates), settings.model_dump_json(exclude={"templates"})]
    hashes: dict[int, str] = {}
    digests: dict[str, str] = {}
    for dataset in datasets:
        if id(dataset.spec) not in hashes:
            hashes[id(dataset.spec)] = hash_of([*shared, dataset.spec.model_dump_json(exclude={"path", "name"})])
        paths = [str(dataset.path), *(str(Path(path)) for path in dataset.spec.side_files)]
        digests |= {path: file_digest(Path(path)) for path in paths if path not in digests}
        yield Item(dataset, hashes[id(dataset.spec)], {path: digests[path] for path in paths})
