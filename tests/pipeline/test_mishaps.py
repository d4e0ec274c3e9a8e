"""Signals, internal errors, files that come and go, and odd environments."""

import os
import signal

import pytest

from helpers import LINE, Project, files_in, line_data, wait_for


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
@pytest.mark.parametrize("command", [["run"], ["run", "--", "--quiet"], ["fit", "data/d0.csv", "-f", "y ~ x"]])
def test_sigterm_stops_a_run_at_once_and_blames_no_dataset(project, command, kill):
    project.batch(2, formats=["html"]).quickly()
    before = files_in(project.results / "datasets")
    project.write("data/d0.csv", line_data(slope=5))
    hang = project.with_fault("open", "d0.csv", "os.mkdir('reached'); time.sleep(999)")
    process = project.start(*command, env=hang, start_new_session=True)
    wait_for((project.folder / "reached").exists)
    kill(process.pid, signal.SIGTERM)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 1 and "interrupted" in output
    assert files_in(project.results / "datasets") == before
    assert project.quickly() == "" and round(project.slopes()["d0"]) == 5


@pytest.mark.parametrize("name", ["u.csv", "d0.csv"])
def test_a_file_that_was_briefly_absent_costs_one_run(project, name):
    project.write("d0.csv", line_data())
    project.write("u.csv", "y\n5\n7\n")
    project.configure({"path": "d0.csv", "models": {"m": {"formula": "y ~ x", "unknowns": "u.csv"}}}, formats=[])
    vanish = project.with_fault(
        "os.chdir",
        project.folder.name,
        f"os.path.exists('{project.folder}/{name}') and os.rename('{project.folder}/{name}', '{project.folder}/away')",
    )
    assert f"{name} does not exist" in project.run(status=1, env=vanish)
    (project.folder / "away").rename(project.folder / name)
    project.run()
    assert len(project.table("unknowns")) == 2


@pytest.mark.parametrize(("event", "name"), [("open", "d0.csv"), ("import", "statsmodels")])
def test_an_internal_error_is_logged_and_strict_stops_at_it(project, event, name):
    """One outside any model, and one inside a model's fit."""
    project.write("data/d0.csv", line_data())
    project.configure(
        {"path": "data/d0.csv", "models": {"m": {"formula": "y ~ x", "family": "robust"}}}, formats=["html"]
    )
    fault = project.with_fault(event, name if event == "open" else "statsmodels.robust.norms", "{}['/home/secret']")
    assert "internal error (KeyError)" in project.run(status=1, env=fault)
    assert "Traceback" in project.page(".fitbook/logs/d0.log")
    assert any("Traceback" in log.read_text() for log in project.folder.glob(".snakemake/fitbook/*/0/*.log"))
    assert "secret" not in project.page("datasets/d0/report.html") + project.page("index.html")
    for command in (
        ["run"],
        ["run", "--strict", "--", "--quiet"],
        ["fit", "data/d0.csv", "-f", "y ~ x", "--family", "robust"],
    ):
        process = project.start(command[0], "--strict", *command[1:], env=fault)
        assert "KeyError: '/home/secret'" in process.communicate()[0] and process.returncode == 1
    project.run()
    assert not (project.results / ".fitbook/logs/d0.log").exists()


def test_the_environment_does_not_change_a_run(tmp_path):
    dated = line_data().assign(x=[f"2024-03-{day:02}" for day in range(12, 32)])
    plain, odd = Project(tmp_path / "plain"), Project(tmp_path / "Plate #2: it's $HOME")
    for project in (plain, odd):
        project.write("data/dated.csv", dated)
        project.configure({"path": "data/*.csv", "models": LINE})
    plain.quickly()
    odd.write("site/config.yaml", "executor: slurm\njobs: 10\n")
    odd.write("profiles/default/config.yaml", "executor: slurm\njobs: 10\n")
    odd.write("matplotlibrc", "date.epoch: 0000-12-31T00:00:00\nno.such.key: 1\n")
    (odd.folder / "default").mkdir()
    environment = {"SNAKEMAKE_PROFILE": "site", "HOME": "/dev/null", "XDG_CACHE_HOME": "", "MPLBACKEND": "none-such"}
    assert odd.run(env=environment).splitlines() == [
        "Processing 1 dataset of 1.",
        "1 dataset: 1 ok. See results/index.html",
    ]
    odd.run("--", "--forceall", env=environment)
    assert odd.contents() == plain.contents()


def test_a_notebooks_matplotlibrc_does_not_change_a_report(project):
    script = (
        "import fitbook, hashlib, pandas as pd\n"
        "data = pd.DataFrame({'x': pd.date_range('2024-01-01', periods=9), 'y': [1, 3, 2, 5, 4, 7, 9, 8, 9]})\n"
        "print(hashlib.sha256(fitbook.analyze(data, 'y ~ x').html().encode()).hexdigest())"
    )
    plain = project.command("-c", script, program="python")
    settings = ["date.epoch: 0000-12-31T00:00:00", "font.size: 30", "text.usetex: True", "timezone: Asia/Tokyo"]
    project.write("matplotlibrc", "\n".join([*settings, "axes.autolimit_mode: round_numbers", "path.sketch: 1, 9, 2"]))
    assert project.command("-c", script, program="python") == plain
