"""The manual explains everything of its kinds, and its templates' page is true."""

import dataclasses
import re

import jinja2
import jinja2.meta

from fitbook.models.family import CheckName
from fitbook.render import document
from fitbook.resources import TEMPLATES
from helpers import ROOT, visible_text


def page(name):
    return (ROOT / f"docs/{name}.md").read_text("utf-8")


def absent(names, text):
    return sorted(name for name in names if f"`{name}`" not in text)


def test_every_check_is_explained():
    assert absent(CheckName, page("checks")) == []


def test_every_variable_of_the_templates_is_described():
    environment = jinja2.Environment()
    environment.filters |= dict.fromkeys(("data_url", "verbatim"), str)
    names = set()
    for path in [*TEMPLATES.glob("*.html.j2"), TEMPLATES / "report.typ.j2"]:
        source = path.read_text("utf-8")
        names |= {path.name, *re.findall(r"\bentry\.(\w+)", source)}
        names |= jinja2.meta.find_undeclared_variables(environment.parse(source)) - {"blocks"}  # an import
    for record in vars(document).values():
        if dataclasses.is_dataclass(record):
            names |= {field.name for field in dataclasses.fields(record)}
    assert absent(names, page("templates")) == []


def test_the_example_template_gives_the_summary_alone(project):
    (template,) = re.findall(r"^```jinja\n(.*?)^```", page("templates"), re.DOTALL | re.MULTILINE)
    project.write("own/report.html.j2", template)
    assert project.batch(1, templates="own", formats=["html"]).quickly() == ""
    text = visible_text(project.page("datasets/d0/report.html"))
    assert "rises by" in text
    assert "Provenance" not in text
