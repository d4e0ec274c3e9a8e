"""The workflow under bare Snakemake, as a module, and on a cluster."""

import shutil

import pytest

from helpers import LINE, ROOT, Project, line_data


def test_dry_run_real_run_rerun_and_report(project):
    plan = project.batch(2, formats=["html"]).snakemake("--dry-run")
    assert all(f"rule {name}:" in plan for name in ("load", "fit", "screen", "diagnose", "render", "summarize"))
    assert not project.results.exists()
    project.snakemake()
    assert "Nothing to be done" in project.snakemake()
    project.run("--", "--report", "all.html")
    assert "d1.html" in (project.folder / "all.html").read_text()
    assert "rule load" in project.run("--", "--forceall")
    (project.folder / "config/config.yaml").rename(project.folder / "other.yaml")
    project.run("other.yaml", "--", "--config", "output=elsewhere")
    assert (project.folder / "elsewhere/index.html").exists()


def test_a_standing_failure_fails_every_run(project):
    project.write("other.yaml", "formats: []\ndatasets: [{path: data/*.csv, name: null, models: {no: y ~ x}}]")
    project.write("data/good.csv", line_data())
    project.write("data/bad.csv", "")
    for _ in range(2):
        assert "bad.csv is empty" in project.snakemake("--configfile", "other.yaml", status=1)
    assert project.table("models").model.tolist() == ["no"]


@pytest.mark.parametrize(
    "config",
    [{"configfile": "config/config.yaml"}, {"formats": [], "datasets": [{"path": "data/*.csv", "models": LINE}]}],
)
def test_as_a_module(project, config):
    project.batch(1, formats=[]).write(
        "Snakefile",
        f"module fitbook:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n    config: "
        f"{config!r}\n    prefix: 'inner'\n"
        "use rule * from fitbook as fitbook_*\n"
        "rule after:\n    default_target: True\n    input: rules.fitbook_all.input\n    output: 'copy.csv'\n"
        "    shell: 'cp inner/results/tables/status.csv {output}'\n",
    )
    project.command("--cores", 2, program="snakemake")
    assert "d0,,line,ok" in (project.folder / "copy.csv").read_text()


def same_as_local(tmp_path, size, *arguments, **keys):
    local, remote = (Project(tmp_path / name).batch(size, **keys) for name in ("local", "remote"))
    for project in (local, remote):
        project.write("data/d1.csv", "x,y\n1,broken\n")
    local.run(status=1)
    output = remote.run(*arguments, status=1)
    assert remote.contents() == local.contents()
    return output


def test_on_a_generic_cluster(tmp_path):
    submit = shutil.which("sh")
    arguments = [
        "--",
        "--executor",
        "cluster-generic",
        "--cluster-generic-submit-cmd",
        f"{submit} -c 'sh $0 >&2; echo $$'",
        "--jobs",
        2,
    ]
    output = same_as_local(tmp_path, 3, *arguments, "--seconds-between-status-checks", 1)
    assert output.count("Submitted job") == 6 and "mem_mb=1001" in output


@pytest.mark.slurm
def test_on_slurm(tmp_path):
    assert "SLURM jobid" in same_as_local(tmp_path, 200, "--slurm", batch_size=100)
