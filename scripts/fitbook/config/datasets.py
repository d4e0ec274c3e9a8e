"""Expand the config's paths and globs into named datasets."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fitbook.config.globs import Matches, Unlisted, expand_path
from fitbook.config.schema import Config, DatasetSpec, Settings
from fitbook.errors import ConfigError
from fitbook.words import count, fold, printable, quote

_NAME_BYTES = 180


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path
    spec: DatasetSpec
    settings: Settings

    @property
    def file_name(self) -> str:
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

    def checked(self) -> Self:
        if self.problems:
            raise ConfigError("\n".join(self.problems))
        return self


def survey(config: Config) -> Survey:
    entries, unlisted, problems = [], list[Unlisted](), list[str]()
    for spec in config.datasets:
        matches = expand_path(spec.path, Path(config.output)) if "\0" not in spec.path else Matches()
        files = matches.files
        unlisted += [each for each in matches.unlisted if each not in unlisted]
        if not files and not matches.unlisted:
            problems.append(f"path: {quote(spec.path)} matches no file under {Path.cwd()}.")
        if spec.name and len(files) > 1:
            problems.append(
                f"name: {quote(spec.name)} names one file, but {quote(spec.path)} matches {count(len(files), 'file')}."
            )
        entries += [(path, spec) for path in files]
    settings, names = config.settings, _name_all(entries, problems)
    datasets = [Dataset(name, path, spec, settings) for name, (path, spec) in zip(names, entries)]
    if not datasets:
        problems += [f"path: {each.folder} cannot be listed: {each.reason}." for each in unlisted]
    return Survey(datasets, unlisted, problems)


def find_datasets(config: Config) -> list[Dataset]:
    return survey(config).checked().datasets
