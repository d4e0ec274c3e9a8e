"""Tell what fitbook published from what the user put there."""

import csv
import io
import os
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from fitbook.errors import ConfigError
from fitbook.prepare.source_rows import CARRIED
from fitbook.publish.manifest import MANIFEST, Manifest, entry_for
from fitbook.publish.output import SUMMARY, Output
from fitbook.publish.run_record import RUN_RECORD, START, read_run_record
from fitbook.render.stamp import is_our_workbook
from fitbook.tables import COLUMNS, COMBINED, PREPARED
from fitbook.words import listing

_HEAD_BYTES = 4096
_FONT_LIST = re.compile(rb"Liberation Sans(,|', ')DejaVu Sans")  # the second spelling is that of earlier releases


def summary_files(formats: Collection[str]) -> list[str]:
    pages = ["index.html"] if {"html", "pdf"} & set(formats) else []
    workbooks = ["results.xlsx"] if "xlsx" in formats else []
    return [*pages, *workbooks, RUN_RECORD, *(f"tables/{table}.csv" for table in COMBINED)]


def _read(path: Path, size: int = -1) -> bytes:
    try:
        with open(path, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            return file.read(size)
    except OSError:
        return b""


def _name_in_tables(folder: Path) -> str | None:
    """The dataset that a folder's own tables speak of."""
    for table in ("status", "models"):
        head = _read(folder / f"tables/{table}.csv", _HEAD_BYTES).decode(errors="replace")
        with suppress(csv.Error, ValueError, IndexError):
            header, first, *_ = csv.reader(io.StringIO(head))
            if tuple(header[:4]) == COLUMNS[table][:4]:
                return first[0]
    return None


def _speaks_of(folder: Path, name: str) -> bool:
    return _name_in_tables(folder) in (name, f"'{name}")  # a name that looks like a formula has an apostrophe


def _without_manifest(folder: Path) -> Manifest:
    """The files that fitbook would have written. With no hashes, each is treated as edited, and so is kept."""
    pages = [str(path.relative_to(folder)) for path in sorted(folder.glob("groups-[0-9][0-9][0-9]*.*"))]
    pages += [path.name for path in sorted(folder.glob("gallery-[0-9][0-9][0-9].*"))]
    names = [
        "report.html",
        "report.pdf",
        *(["report.xlsx"] if is_our_workbook(_read(folder / "report.xlsx")) else []),
        *pages,
        MANIFEST,
        CARRIED,
        *(f"tables/{table}.csv" for table in (PREPARED, *reversed(COLUMNS))),
    ]
    figures = [str(path.relative_to(folder)) for path in sorted(folder.glob("figures/*.svg"))]
    # The user's own figures lack fitbook's font list.
    own = [name for name in figures if _FONT_LIST.search(_read(folder / name))]
    own += [name.removesuffix("svg") + "png" for name in own]
    return Manifest(files=dict.fromkeys([*own, *names]), command="")


def published(output: Output, name: str) -> Manifest | None:
    """What fitbook last published under this name, with manifest.json as the last of its files."""
    content = _read(output.record(name))
    manifest = Manifest.parse(content)
    if not manifest:
        # A copy made without hidden folders, or a folder of format 1.
        folder = output.folder(name)
        content = _read(folder / MANIFEST)
        manifest = Manifest.parse(content)
        if not manifest:
            return _without_manifest(folder) if _speaks_of(folder, name) else None
        if not (manifest.name == name if manifest.name else _speaks_of(folder, name)):
            return None
    manifest.files[MANIFEST] = entry_for(content)
    return manifest


def published_summary(output: Output) -> Manifest:
    if manifest := Manifest.parse(_read(output.record(SUMMARY))):
        return manifest
    ours = _read(output.root / RUN_RECORD, len(START)) == START or _name_in_tables(output.root) is not None
    formats = ["html", "xlsx"] if is_our_workbook(_read(output.root / "results.xlsx")) else ["html"]
    return Manifest(files=dict.fromkeys(summary_files(formats) if ours else ()))


def check_summary_is_ours(output: Output, names: Collection[str]) -> None:
    ours = published_summary(output).files
    if foreign := [output.root / name for name in names if name not in ours and os.path.lexists(output.root / name)]:
        raise ConfigError(
            f"fitbook did not write {listing(foreign)} and will not overwrite it. Move it, or choose another output."
        )


def last_checked(output: Output) -> float:
    """When a run last found every result as written, in seconds since 1970; 0 if none has."""
    record = read_run_record(output.root / RUN_RECORD)
    if record is None or not published_summary(output).fingerprint:
        return 0
    return datetime.fromisoformat(record["finished"]).timestamp()


def is_whole(output: Output, name: str, manifest: Manifest, checked: float) -> bool:
    """A file changed since it was published has a later ctime than its manifest; a copy, than the last check."""
    folder = output.folder(name)
    try:
        return manifest.is_whole(folder, min(checked, os.lstat(f"{folder}/{MANIFEST}").st_ctime))
    except OSError:
        return False


def orphans(output: Output, names: Collection[str]) -> dict[str, Manifest]:
    """The results of datasets that the config once had and has no longer."""
    parent = output.datasets
    others = sorted(set(os.listdir(parent)) - set(names)) if parent.is_dir() else []  # noqa: PTH208
    found = {name: published(output, name) for name in others if not (parent / name).is_symlink()}
    return {name: manifest for name, manifest in found.items() if manifest and manifest.command == "run"}
