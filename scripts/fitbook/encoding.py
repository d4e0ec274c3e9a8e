"""Which encoding a text file is in."""

from charset_normalizer import from_bytes

from fitbook.errors import DataError

# In order of preference: bytes that are valid UTF-8 are UTF-8.
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


def encoding_of(data: bytes, name: str) -> str:
    matches = from_bytes(data, cp_isolation=list(ENCODINGS), threshold=100, preemptive_behaviour=False)
    found = {encoding for match in matches for encoding in match.could_be_from_charset}
    for encoding in ENCODINGS:
        if encoding in found:
            return encoding
    raise DataError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. For a data file, set encoding.")
