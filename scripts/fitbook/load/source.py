"""A data file's bytes, within the size limit."""

import gzip
import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from fitbook import limits
from fitbook.errors import DataError
from fitbook.words import printable

DAMAGED = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, UnicodeError)


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    sha256: str


def _within_limit(size: int, name: str, state: str = "") -> None:
    if size > limits.FILE_BYTES:
        raise DataError(f"{name} is over {limits.FILE_BYTES // 10**9} GB{state}, which is the limit for a data file.")


def _checked(path: Path) -> Path:
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise DataError(f"{printable(path.name)} {problem}.", f"Its path is {path}.")
    _within_limit(path.stat().st_size, printable(path.name))
    return path


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digest(path: Path) -> str:
    """The file's SHA-256, or nothing if it cannot be read."""
    try:
        return digest(_checked(path))
    except (OSError, DataError):
        return ""


def unpacked(data: bytes, name: str) -> bytes:
    try:
        if data.startswith(b"\x1f\x8b"):
            # Measure first: a small file can unpack to more than the memory holds.
            with gzip.open(io.BytesIO(data)) as stream:
                while stream.read(1 << 20):
                    _within_limit(stream.tell(), name, " unpacked")
            data = gzip.decompress(data)
        if data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _within_limit(sum(member.file_size for member in archive.infolist()), name, " unpacked")
    except DAMAGED as error:
        raise DataError(f"{name} is damaged or incomplete: {error}.") from None
    return data


def read_source(path: Path) -> Source:
    name = printable(path.name)
    try:
        data = _checked(path).read_bytes()
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror}.", f"Its path is {path}.") from None
    return Source(name, unpacked(data, name), hashlib.sha256(data).hexdigest())
