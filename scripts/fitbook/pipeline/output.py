"""The output folder. Whatever stops a run, each report is whole, and no file of the user's is lost."""

import fcntl
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fitbook.errors import ConfigError, FitbookError
from fitbook.load.source import digest
from fitbook.pipeline.manifest import MANIFEST, Manifest, files_under, write_atomically
from fitbook.tables import COMBINED
from fitbook.words import listing

SUMMARY_FILES = ("index.html", "run.json", *(f"tables/{table}.csv" for table in COMBINED))


class Superseded(Exception):
    """A later run has taken over the output folder."""


@dataclass(frozen=True)
class Output:
    root: Path

    @property
    def private(self) -> Path:
        return self.root / ".fitbook"

    def folder(self, name: str) -> Path:
        return self.root / "datasets" / name

    def manifest(self, name: str) -> Manifest | None:
        return Manifest.read(self.folder(name) / MANIFEST)

    def summary(self) -> Manifest:
        if manifest := Manifest.read(self.private / MANIFEST):
            return manifest
        # A copy made without hidden folders is still ours.
        record = self.root / "run.json"
        ours = record.is_file() and record.read_bytes().startswith(b'{\n "fitbook":')
        return Manifest(files=dict.fromkeys(SUMMARY_FILES if ours else ()))

    def interrupted(self) -> bool:
        return (self.private / "current").exists()

    def check_ownership(self, names: Collection[str]) -> None:
        ours = self.summary().files
        if foreign := [str(self.root / name) for name in names if name not in ours and (self.root / name).exists()]:
            raise ConfigError(
                f"fitbook did not write {listing(foreign)} and will not overwrite it. Move it, "
                "or choose another output."
            )

    def lock(self) -> IO[bytes]:
        """Held until the returned file is closed or the process ends, however it ends."""
        try:
            self.private.mkdir(parents=True, exist_ok=True)
            file = (self.private / "lock").open("ab")
        except OSError as error:
            raise ConfigError(f"The output folder {self.root} cannot be written: {error.strerror}.") from None
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise ConfigError(
                f"Another fitbook run is writing to {self.root}. Wait for it, or choose another output."
            ) from None
        return file

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with (self.private / "publishing").open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    @contextmanager
    def publishing(self, token: str) -> Iterator[None]:
        """A job can outlive its run, above all on a cluster. Only the current run's jobs get past here."""
        with self._exclusive():
            self._require_current(token)
            self._recover()
            yield

    def _require_current(self, token: str) -> None:
        if not self.interrupted() or (self.private / "current").read_text() != token:
            raise Superseded(f"A later run has taken over {self.root}.")

    def recover(self) -> None:
        """Shut out any earlier run's jobs, and finish what they left half done."""
        with self._exclusive():
            if self.interrupted():
                (self.private / "current").write_text("")
            self._recover()
            shutil.rmtree(self.private / "staging", ignore_errors=True)

    def begin(self, token: str) -> None:
        with self._exclusive():
            write_atomically(self.private / "current", token)

    def finish(self) -> None:
        shutil.rmtree(self.private / "staging", ignore_errors=True)
        (self.private / "current").unlink()

    def staging(self, token: str, name: str) -> Path:
        self._require_current(token)
        folder = self.private / "staging" / token / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _keep(self, path: Path) -> None:
        """Someone changed one of our files, so it is no longer ours to destroy."""
        kept = self.private / "kept" / f"{'link' if path.is_symlink() else digest(path)[:12]}-{path.name}"
        kept.parent.mkdir(exist_ok=True)
        path.replace(kept)

    def _recover(self) -> None:
        retired = self.private / "retired"
        for old in list(retired.iterdir()) if retired.exists() else ():
            if self.folder(old.name).exists():
                self._clear(old, self.folder(old.name))
                shutil.rmtree(old)
            else:
                self.folder(old.name).parent.mkdir(exist_ok=True)
                old.rename(self.folder(old.name))

    def _clear(self, old: Path, heir: Path) -> None:
        """Delete our files, the manifest last, and move the user's to `heir`."""
        manifest = Manifest.read(old / MANIFEST)
        for name in files_under(old):
            if manifest and name in manifest.files:
                (self._keep if manifest.was_edited(old, name) else Path.unlink)(old / name)
            elif heir != old and not (manifest and name == MANIFEST):
                (heir / name).parent.mkdir(parents=True, exist_ok=True)
                self._keep(old / name) if (heir / name).exists() else (old / name).rename(heir / name)
        if manifest:
            (old / MANIFEST).unlink()

    def publish(self, name: str, staged: Path, manifest: Manifest) -> None:
        """Call while publishing."""
        target, previous = self.folder(name), self.manifest(name)
        if previous == manifest and manifest.is_whole(target):
            return
        manifest.write(staged / MANIFEST)
        if target.is_symlink() or target.is_file():
            raise FitbookError(f"{target} is not a folder that fitbook made. Move it away.")
        theirs = set(files_under(target)) - ({*previous.files, MANIFEST} if previous else set())
        if clashes := [
            file
            for file in sorted(theirs & {*manifest.files, MANIFEST})
            if digest(target / file) != digest(staged / file)
        ]:
            raise FitbookError(
                f"fitbook did not write {listing(clashes, 3)} in {target} and will not overwrite it. Move it away."
            )
        for folder in (target.parent, self.private / "retired"):
            folder.mkdir(exist_ok=True)
        if target.exists():
            target.rename(self.private / "retired" / name)
        staged.rename(target)
        self._recover()

    def removed(self, names: Collection[str]) -> list[Path]:
        """The folders of datasets that a config once had and has no longer."""
        present = (self.root / "datasets").iterdir() if (self.root / "datasets").is_dir() else ()
        others = (folder for folder in present if folder.name not in names and not folder.is_symlink())
        return [folder for folder in others if (manifest := self.manifest(folder.name)) and manifest.command == "run"]

    def remove(self, folder: Path) -> None:
        self._clear(folder, folder)
        for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
            if path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
                path.rmdir()

    def publish_summary(self, staged: Path, manifest: Manifest) -> None:
        """Call while publishing. Each file is replaced whole."""
        previous = self.summary()
        self.check_ownership(manifest.files)
        for name in SUMMARY_FILES:
            if name in previous.files and (self.root / name).is_file() and previous.was_edited(self.root, name):
                self._keep(self.root / name)
        Manifest(files=dict.fromkeys(previous.files | manifest.files)).write(self.private / MANIFEST)
        (self.root / "tables").mkdir(exist_ok=True)
        for name in SUMMARY_FILES:
            if name in manifest.files:
                (staged / name).replace(self.root / name)
            elif name in previous.files:
                (self.root / name).unlink(missing_ok=True)
        manifest.write(self.private / MANIFEST)
