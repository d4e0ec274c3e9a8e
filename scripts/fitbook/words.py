"""Small helpers for comparing names and wording messages."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def fold(text: str) -> str:
    """A key under which spellings that differ in case, spacing or micro sign are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def printable(text: str) -> str:
    """The text without characters that XML, PDF or a terminal would choke on or obey."""
    return _CONTROL.sub("\ufffd", text)


def shorten(text: str, limit: int = 60) -> str:
    if len(text) <= limit:
        return text
    # Long names often differ only at the end.
    tail = (limit - 1) // 3
    return f"{text[: limit - 1 - tail]}…{text[len(text) - tail :]}"


def quote(text: object) -> str:
    return f'"{printable(shorten(str(text)))}"'


def listing(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    texts = [str(item) for item in items]
    if len(texts) > most:
        return f"{', '.join(texts[:most])} and {len(texts) - most:,} more"
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def name_rows(rows: Collection[object], most: int = 12) -> str:
    return f"{'row' if len(rows) == 1 else 'rows'} {listing(rows, most)}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def suggest(word: str, choices: Iterable[str]) -> str:
    """A question that names the nearest choice, with a space before it, or nothing."""
    folded = {fold(choice)[:200]: choice for choice in choices}
    nearest = difflib.get_close_matches(fold(word)[:200], folded, n=1, cutoff=0.5)
    return f" Did you mean {quote(folded[nearest[0]])}?" if nearest else ""
