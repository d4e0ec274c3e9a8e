"""Sphinx's settings for `make docs`. The sources are the repository's own Markdown, so its links hold in both."""

import re
import shutil
from pathlib import Path

from pygments.lexers.python import PythonLexer
from sphinx.application import Sphinx

import fitbook

project = "fitbook"
release = fitbook.__version__
html_title = f"fitbook {release}"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_static_path = ["static"]
html_css_files = ["manual.css"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "config/README.md", "docs/*.md"]
exclude_patterns = [".*", "build", "results", "tests"]
extensions = ["myst_parser"]
myst_heading_anchors = 3
highlight_language = "text"
smartquotes = False  # it would turn an option's -- into a dash

_LINK = re.compile(r"\]\(([^)#:]+)\)")
_TABLE_ROW = re.compile(r"^\| (.+?) \| (.+) \|$", re.MULTILINE)
_PAGE = re.compile(r"\[([^]]+)\]\(([^)]+)\.md\)")


def _navigation(readme: str) -> str:
    """Each row of the README's table of pages is a part of the sidebar, so a new page needs only its link there."""
    trees = []
    for caption, cell in _TABLE_ROW.findall(readme):
        if pages := [f"{title} <{page}>" for title, page in _PAGE.findall(cell)]:
            trees.append("\n".join(["```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```"]))
    return "\n\n".join(trees)


def _adapt(app: Sphinx, page: str, source: list[str]) -> None:
    def zipped(link: re.Match[str]) -> str:
        """A site cannot show a folder, so it offers one as a download, as Sphinx does for a single file."""
        folder = ((app.srcdir / page).parent / link[1]).resolve()
        if not folder.is_dir():
            return link[0]
        archive = shutil.make_archive(str(app.doctreedir / folder.name), "zip", folder.parent, folder.name)
        return f"](/{Path(archive).relative_to(app.srcdir)})"

    source[0] = _LINK.sub(zipped, source[0])
    if page == root_doc:
        source[0] += "\n" + _navigation(source[0])


def _add_index(app: Sphinx, error: Exception | None) -> None:
    if not error:
        shutil.copyfile(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    # Pygments has no lexer for Snakemake's language, which is Python with more keywords.
    app.add_lexer("snakemake", PythonLexer)
    app.connect("source-read", _adapt)
    app.connect("build-finished", _add_index)
