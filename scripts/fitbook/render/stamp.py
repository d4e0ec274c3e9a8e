"""Mark a finished page, PDF or workbook as outdated.

No template is used, since a broken one may be why the dataset fails.
"""

import html
import io
import re
import zipfile
from datetime import datetime
from functools import cache

import typst

_BANNER = re.compile(rb'<p id="outdated".*?</p>', re.DOTALL)
WORKBOOK_TITLE = "Results of "
WORKBOOK_DATE = datetime(2000, 1, 1)  # a fixed date keeps the bytes the same
_OUTDATED_TITLE = "OUTDATED, as the dataset now fails. Last good results of "
_KEY = "/FitbookOutdated"
_STAMP = """#set document(date: none)
#set page(width: {width}pt, height: {height}pt, margin: 0pt, fill: none)
#place(top, dy: 16pt, block(width: 100%, inset: 7pt, fill: rgb("#a3300a"), align(center, text(fill: white, size: 11pt)[
  *Outdated.* The dataset now fails, so these numbers no longer describe it.
])))
"""


def stamped_page(page: bytes, reason: str) -> bytes:
    banner = (
        '<p id="outdated" role="alert" style="position:sticky;top:0;z-index:1;margin:0;padding:.7rem 1.2rem;'
        'background:#a3300a;color:#fff"><strong>Outdated.</strong> This is the last good report. '
        f"The dataset now fails, so these numbers no longer describe it: {html.escape(reason)}</p>"
    )
    page = _BANNER.sub(b"", page)
    start = body.end() if (body := re.search(b"<body[^>]*>", page)) else 0
    return page[:start] + banner.encode(errors="replace") + page[start:]


@cache
def _stamp(width: float, height: float) -> bytes:
    source = _STAMP.format(width=width, height=height).encode()
    pdf = typst.Compiler(ignore_system_fonts=True).compile(source, format="pdf", pdf_tags=False)
    assert isinstance(pdf, bytes)
    return pdf


def stamped_pdf(pdf: bytes) -> bytes:
    """With a banner on every page. Raises ValueError if it is no PDF."""
    import pypdf

    try:
        writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf))
        if _KEY in (writer.metadata or {}):
            return pdf
        stamps = cache(lambda *size: pypdf.PdfReader(io.BytesIO(_stamp(*size))).pages[0])
        for page in writer.pages:
            page.merge_page(stamps(float(page.mediabox.width), float(page.mediabox.height)))
            page.compress_content_streams()
    except pypdf.errors.PyPdfError as error:
        raise ValueError(error) from error
    writer.add_metadata({_KEY: "true"})
    stamped = io.BytesIO()
    writer.write(stamped)
    return stamped.getvalue()


def stamped_workbook(workbook: bytes) -> bytes:
    """With a warning in the title of its first sheet. Raises ValueError if it is no workbook."""
    stamped = io.BytesIO()
    title, warning = (f"<t>{text}".encode() for text in (WORKBOOK_TITLE, _OUTDATED_TITLE))
    try:
        with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(stamped, "w") as new:
            if warning in old.read("xl/sharedStrings.xml"):
                return workbook
            for member in old.infolist():
                new.writestr(member, old.read(member).replace(title, warning, 1))
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(error) from error
    return stamped.getvalue()


def is_our_workbook(workbook: bytes) -> bool:
    """Any program that saves it again changes its date."""
    try:
        with zipfile.ZipFile(io.BytesIO(workbook)) as members:
            return f"{WORKBOOK_DATE.isoformat()}Z</dcterms:modified>".encode() in members.read("docProps/core.xml")
    except (zipfile.BadZipFile, KeyError):
        return False
