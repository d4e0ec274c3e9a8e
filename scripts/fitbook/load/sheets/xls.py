"""xls, by the records of Microsoft's [MS-XLS].

The records are followed through the file's bytes as they lie. Where the file stores them in scattered pieces, the trail
ends early and nothing is found.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from fitbook.load.sheets.package import BUILT_IN_CLOCKS, BUILT_IN_DURATION, Package, Position, is_clock_format

_WORKBOOK_START = b"\x09\x08\x10\x00\x00\x06\x05\x00"  # the BOF record of Excel 97 and later
_FORMULA = 0x06
_EOF = 0x0A
_FILE_PASS = 0x2F
_BOUND_SHEET = 0x85
_XF = 0xE0  # a cell style
_FORMAT = 0x41E
_XF_SIZE = 20
_LONGEST_RECORD = 8224
_EMPTY_RESULT = b"\x03\x00\x00\x00\x00\x00\xff\xff"


class _Record(NamedTuple):
    kind: int
    offset: int  # of the content, in the file
    content: bytes


def _records(data: bytes, start: int) -> Iterator[_Record]:
    """Up to and with the next EOF."""
    while 0 <= start <= len(data) - 4:
        kind, size = struct.unpack_from("<HH", data, start)
        if not kind or size > _LONGEST_RECORD:
            return
        start += 4
        yield _Record(kind, start, data[start : start + size])
        if kind == _EOF:
            return
        start += size


def _text(flagged: bytes) -> str:
    """A string whose first byte says whether its characters take two bytes."""
    return flagged[1:].decode("utf-16-le" if flagged[:1] == b"\x01" else "latin-1", "replace")


def _number(content: bytes) -> int:
    return int.from_bytes(content, "little")


class Xls(Package):
    def _globals(self, kind: int) -> Iterator[_Record]:
        return (record for record in _records(self.data, self.data.find(_WORKBOOK_START)) if record.kind == kind)

    def has_password(self) -> bool:
        # An xlsx with a password is wrapped in the container of an xls.
        return "EncryptedPackage".encode("utf-16-le") in self.data or any(self._globals(_FILE_PASS))

    def uncalculated(self, sheet: str) -> Iterator[Position]:
        if _EMPTY_RESULT not in self.data:
            return
        for entry in self._globals(_BOUND_SHEET):
            if _text(entry.content[7:]) != sheet:
                continue
            start = self.data.find(_WORKBOOK_START) + _number(entry.content[:4])
            formulas = [record.content for record in _records(self.data, start) if record.kind == _FORMULA]
            # xlwt stores "" for every result. Excel does so only where that is the result.
            if all(formula[6:14] == _EMPTY_RESULT for formula in formulas):
                yield from (struct.unpack_from("<HH", formula) for formula in formulas)

    def with_clocks_as_durations(self) -> bytes | None:
        codes = {_number(record.content[:2]): _text(record.content[4:]) for record in self._globals(_FORMAT)}
        clocks = {*BUILT_IN_CLOCKS} - codes.keys() | {key for key, code in codes.items() if is_clock_format(code)}
        changed = bytearray(self.data)
        for style in self._globals(_XF):
            # After the font's id comes the format's.
            if len(style.content) == _XF_SIZE and _number(style.content[2:4]) in clocks:
                struct.pack_into("<H", changed, style.offset + 2, BUILT_IN_DURATION)
        return bytes(changed) if changed != self.data else None
