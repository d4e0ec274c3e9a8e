"""What a dataset's results depend on, by content: its files, its settings, the templates and the code."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from fitbook.config.datasets import Dataset, Survey
from fitbook.config.templates import template_folders
from fitbook.load.needs import request_before_preparing
from fitbook.load.source import file_digest
from fitbook.resources import PACKAGE
from fitbook.validation.source_names import layout_names
from fitbook.versions import versions


def hash_of(parts: Iterable[object]) -> str:
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()


@dataclass(frozen=True)
class Item:
    """A dataset to be processed."""

    dataset: Dataset
    settings_hash: str
    digests: dict[str, str]  # of its own file and its side files, when the run was planned
    sources: list[Dataset] = field(default_factory=list)  # with `from`, as are the next three
    wave: int = 0
    lineage: str = ""  # a hash of the fingerprints that its sources are to have
    is_incomplete: bool = False  # some of its sources may lie in a folder that cannot be listed

    def fingerprint(self, as_read: dict[str, str] | None = None, lineage: str | None = None) -> str:
        """A file can change, go or come between planning and reading, and what was read is what counts."""
        digests = self.digests if as_read is None else as_read
        names = [self.dataset.name, self.dataset.file_name, *self.dataset.handed_on]
        names.append(self.lineage if lineage is None else lineage)
        return hash_of([self.settings_hash, *names, *(digests.get(path, "") for path in self.digests)])


def lineage_of(fingerprints: Iterable[str], is_incomplete: bool) -> str:
    return hash_of([is_incomplete, *fingerprints])


def _software_hash(templates: str | None) -> str:
    files = [(PACKAGE, path) for path in PACKAGE.rglob("*.py")]
    files += [(folder, path) for folder in template_folders(templates) for path in folder.rglob("*") if path.is_file()]
    return hash_of([versions(), *sorted((str(path.relative_to(folder)), file_digest(path)) for folder, path in files)])


def with_columns_to_hand_on(found: Survey) -> dict[str, Dataset]:
    """By name. A layout's column that nothing uses is not read, so a source must be told what its readers use."""
    datasets = {dataset.name: dataset for dataset in found.datasets}
    for reader, sources in found.graph.sources.items():
        spec = datasets[reader].spec
        assert spec.sources
        request = request_before_preparing(spec)
        by_entry: dict[int, set[str]] = {}
        for source in (datasets[name] for name in sources if datasets[name].spec.layout):
            if id(source.spec) not in by_entry:
                by_entry[id(source.spec)] = layout_names(
                    [*request.wanted, *request.optional], spec.sources, source.spec
                )
            datasets[source.name] = replace(
                source, handed_on=tuple(sorted({*source.handed_on, *by_entry[id(source.spec)]}))
            )
    return datasets


def _add_sources(items: dict[str, Item], found: Survey) -> None:
    """Wave by wave, so that a fingerprint covers those of its sources, and theirs."""
    graph = found.graph
    for name in sorted(graph.waves, key=graph.waves.__getitem__):
        sources = [items[source] for source in graph.sources[name]]
        is_incomplete = name in graph.incomplete
        items[name] = replace(
            items[name],
            sources=[source.dataset for source in sources],
            wave=graph.waves[name],
            lineage=lineage_of((source.fingerprint() for source in sources), is_incomplete),
            is_incomplete=is_incomplete,
        )


def items_for(found: Survey) -> list[Item]:
    settings = found.datasets[0].settings
    shared = [_software_hash(settings.templates), settings.model_dump_json(exclude={"templates"})]
    hashes: dict[int, str] = {}
    digests: dict[str, str] = {}
    items = {}
    for dataset in with_columns_to_hand_on(found).values():
        if id(dataset.spec) not in hashes:
            hashes[id(dataset.spec)] = hash_of([*shared, dataset.spec.model_dump_json(exclude={"path", "name"})])
        paths = [] if dataset.spec.sources else [str(dataset.path)]
        paths += [str(Path(path)) for path in dataset.spec.side_files]
        digests |= {path: file_digest(Path(path)) for path in paths if path not in digests}
        items[dataset.name] = Item(dataset, hashes[id(dataset.spec)], {path: digests[path] for path in paths})
    _add_sources(items, found)
    return list(items.values())
