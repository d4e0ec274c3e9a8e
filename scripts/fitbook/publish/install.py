"""Put staged files in the place of the published ones.

They are replaced one by one, so that the user's files and folders beside them are never moved. The staged folder is
first renamed into .fitbook/pending, which commits it: if the process dies after that, the next one finishes the work.
"""

import os
import shutil
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fitbook.errors import FitbookError, is_full_disk
from fitbook.load.source import digest
from fitbook.publish.aside import adopt_retired, keep_edited, remove_if_empty, set_aside
from fitbook.publish.manifest import MANIFEST, Manifest, entry_for, write_atomically
from fitbook.publish.output import SUMMARY, Output
from fitbook.publish.published import published, published_summary
from fitbook.words import listing

_PENDING_SUMMARY = ".summary"  # no dataset's name starts with a dot
_PREVIOUS = ".previous.json"


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """So that stopping a run leaves no folder half old and half new."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda number, _: received.append(number)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers):
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def publishing(output: Output, token: str) -> Iterator[None]:
    with output.exclusive(), _signals_deferred():
        output.require_current(token)
        _finish_pending(output)
        yield


def recover(output: Output) -> None:
    """Shut out any earlier run's jobs, and finish what they left half done."""
    with output.exclusive():
        if output.interrupted():
            (output.private / "current").write_text("")
        _finish_pending(output)
        adopt_retired(output)
        shutil.rmtree(output.private / "staging", ignore_errors=True)


def _finish_pending(output: Output) -> None:
    parent = output.private / "pending"
    for pending in sorted(parent.iterdir()) if parent.is_dir() else ():
        try:
            _apply(output, SUMMARY if pending.name == _PENDING_SUMMARY else pending.name, pending)
        except OSError as error:
            if is_full_disk(error):
                raise


def _is_same(path: Path, manifest: Manifest, name: str) -> bool:
    entry = manifest.files.get(name)
    return entry is not None and not path.is_symlink() and path.is_file() and digest(path) == entry[1]


def _replace_files(output: Output, folder: Path, pending: Path, previous: Manifest, manifest: Manifest) -> None:
    for name in dict.fromkeys([*previous.files, *manifest.files]):
        source, target = pending / name, folder / name
        if name == MANIFEST or (name in manifest.files and not source.exists()):
            continue
        _replace_file(output, folder, name, source, previous, _is_same(target, manifest, name))
    remove_if_empty(folder, previous.files.keys() - manifest.files.keys())


def _replace_file(output: Output, folder: Path, name: str, source: Path, previous: Manifest, same: bool) -> None:
    """With no `source`, the file is one that the new result lacks."""
    target, wanted = folder / name, source.exists()
    if target.is_symlink() or target.is_file():
        if not same and not previous.is_as_written(folder, name):
            keep_edited(output, target, folder)
        elif not wanted:
            target.unlink()
    if wanted:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)


def _apply(output: Output, name: str, pending: Path) -> None:
    """Each step can be repeated."""
    folder = output.folder(name)
    try:
        if (pending / MANIFEST).exists():
            content = (pending / MANIFEST).read_bytes()
            manifest = Manifest.parse(content) or Manifest()
            previous = Manifest.parse((pending / _PREVIOUS).read_bytes()) or Manifest()
            _replace_files(output, folder, pending, previous, manifest)
            write_record(output, name, content)
            if name != SUMMARY:
                manifest.files[MANIFEST] = entry_for(content)
                same = _is_same(folder / MANIFEST, manifest, MANIFEST)
                _replace_file(output, folder, MANIFEST, pending / MANIFEST, previous, same)
    except OSError as error:
        # Given up, the result is not whole and is redone. Left pending, it would stop every other dataset.
        if not is_full_disk(error):
            shutil.rmtree(pending)
        raise
    (pending / MANIFEST).unlink(missing_ok=True)
    shutil.rmtree(pending)


def write_record(output: Output, name: str, content: bytes) -> None:
    output.record(name).parent.mkdir(exist_ok=True)
    write_atomically(output.record(name), content)


def _check_way_is_clear(folder: Path, previous: Manifest, manifest: Manifest) -> None:
    """Before anything moves, so that a result is replaced whole or not at all."""
    parents = {parent for name in (*previous.files, *manifest.files) for parent in Path(name).parents}
    for parent in sorted(parents):
        path = folder / parent
        if os.path.lexists(path) and not (path.is_dir() and os.access(path, os.R_OK | os.W_OK | os.X_OK)):
            what = f"{parent}/ in its results folder" if parent.name else "its results folder"
            raise FitbookError(f"fitbook cannot write to {what}.", f"Check what {path} is, and its permissions.")
    clashes = [
        name
        for name in manifest.files
        if os.path.lexists(folder / name)
        and ((folder / name).is_dir() or not (name in previous.files or _is_same(folder / name, manifest, name)))
    ]
    if clashes:
        raise FitbookError(
            f"fitbook did not write {listing(clashes, 3)} in its results folder and will not overwrite it.",
            f"Move it out of {folder}.",
        )


def _inherit_modes(folder: Path, staged: Path, manifest: Manifest) -> None:
    """A report that was made private stays so."""
    for name in manifest.files:
        with suppress(FileNotFoundError):
            if stat.S_ISREG(mode := (folder / name).lstat().st_mode):
                (staged / name).chmod(stat.S_IMODE(mode))


def _commit(output: Output, name: str, staged: Path, previous: Manifest) -> None:
    pending = output.private / "pending" / (name or _PENDING_SUMMARY)
    pending.parent.mkdir(exist_ok=True)
    (staged / _PREVIOUS).write_bytes(previous.encode())
    staged.rename(pending)
    _apply(output, name, pending)


def _why_set_aside(previous: Manifest, manifest: Manifest) -> str:
    """Only a result of the same config and the same data file is simply replaced."""
    if previous.origin == manifest.origin or previous.fingerprint == manifest.fingerprint != "":
        return ""
    if not previous.origin:
        return "it had results from an earlier fitbook, or with no manifest."
    return f"it had results of `fitbook {previous.command}` from another file or config."


def publish_dataset(output: Output, staged: Path, manifest: Manifest) -> None:
    """Call while publishing."""
    name, content = manifest.name, manifest.encode()
    folder, previous = output.folder(name), published(output, name)
    (staged / MANIFEST).write_bytes(content)
    manifest.files[MANIFEST] = entry_for(content)
    if previous == manifest and manifest.is_whole(folder):
        return
    if not os.path.lexists(folder):
        folder.parent.mkdir(exist_ok=True)
        write_record(output, name, content)
        staged.rename(folder)
        return
    if folder.is_symlink():
        raise FitbookError("Its results folder is a link that fitbook did not make.", f"Move {folder} away.")
    _check_way_is_clear(folder, previous or Manifest(), manifest)
    _inherit_modes(folder, staged, manifest)
    if previous and (why := _why_set_aside(previous, manifest)):
        set_aside(output, name, previous, why)
    _commit(output, name, staged, previous or Manifest())


def publish_summary(output: Output, staged: Path, manifest: Manifest) -> None:
    """Call while publishing."""
    previous = published_summary(output)
    _check_way_is_clear(output.root, previous, manifest)
    _inherit_modes(output.root, staged, manifest)
    (staged / MANIFEST).write_bytes(manifest.encode())
    _commit(output, SUMMARY, staged, previous)
