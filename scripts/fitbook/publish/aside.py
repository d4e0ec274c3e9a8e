"""What is in the way is never deleted: it moves to .fitbook/kept or .fitbook/removed, and the run says so."""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fitbook.config.datasets import short_hash
from fitbook.load.source import digest
from fitbook.publish.manifest import Manifest
from fitbook.publish.output import Output


def _shut_out(folder: Path) -> int:
    """The permission bits of the classes of user that may not enter this folder."""
    mode = folder.stat().st_mode
    return (0 if mode & stat.S_IXGRP else stat.S_IRWXG) | (0 if mode & stat.S_IXOTH else stat.S_IRWXO)


def keep_edited(output: Output, path: Path, folder: Path) -> Path:
    """Someone changed one of fitbook's files in `folder`, so it is no longer fitbook's to destroy."""
    key = short_hash(str(path.readlink())) if path.is_symlink() else digest(path)[:12]
    kept = output.private / "kept" / f"{key}-{path.name}"
    kept.parent.mkdir(exist_ok=True)
    output.notify(f"kept: {path} may have been edited, so it was moved to {kept}")
    path.replace(kept)
    if not kept.is_symlink() and (private := _shut_out(folder)):
        with suppress(PermissionError):  # a colleague's file
            kept.chmod(stat.S_IMODE(kept.stat().st_mode) & ~private)
    return kept


def remove_if_empty(folder: Path, names: Iterable[str]) -> None:
    """The folders that held these files. The user's own empty folders stay."""
    for parent in sorted({parent for name in names for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (folder / parent).rmdir()


def _place_for(output: Output, name: str, content: str) -> Path:
    place = output.private / "removed" / f"{name}-{short_hash(content)}"
    place.parent.mkdir(exist_ok=True)
    return place


def set_aside(output: Output, name: str, manifest: Manifest, why: str) -> None:
    """Move a whole result. Cut short, it goes on in the next run: the place depends on the manifest alone."""
    folder = output.folder(name)
    present = [file for file in manifest.files if (folder / file).is_symlink() or (folder / file).is_file()]
    if present:
        place = _place_for(output, name, repr(manifest.files))
        place.mkdir(mode=0o777 & ~_shut_out(folder), exist_ok=True)
        output.notify(f"kept: {name}: {why} Its last results are in {place}")
        for file in present:
            (place / file).parent.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(place / file) and not manifest.is_as_written(place, file):
                keep_edited(output, place / file, place)
            elif os.path.lexists(place / file) and not manifest.is_as_written(folder, file):
                keep_edited(output, folder / file, folder)
                continue
            (folder / file).replace(place / file)
    output.record(name).unlink(missing_ok=True)


def remove_orphan(output: Output, name: str, manifest: Manifest) -> None:
    folder = output.folder(name)
    try:
        set_aside(output, name, manifest, "its data file is gone, or the config no longer names it.")
    except PermissionError:
        output.notify(f"kept: {name}: it is no longer a dataset, but {folder} cannot be changed, and so stays.")
        return
    output.log(name).unlink(missing_ok=True)
    remove_if_empty(folder.parent, (f"{name}/{file}" for file in manifest.files))


def adopt_retired(output: Output) -> None:
    """A run of format 1 that was cut short can have left a dataset's folder here, with the user's files in it."""
    retired = output.private / "retired"
    for old in sorted(retired.iterdir()) if retired.is_dir() else ():
        place = output.folder(old.name)
        if place.exists():
            place = _place_for(output, old.name, str(old.stat().st_mtime_ns))
            output.notify(f"kept: {old.name}: what an interrupted run left of its folder is in {place}")
        shutil.move(old, place)
