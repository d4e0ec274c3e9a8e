import os
import pty
import sys

import pandas as pd
import pytest

from fitbook import analyze
from fitbook.tables import COLUMNS, COMBINED
from helpers import DATA, LINE, line_data, visible_text


def test_help_imports_nothing_heavy(project):
    output = project.command("-X", "importtime", "-m", "fitbook", "--help", program=sys.executable)
    assert "Usage" in output and not any(name in output for name in (" pandas", " snakemake", " numpy"))


def test_pvalue(project):
    assert float(project.command("pvalue", "--r2", 0.925, "--n", 12).split()[-1]) == pytest.approx(6.0e-7, rel=0.01)
    # With two predictors the tail is (1 - R²)^((n - 3) / 2).
    assert project.command("pvalue", "--r2", 0.5, "--n", 9, "--predictors", 2).strip() == "p = 0.125"
    assert project.command("pvalue", "--r", -0.5, "--n", 4).strip() == "p = 0.5"
    assert "at least 3" in project.command("pvalue", "--r", 0.5, "--n", 2, status=2)


def test_fit_run_and_analyze_agree(project):
    path = DATA / "lines/data/mpg.csv"
    assert "35.6977" in project.command("fit", path, "--formula", "hwy ~ displ", "-o", "quick")
    project.configure({"path": str(path), "models": {"model": "hwy ~ displ"}})
    project.run()
    for name in (
        "datasets/mpg/report.html",
        "datasets/mpg/report.pdf",
        *(f"tables/{table}.csv" for table in COMBINED),
    ):
        assert (project.folder / "quick" / name).read_bytes() == (project.results / name).read_bytes()
    assert project.table("models").equation[0] == "hwy = 35.698 - 3.531 * displ"
    assert analyze(pd.read_csv(path), "hwy ~ displ").coefficients.estimate.tolist() == pytest.approx(
        project.table("coefficients").estimate.tolist()
    )
    assert all(tuple(project.table(table).columns) == COLUMNS[table] for table in COMBINED)


def test_fit_ends_quietly_when_nobody_reads_on(project):
    project.write("a.csv", line_data())
    output = project.command("-c", "fitbook fit a.csv -f 'y ~ x' --formats html | true", program="sh")
    assert output == ""
    assert "<h2>Model</h2>" in project.page("datasets/a/report.html")


def test_fit_and_run_leave_each_others_reports(project):
    project.batch(1, formats=[]).run()
    project.command("fit", project.write("extra.csv", line_data()), "--formula", "y ~ x", "--formats", "")
    project.run()
    assert {path.name for path in (project.results / "datasets").iterdir()} == {"d0", "extra"}
    assert project.table("status").dataset.tolist() == ["d0"]


@pytest.mark.parametrize(
    "source", [None, "Run 7\nProbe;Dosis (µg);Signal: roh\na;1,5;2\nb;2;n.d.\nc;3;6,5\nd;4;8\ne;5;9\n"]
)
def test_init_writes_a_config_that_runs(project, source):
    arguments = ["--from", project.write("my [1] data.csv", source.encode("cp1252"))] if source else []
    project.command("init", "new", *arguments)
    project.run("-d", "new")
    assert len(list(project.folder.glob("new/results/datasets/*/report.pdf"))) == 1
    assert "never overwrites" in project.command("init", "new", *arguments, status=2)


def test_check_lists_every_problem_at_once(project):
    project.write("a.csv", "x,y,g,z\n0,1,a,1\n1,n.d.,A,2\n2,3,b,<3\n3,4,b,4\n")
    models = {
        "typo": {"formula": "y ~ x", "famly": "LL.4"},
        "log": "x ~ g",
        "zero": "z ~ log(x)",
        "absent": "yy ~ x",
    }
    project.configure({"path": "a.csv", "models": models}, {"path": "none/*.csv", "models": LINE})
    output = project.command("check", status=2)
    assert all(
        text in output
        for text in ("famly", "matches no file", '"n.d."', '"<3"', "only in case", "logarithm of zero", '"yy"')
    )
    assert not project.results.exists()
    assert "No problems" in project.batch(1).command("check")


def test_a_wrong_config_runs_nothing(project):
    project.batch(1, level="high")
    assert 'level: "high" is not valid' in project.run(status=2)
    assert 'level: "high" is not valid' in project.snakemake(status=2)
    assert not project.results.exists()


def test_failures_are_rows_and_the_rest_is_written(project):
    for name in ("run 1.csv", "run{a}.csv", "A.CSV", "日本語 'q'.csv"):
        project.write(f"data/{name}", line_data())
    project.write("data/empty.csv", "")
    os.mkfifo(project.folder / "data/pipe.csv")
    project.configure(
        {"path": "data/*.csv", "models": LINE | {"bad": "y ~ log(x - 1)"}}, {"path": "gone.csv", "models": LINE}
    )
    project.run(status=1)
    status = project.table("status")
    assert set(status.query("status == 'ok'").dataset) == {"run 1", "run{a}", "A", "日本語 'q'"}
    assert status[status.model.isna()].dataset.tolist() == ["empty", "pipe", "gone"]
    assert all(message in visible_text(project.page("index.html")) for message in status.message.dropna())
    assert "unchanged" in project.run(status=1)


def test_progress_bar_only_on_a_terminal(project):
    assert "\x1b" not in project.batch(2, formats=[]).run()
    ours, theirs = pty.openpty()
    process = project.batch(3, formats=[], level=0.9).start("run", stdout=theirs, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    while b"3 ok" not in shown:
        shown += os.read(ours, 65536)
    assert process.wait() == 0 and b" of 3 datasets" in shown
