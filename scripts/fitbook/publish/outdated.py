"""Keep the last good report of a dataset that now fails, marked so that nobody mistakes it for a current one."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from fitbook.publish.aside import keep_edited
from fitbook.publish.install import write_record
from fitbook.publish.manifest import MANIFEST, Manifest, entry_for, write_atomically
from fitbook.publish.output import Output
from fitbook.publish.published import published
from fitbook.render.stamp import stamped_page, stamped_pdf, stamped_workbook

_FOLDER = "outdated"
_INDEX = b'<a rel="index" href="../../index.html"'
_INDEX_FROM_BELOW = _INDEX.replace(b"../../", b"../../../")


def _marked(name: str, content: bytes, reason: str) -> bytes:
    if name.endswith(".html"):
        return stamped_page(content, reason)
    if name.endswith(".xlsx"):
        return stamped_workbook(content)
    return stamped_pdf(content) if name.endswith(".pdf") else content


def keep_last_good(folder: Path, previous: Manifest, staged: Path, reason: str) -> bool:
    """Copy it under outdated/, and put its page in the place of the failure's. Returns whether there was one."""
    prefix = f"{_FOLDER}/" if previous.overview.get("outdated") else ""
    if not (prefix or previous.overview.get("has_results")):
        return False
    # An edited file is no result of fitbook's. It is kept when the failure is published.
    names = [
        name.removeprefix(prefix)
        for name in previous.files
        if name.startswith(prefix) and name != MANIFEST and previous.is_as_written(folder, name)
    ]
    for name in names:
        source, copy = folder / (prefix + name), staged / _FOLDER / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        content = _marked(name, source.read_bytes(), reason)
        copy.write_bytes(content.replace(_INDEX, _INDEX_FROM_BELOW) if name.endswith(".html") else content)
        shutil.copymode(source, copy)
    # Links within the page, and those to other datasets, still hold.
    if "report.html" in names and (staged / "report.html").exists():
        page = (staged / _FOLDER / "report.html").read_bytes()
        page = re.sub(
            rb'<a href="(?!#|\.\./)', f'<a href="{_FOLDER}/'.encode(), page.replace(_INDEX_FROM_BELOW, _INDEX)
        )
        (staged / "report.html").write_bytes(page)
    return bool(names)


def _overwrite(path: Path, content: bytes) -> None:
    try:
        mode = path.stat().st_mode
        write_atomically(path, content)
        path.chmod(mode)
    except PermissionError:  # the folder is read-only, but the file may not be
        path.write_bytes(content)


def mark_in_place(output: Output, name: str, origin: str, reason: str) -> None:
    """For a failure that could not be published: mark whichever of the old reports can still be written.

    Call while publishing.
    """
    folder, previous = output.folder(name), published(output, name)
    if not previous or previous.origin not in (origin, "") or folder.is_symlink():
        return
    for file in [file for file in previous.files if file.endswith((".html", ".pdf", ".xlsx"))]:
        path = folder / file
        with suppress(OSError, ValueError):
            content = path.read_bytes()
            if (marked := _marked(file, content, reason)) == content or path.is_symlink():
                continue
            if not previous.is_as_written(folder, file):
                shutil.copy(keep_edited(output, path, folder), path)
            _overwrite(path, marked)
            previous.files[file] = entry_for(marked)
    unedited = previous.is_as_written(folder, MANIFEST)
    previous.files.pop(MANIFEST)
    previous.fingerprint = ""
    write_record(output, name, previous.encode())
    if unedited:
        with suppress(OSError):
            _overwrite(folder / MANIFEST, previous.encode())
