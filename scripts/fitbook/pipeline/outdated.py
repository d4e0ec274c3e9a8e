"""Keep the last good report of a dataset that now fails, marked so that nobody mistakes it for a current one."""

import html
import re
import shutil
from pathlib import Path

from fitbook.pipeline.manifest import Manifest, files_under

_FOLDER = "outdated"
_BANNER = re.compile(r'<p id="outdated".*?</p>', re.DOTALL)


def _marked(page: str, reason: str) -> str:
    banner = (
        '<p id="outdated" role="alert" style="position:sticky;top:0;z-index:1;margin:0;padding:.7rem 1.2rem;'
        'background:#a3300a;color:#fff"><strong>Outdated.</strong> This is the last good report. '
        "The dataset now fails, "
        f"so these numbers no longer describe it: {html.escape(reason)}</p>"
    )
    page = _BANNER.sub("", page)
    start = body.end() if (body := re.search("<body[^>]*>", page)) else 0
    return page[:start] + banner + page[start:]


def keep_last_good(published: Path, previous: Manifest, staged: Path, reason: str) -> bool:
    """Copy it under outdated/, and put its page in the place of the failure's. Returns whether there was one."""
    prefix = f"{_FOLDER}/" if previous.overview.get("outdated") else ""
    if not (prefix or previous.overview.get("has_results")):
        return False
    names = [
        name.removeprefix(prefix)
        for name in files_under(published)
        if name in previous.files and name.startswith(prefix)
    ]
    for name in names:
        source, copy = published / (prefix + name), staged / _FOLDER / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".html"):
            copy.write_bytes(_marked(source.read_text("utf-8", "replace"), reason).encode())
        else:
            shutil.copyfile(source, copy)
    if "report.html" in names and (staged / "report.html").exists():
        page = (staged / _FOLDER / "report.html").read_text("utf-8")
        (staged / "report.html").write_bytes(re.sub(r'<a href="(?!#)', f'<a href="{_FOLDER}/', page).encode())
    return bool(names)
