"""The fonts of a PDF. The computer's own are used only for characters that the built-in ones lack."""

import re
import tempfile
from functools import cache
from pathlib import Path

import matplotlib
import typst
from matplotlib.ft2font import FT2Font

_FOLDER = Path(matplotlib.get_data_path(), "fonts", "ttf")
SANS, SANS_BOLD = _FOLDER / "DejaVuSans.ttf", _FOLDER / "DejaVuSans-Bold.ttf"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@cache
def _characters(path: Path) -> frozenset[int]:
    try:
        return frozenset(FT2Font(str(path)).get_charmap())
    except (RuntimeError, OSError):  # a bitmap or damaged font
        return frozenset()


@cache
def _installed() -> list[Path]:
    fonts = typst.Fonts(include_embedded_fonts=False).fonts()
    plain_first = sorted(
        fonts,
        key=lambda font: (font.style != "normal", abs(font.weight - 400), "Sans" not in font.family, font.family),
    )
    return list(dict.fromkeys(Path(font.path) for font in plain_first if font.path))


def fonts_for(text: str) -> tuple[tuple[Path, ...], bool]:
    """The font files that the text needs, and whether they cover all of it."""
    used = {ord(character) for character in set(_NOT_ASCII.findall(text)) if character.isprintable()}
    lacking = used - _characters(SANS)
    fonts = [SANS, SANS_BOLD]
    for path in _installed() if lacking else ():
        if lacking and not lacking.isdisjoint(_characters(path)):
            fonts.append(path)
            lacking -= _characters(path)
    return tuple(fonts), not lacking


def typst_fonts(files: tuple[Path, ...]) -> tuple[typst.Fonts, tempfile.TemporaryDirectory[str]]:
    """Typst takes folders, and would use every font in them. The folder must outlive the fonts' use."""
    folder = tempfile.TemporaryDirectory(prefix="fitbook-fonts-")
    for number, file in enumerate(files):
        Path(folder.name, f"{number}{file.suffix}").symlink_to(file)
    return typst.Fonts(include_system_fonts=False, font_paths=[folder.name]), folder
