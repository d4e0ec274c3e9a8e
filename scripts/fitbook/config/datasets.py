"""Expand the config's paths and globs into named datasets."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from fitbook.config.globs import Matches, Unlisted, expand_path, has_wildcard, names_own_table
from fitbook.config.graph import Graph, graph_of
from fitbook.config.schema import Config, DatasetSpec, Settings
from fitbook.errors import ConfigError
from fitbook.words import count, fold, listing, printable, quote

_NAME_BYTES = 180
_IN_OUTPUT = "is among this config's own results, so it would always be one run out of date."


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path  # means nothing with `from`
    spec: DatasetSpec
    settings: Settings
    handed_on: tuple[str, ...] = ()  # the columns that other datasets want of its layout

    @property
    def file_name(self) -> str:
        """What messages call its input."""
        if sources := self.spec.sources:
            return printable(f"the results of {listing(sources.datasets, 4)}")
        return printable(self.path.name)


def safe_name(text: str) -> str:
    """A name that is one visible folder on any common file system."""
    name = re.sub(r"[/\\\t\n\ufffd]|^[.\s]+|[.\s]+$", "_", printable(unicodedata.normalize("NFC", text))) or "_"
    if len(name.encode()) > _NAME_BYTES:
        name = f"{name.encode()[: _NAME_BYTES - 9].decode(errors='ignore')}-{short_hash(name)}"
    return name


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def file_stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _folders(path: Path, depth: int) -> str:
    return "-".join([*path.parent.parts[-depth:], file_stem(path)]).lstrip("/-")


# Ways to tell apart files with one stem, most readable first.
_NAMINGS: list[Callable[[Path, DatasetSpec], str]] = [
    lambda path, spec: file_stem(path),
    lambda path, spec: "-".join(filter(None, [file_stem(path), spec.sheet])),
    lambda path, spec: _folders(path, 1),
    lambda path, spec: path.name,
    lambda path, spec: _folders(path, 2),
    lambda path, spec: f"{file_stem(path)}-{short_hash(f'{path} {spec.model_dump_json()}')}",
]


def _name_all(entries: list[tuple[Path, DatasetSpec]], problems: list[str]) -> list[str]:
    chosen = [safe_name(spec.name or file_stem(path)) for path, spec in entries]
    clashes = defaultdict(list)
    for index, name in enumerate(chosen):
        clashes[fold(name)].append(index)
    taken = set(clashes)
    for indices in (indices for indices in clashes.values() if len(indices) > 1):
        unnamed = [index for index in indices if entries[index][1].name is None]
        for naming in _NAMINGS if len(indices) - len(unnamed) < 2 else []:
            candidates = [safe_name(naming(*entries[index])) for index in unnamed]
            keys = set(map(fold, candidates))
            if len(keys) == len(unnamed) and not keys & taken:
                taken |= keys
                for index, name in zip(unnamed, candidates):
                    chosen[index] = name
                break
        else:
            problems.append(f"Several datasets are called {quote(chosen[indices[0]])}. Give each its own name.")
    return chosen


@dataclass(frozen=True)
class Survey:
    """What a config's paths lead to."""

    datasets: list[Dataset]
    unlisted: list[Unlisted]
    problems: list[str]  # of the config
    graph: Graph = field(default_factory=Graph)

    def checked(self) -> Self:
        if self.problems:
            raise ConfigError("\n".join(self.problems))
        return self


def _path_problems(spec: DatasetSpec, matches: Matches, output: Path) -> Iterator[str]:
    files = matches.files
    # A glob passes over fitbook's tables, and may find files of the user's beside them.
    if not (files and has_wildcard(spec.path)) and names_own_table(spec.path, output):
        yield f"path: {quote(spec.path)} {_IN_OUTPUT} Use from, as in from: {{datasets: NAME, model: MODEL}}."
    elif not files and not matches.unlisted:
        yield f"path: {quote(spec.path)} matches no file under {Path.cwd()}."
    if spec.name and len(files) > 1:
        yield f"name: {quote(spec.name)} names one file, but {quote(spec.path)} matches {count(len(files), 'file')}."


def survey(config: Config) -> Survey:
    output = Path(config.output)
    entries: list[tuple[Path, DatasetSpec]] = []
    unlisted: list[Unlisted] = []
    partly_listed: list[DatasetSpec] = []
    problems: list[str] = []
    for spec in config.datasets:
        problems += [f"{quote(path)} {_IN_OUTPUT}" for path in spec.side_files if names_own_table(path, output)]
        if spec.sources:
            entries.append((Path(), spec))
            continue
        matches = expand_path(spec.path, output) if "\0" not in spec.path else Matches()
        unlisted += [each for each in matches.unlisted if each not in unlisted]
        partly_listed += [spec] if matches.unlisted else []
        problems += _path_problems(spec, matches, output)
        entries += [(path, spec) for path in matches.files]
    settings, names = config.settings, _name_all(entries, problems)
    datasets = [Dataset(name, path, spec, settings) for name, (path, spec) in zip(names, entries)]
    if all(dataset.spec.sources for dataset in datasets):
        problems += [f"path: {each.folder} cannot be listed: {each.reason}." for each in unlisted]
    graph = graph_of({dataset.name: dataset.spec for dataset in datasets}, partly_listed)
    return Survey(datasets, unlisted, problems + graph.problems, graph)
