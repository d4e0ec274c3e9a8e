"""Expand a path's wildcards. Unlike the glob module, this ends on a loop of links and reports what it cannot list."""

import fnmatch
import os
import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from fitbook.tables import COLUMNS, PREPARED

_WILDCARD = re.compile(r"[*?[]")
_REPORT_FILE = re.compile(
    r"(report|(groups|gallery)-\d+)\.(html|pdf)|(report|results)\.xlsx|index\.html|(manifest|run|values)\.json"
)
_TABLE_STARTS = tuple(",".join(columns[:5]).encode() for columns in COLUMNS.values())


@dataclass(frozen=True)
class Unlisted:
    """A folder that may hold data, and why it could not be listed."""

    folder: Path
    reason: str


@dataclass
class Matches:
    files: list[Path] = field(default_factory=list)
    unlisted: list[Unlisted] = field(default_factory=list)


def _holds_results(folder: Path) -> bool:
    return (folder / "tables/status.csv").is_file() and any(
        (folder / name).exists() for name in ("manifest.json", "run.json")
    )


def _starts_like_a_table(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(100).startswith(_TABLE_STARTS)


def _is_result(real: Path, output: Path, tables_wanted: bool) -> bool:
    """Whether fitbook wrote this file, into any output. Another output's tables are data if the glob names them."""
    ours, parent = real.is_relative_to(output), real.parent
    try:
        if ".fitbook" in real.parts:
            return True
        if parent.name == "tables" and (ours or not tables_wanted):
            return (real.stem in (*COLUMNS, PREPARED) and _holds_results(parent.parent)) or _starts_like_a_table(real)
        if parent.name == "figures" and real.suffix == ".svg":
            return _holds_results(parent.parent)
        if _REPORT_FILE.fullmatch(real.name):
            return _holds_results(parent)
        return ours and _starts_like_a_table(real)
    except OSError:
        return False  # as a dataset, it fails with the reason


def _any_case_suffix(name: str) -> str:
    suffix = found[0] if (found := re.search(r"(\.[A-Za-z]+)+$", name)) else ""
    either = "".join(f"[{letter.lower()}{letter.upper()}]" if letter != "." else letter for letter in suffix)
    return name.removesuffix(suffix) + either


def _matches(name: str, part: str) -> bool:
    # As in a shell, a wildcard passes over hidden names. Excel keeps a ~$ lock file beside each open workbook.
    skipped = (name.startswith(".") and not part.startswith(".")) or name.startswith("~$") or name == "lost+found"
    return not skipped and fnmatch.fnmatchcase(name, part)


class _Search:
    def __init__(self, parts: list[str], output: Path) -> None:
        self.parts = parts
        self.output = output.resolve()
        self.files: dict[tuple[Path, str], Path] = {}  # by the real file and its name
        self.unlisted: dict[Path, Unlisted] = {}
        self.visited: set[tuple[Path, int]] = set()
        # Links wait until all plain folders are done, so that a file goes by its own path if it has one.
        self.waiting: deque[tuple[Path, int]] = deque()

    def _enter(self, folder: Path, depth: int) -> None:
        if os.path.islink(folder):  # noqa: PTH114 - it must not raise where a parent is closed
            self.waiting.append((folder, depth))
        else:
            self.waiting.appendleft((folder, depth))

    def _list(self, folder: Path) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                return sorted(entries, key=lambda entry: entry.name, reverse=True)
        except (FileNotFoundError, NotADirectoryError):
            for link in (folder, *folder.parents):
                if link.is_symlink() and not link.exists():
                    self.unlisted[link] = Unlisted(link, "it is a link that leads nowhere")
        except OSError as error:
            self.unlisted[folder] = Unlisted(folder, str(error.strerror).lower())
        return []

    def _add(self, path: Path, real: Path) -> None:
        if not _is_result(real, self.output, "tables" in self.parts):
            self.files.setdefault((real, path.name), path)

    def _visit(self, folder: Path, depth: int) -> None:
        part, last = self.parts[depth], depth == len(self.parts) - 1
        if not last and not _WILDCARD.search(part):
            self._enter(folder / part, depth + 1)
            return
        real = Path(os.path.realpath(folder))
        if (real, depth) in self.visited:
            return
        self.visited.add((real, depth))
        if part == "**":
            self._visit(folder, depth + 1)
        for entry in self._list(folder):
            if not _matches(entry.name, part):
                continue
            path, link = folder / entry.name, entry.is_symlink()
            is_folder = os.path.isdir(path) if link else entry.is_dir()  # noqa: PTH112
            if last:
                if not is_folder:
                    self._add(path, Path(os.path.realpath(path)) if link else real / entry.name)
            elif is_folder or (link and not os.path.exists(path) and not path.suffix[1:].isalpha()):  # noqa: PTH110
                self._enter(path, depth + (part != "**"))

    def run(self, start: Path) -> Matches:
        self.waiting.append((start, 0))
        while self.waiting:
            self._visit(*self.waiting.popleft())
        return Matches(sorted(self.files.values(), key=str), [self.unlisted[path] for path in sorted(self.unlisted)])


def has_wildcard(pattern: str) -> bool:
    return bool(_WILDCARD.search(pattern))


def names_own_table(pattern: str, output: Path) -> bool:
    """Whether the path, or the glob, spells out a table that fitbook writes into this output."""
    if "\0" in pattern:
        return False
    real = Path(os.path.realpath(os.path.expanduser(pattern)))  # noqa: PTH111 - it must not raise for an unknown user
    root = output.resolve()
    if not real.is_relative_to(root) or real == root:
        return False
    *folders, name = real.relative_to(root).parts
    if "**" in (*folders, name):
        return not Path.cwd().is_relative_to(root)  # there, everything lies in the output
    places: list[tuple[str, ...]]
    if len(folders) == 3:
        places = [("datasets", folders[1], "tables", f"{table}.csv") for table in (*COLUMNS, PREPARED)]
    else:
        places = [("tables", f"{table}.csv") for table in COLUMNS if len(folders) == 1]
    parts = (*folders, name)
    return any(all(own == part or _matches(own, part) for own, part in zip(place, parts)) for place in places)


def expand_path(pattern: str, output: Path) -> Matches:
    """A path with no wildcard, or the name of a file that exists, is that file."""
    path = Path(pattern).expanduser() if pattern.startswith("~/") else Path(pattern)
    if not _WILDCARD.search(pattern) or os.path.exists(path):  # noqa: PTH110
        return Matches([path])
    parts = list(path.parts[1:] if path.anchor else path.parts)
    if parts[-1] == "**":
        parts.append("*")
    parts[-1] = _any_case_suffix(parts[-1])
    return _Search(parts, output).run(Path(path.anchor))
