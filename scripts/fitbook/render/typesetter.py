"""Lay a document out as HTML or as PDF, through the Jinja templates."""

import base64
import io
import math
import re
import struct
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import jinja2
import typst
from markupsafe import Markup
from PIL.PngImagePlugin import putchunk

from fitbook.config.templates import IMAGE_TYPES, read_branding, template_folders
from fitbook.errors import FitbookError
from fitbook.render.document import Document, TableBlock
from fitbook.render.figures.canvas import text_width
from fitbook.render.fonts import fonts_for, typst_fonts
from fitbook.words import printable

PNG_DPI = 300
_PNG_HEADER = 33  # bytes: the signature and the chunk IHDR
_INCH = 0.0254  # metres
_LONGEST_WORD = 30
_TOO_WIDE = 1000  # ems, for a table with a cell of several lines


def _data_url(content: bytes | str, media_type: str = IMAGE_TYPES[".svg"]) -> Markup:
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    return Markup(f"data:{media_type};base64,{encoded}")


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Markup)


def _page_text(value: Any) -> Any:
    return printable(value) if _is_text(value) else value


def _typst_string(text: str, longest_word: int = 0) -> Markup:
    if longest_word:
        text = re.sub(rf"\S{{{longest_word},}}", lambda word: "\u200b".join(re.findall(".{1,4}", word[0])), text)
    return Markup('"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"')


def _typst_value(value: Any) -> Any:
    """Whatever a template prints becomes a string literal, so that no text can be read as markup or code."""
    if isinstance(value, bool):
        return Markup(str(value).lower())
    return _typst_string(value, _LONGEST_WORD if len(value) >= _LONGEST_WORD else 0) if _is_text(value) else value


def _ems(table: TableBlock) -> int:
    """No less than the width of its columns' text, side by side and with no line broken."""
    columns = list(zip(table.headers, *table.rows))
    if any(len(" ".join(cells).splitlines()) > 1 for cells in columns):
        return _TOO_WIDE
    return math.ceil(sum(max(text_width(cell, 1) for cell in cells) for cells in columns))


def _with_resolution(png: bytes) -> bytes:
    """By which a slide gives it its true size. To encode the pixels again would take as long as to draw them."""
    per_metre = round(PNG_DPI / _INCH)
    chunk = io.BytesIO()
    putchunk(chunk, b"pHYs", struct.pack(">II?", per_metre, per_metre, True))  # across, up, and that the unit is known
    return png[:_PNG_HEADER] + chunk.getvalue() + png[_PNG_HEADER:]


@lru_cache(maxsize=4)
def _compiler(root: Path, fonts: tuple[Path, ...]) -> tuple[typst.Compiler, object]:
    """The compiler, and the folder of fonts that must live as long."""
    found, folder = typst_fonts(fonts)
    return typst.Compiler(root=root, font_paths=found, ignore_system_fonts=True), folder


class Typesetter:
    def __init__(self, templates: str | None) -> None:
        self.folders, self.branding = template_folders(templates), read_branding(templates)

    def _environment(self, finalize: Any) -> jinja2.Environment:
        loader = jinja2.FileSystemLoader(self.folders)
        environment = jinja2.Environment(
            loader=loader,
            autoescape=True,
            finalize=finalize,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        environment.filters |= {"data_url": _data_url, "verbatim": _typst_string, "ems": _ems}
        environment.globals["branding"] = self.branding
        return environment

    @cached_property
    def _pages(self) -> jinja2.Environment:
        environment, logo = self._environment(_page_text), self.folders[0] / (self.branding.logo or "")
        environment.globals["logo"] = self.branding.logo and _data_url(
            logo.read_bytes(), IMAGE_TYPES[logo.suffix.lower()]
        )
        return environment

    @cached_property
    def _papers(self) -> jinja2.Environment:
        return self._environment(_typst_value)

    def html(self, template: str, **context: Any) -> str:
        try:
            return self._pages.get_template(template).render(context)
        except jinja2.TemplateError as error:
            raise FitbookError(f"The template {template}, or one that it uses, is broken.", str(error)) from None

    def png(self, svg: str) -> bytes:
        source = (
            f'#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes({_typst_string(svg)}), format: "svg")'
        )
        compiler, _ = _compiler(self.folders[0].resolve(), fonts_for(svg)[0])
        pixels = compiler.compile(source.encode(), format="png", ppi=PNG_DPI)
        assert isinstance(pixels, bytes)
        return _with_resolution(pixels)

    def pdf(self, document: Document, **context: Any) -> bytes:
        context["document"] = document.for_paper()
        try:
            template = self._papers.get_template("report.typ.j2")
            source = template.render(context, missing_characters=False)
            fonts, complete = fonts_for(source)
            if not complete:
                source = template.render(context, missing_characters=True)
            compiler, _ = _compiler(self.folders[0].resolve(), fonts)
            pdf = compiler.compile(source.encode(), format="pdf", pdf_tags=False)
        except (jinja2.TemplateError, typst.TypstError) as error:
            raise FitbookError("The PDF could not be made from the template report.typ.j2.", str(error)) from None
        assert isinstance(pdf, bytes)
        return pdf
