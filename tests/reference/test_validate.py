"""`fitbook validate` where something is wrong. tests/test_package.py runs it whole, from a wheel."""

import contextlib
import hashlib

import pandas as pd
import pytest
from click.testing import CliRunner

from fitbook.cli.main import main
from fitbook.families import FAMILIES
from fitbook.reference import cases, verdict
from fitbook.validation.validate import read_config
from helpers import files_in, find_datasets, pdf_pages


@pytest.fixture
def validate(project, monkeypatch):
    """The command, in an installation of one family and one case. The slope of that line is 2."""
    monkeypatch.setattr(cases, "REFERENCE_CASES", project.folder / "cases")
    monkeypatch.setattr(verdict, "FAMILIES", {"linear": FAMILIES["linear"]})
    monkeypatch.chdir(project.folder)
    project.write("cases/line/d.csv", "x,y\n1,3\n2,3\n3,5\n4,9\n")
    project.write("cases/line/config.yaml", "{formats: [], datasets: [{path: d.csv, models: {m: y ~ x}}]}")

    def run(slope, status):
        if slope:
            project.write(
                "cases/line/expected/coefficients.csv", f"dataset,model,term,estimate,tolerance\nd,m,x,{slope},1e-7\n"
            )
        result = CliRunner().invoke(main, ["validate", "-o", "record"], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return " ".join(" ".join(pdf_pages((project.folder / "record/validation.pdf").read_bytes())).split())

    return run


def test_a_mismatch_fails_and_is_shown(validate, project):
    project.write("results/index.html", "the user's own")
    text = validate("2.000001", status=1)
    assert "Failed. Mismatches: 1 among the 2 values" in text
    assert "2.000001 2 1e-07 500.0%" in text
    values = project.folder / "record/validation.csv"
    assert hashlib.sha256(values.read_bytes()).hexdigest() in text
    assert pd.read_csv(values).result.tolist() == ["match", "mismatch"]
    assert files_in(project.results) == {"index.html": b"the user's own"}
    assert sorted(path.name for path in project.folder.iterdir()) == ["cases", "record", "results"]


def test_a_run_that_stops_fails_with_its_message(validate, project):
    project.write("cases/line/config.yaml", "datasets: [{path: d.csv, modles: {}}]")
    text = validate("2", status=1)
    assert "exit status 0 2" in text
    assert "modles" in text


def test_an_installation_without_cases_fails(validate):
    assert "Nothing was compared for linear" in validate(None, status=1)


def test_every_family_has_a_case():
    covered = set()
    for case in cases.bundled_cases():
        tables = [pd.read_csv(path, dtype=str) for path in case.glob("expected/*.csv")]
        answers = pd.concat(table for table in tables if "estimate" in table).dropna(subset="estimate")
        # A scan's models are NAME.1, NAME.2 and so on.
        answered = set(zip(answers.dataset, answers.model.str.replace(r"\.\d+$", "", regex=True)))
        with contextlib.chdir(case):
            datasets = find_datasets(read_config(case / "config.yaml"))
        for dataset in datasets:
            covered |= {spec.family for name, spec in dataset.spec.models.items() if (dataset.name, name) in answered}
    assert covered == set(FAMILIES)
