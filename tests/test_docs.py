"""The manual's examples run, and its lists are complete."""

import re
import runpy
import shlex
import shutil
import sys

import pytest

from fitbook.config.model import ModelSpec
from fitbook.config.schema import Config, DatasetSpec
from fitbook.tables import COLUMNS
from helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    if page.name == "gallery.md":  # its many configs share one run, below
        return []
    blocks = re.findall(r"^```(yaml|sh|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(kind, text) for kind, text in blocks if "fitbook" in text or "datasets:" in text]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, project):
    shutil.copytree(ROOT / "config/data", project.folder / "data")
    for kind, text in examples(page):
        if kind == "yaml":
            project.write("config/config.yaml", text)
            project.run()
        elif kind == "python":
            project.command("-c", text, program=sys.executable)
        for line in re.findall("^fitbook (.*)", text, re.MULTILINE) if kind == "sh" else ():
            project.command(*shlex.split(line, comments=True))
    assert list(project.folder.glob("cars.pdf" if page.name == "python.md" else "**/datasets/*/report.pdf"))


def test_the_gallery_runs_and_gives_its_pictures(project):
    script = runpy.run_path(ROOT / "docs/site/pictures.py")
    figures = script["gallery_figures"](project.folder)
    assert len(figures) == len(script["configs"]("gallery.md"))
    assert set(project.table("status").status) == {"ok"}
    assert [figure for figure in figures.values() if not figure.exists()] == []


def test_the_demo_runs(project):
    shutil.copytree(ROOT / "config", project.folder / "config")
    project.run()
    assert set(project.table("status").status) == {"ok"}
    assert project.table("unknowns").query("flag.notna()")["sample"].unique().tolist() == ["S10"]
    flags = project.table("quantities").query("dataset == 'screen' and quantity == 'ED50' and flag.notna()")
    assert flags.group.tolist() == ["FB-006", "FB-007"]


def test_every_key_and_column_is_documented():
    config, outputs = ((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("config", "outputs"))
    keys = [field.alias or key for spec in (Config, DatasetSpec, ModelSpec) for key, field in spec.model_fields.items()]
    assert [key for key in keys if f"`{key}`" not in config] == []
    for table, columns in COLUMNS.items():
        (line,) = re.findall(rf"^\| `{table}` \|.*", outputs, re.MULTILINE)
        assert set(columns) - set(re.findall(r"`(\w+)`", line)) <= {"dataset", "group", "model", "fit"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    links = re.findall(r"\]\(([^)#:]+)[#)]", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
