"""The workflow under bare Snakemake, as a module, and on a cluster."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

from chain_files import reading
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


def as_a_module(project, config):
    """With a rule of the parent's that Snakemake runs in a process of its own."""
    project.write(
        "Snakefile",
        f"module fitbook:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n    config: {config!r}\n"
        "    prefix: 'inner'\n"
        "use rule * from fitbook as fitbook_*\n"
        "rule after:\n    default_target: True\n    input: rules.fitbook_all.input\n    output: 'copy.csv'\n"
        "    run: shell('cp inner/results/tables/status.csv {output}')\n",
    )
    return project


@pytest.mark.parametrize(
    "config",
    [{"configfile": "config/config.yaml"}, {"formats": [], "datasets": [{"path": "data/*.csv", "models": LINE}]}],
)
def test_as_a_module(project, config):
    as_a_module(project.batch(1, formats=[]), config).command("--cores", 2, program="snakemake")
    assert "d0,,line,ok" in (project.folder / "copy.csv").read_text()
    forced = project.command("--dry-run", "--forcerun", "after", program="snakemake")
    assert "rule after" in forced and "fitbook_load" not in forced
    assert "fitbook_load" in project.command("--dry-run", "--forcerun", "fitbook_fit", program="snakemake")


CHAIN = ({"path": "data/*.csv", "models": LINE}, reading("mean", "d*", "line", "x_estimate ~ 1"))


def test_a_chain_is_an_edge_of_the_dag(project):
    project.batch(2).configure(*CHAIN)
    dag = project.run("--", "--dag")
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)', dag))
    assert ("render", "load") in {(rules[start], rules[end]) for start, end in re.findall(r"(\d+) -> (\d+)", dag)}


def between_a_parents_rules(project, *arguments):
    """The parent makes one file that the config names and one that a glob finds, and reads a table by its path."""
    project.configure({"path": "made/first.csv", "name": "d0", "models": LINE}, *CHAIN, formats=[])
    config = {"configfile": "config/config.yaml", "inputs": ["data/d1.csv"]}
    project.write(
        "Snakefile",
        f"module fitbook:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n    config: {config!r}\n"
        "    prefix: 'inner'\n"
        "use rule * from fitbook as fitbook_*\n"
        "rule make:\n    input: 'raw/{name}.csv'\n    output: '{folder,made|data}/{name}.csv'\n"
        "    shell: 'cp {input} {output}'\n"
        "rule after:\n    default_target: True\n    input: 'inner/results/tables/coefficients.csv'\n"
        "    output: 'copy.csv'\n    shell: 'cp {input} {output}'\n",
    )
    project.write("raw/first.csv", line_data(0))
    for seed in (1, 2):
        project.write("raw/d1.csv", line_data(seed))
        project.command(*arguments, program="snakemake")
        slopes = [np.polyfit(table.x, table.y, 1)[0] for table in (line_data(0), line_data(seed))]
        found = pd.read_csv(project.folder / "copy.csv").set_index("dataset").estimate["mean"]
        assert found == pytest.approx(np.mean(slopes))
    assert "Nothing to be done" in project.command(*arguments, program="snakemake")


def test_between_a_parents_rules(project):
    between_a_parents_rules(project, "--cores", 2, "--force-use-threads")


def same_as_local(tmp_path, size, *arguments, **keys):
    local, remote = (Project(tmp_path / name).batch(size, **keys) for name in ("local", "remote"))
    for project in (local, remote):
        project.write("data/d1.csv", "x,y\n1,broken\n")
    local.run(status=1)
    output = remote.run(*arguments, status=1)
    assert remote.contents() == local.contents()
    return output


GENERIC_CLUSTER = [
    *("--executor", "cluster-generic", "--jobs", 2, "--seconds-between-status-checks", 1),
    *("--cluster-generic-submit-cmd", f"{shutil.which('sh')} -c 'sh $0 >&2; echo $$'"),
]
SLURM = ["--profile", ROOT / "workflow/profiles/slurm"]
CLUSTERS = [pytest.param(GENERIC_CLUSTER, id="generic"), pytest.param(SLURM, id="slurm", marks=pytest.mark.slurm)]


def test_on_a_generic_cluster(tmp_path):
    output = same_as_local(tmp_path, 3, "--", *GENERIC_CLUSTER, "--set-threads", "fit=64")
    assert output.count("Submitted job") == 6 and "mem_mb=2001" in output
    assert "threads: 64" in output  # more than this machine has


@pytest.mark.slurm
def test_on_slurm(tmp_path):
    assert "SLURM jobid" in same_as_local(tmp_path, 200, "--slurm", batch_size=100)


@pytest.mark.slurm
def test_between_a_parents_rules_on_slurm(project):
    between_a_parents_rules(project, *SLURM)


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_as_a_module_on_a_cluster(project, cluster):
    as_a_module(project.batch(1, formats=[]), {"configfile": "config/config.yaml"}).command(
        *cluster, program="snakemake"
    )
    assert "d0,,line,ok" in (project.folder / "copy.csv").read_text()


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_a_worker_killed_for_memory_is_retried_with_more(project, cluster):
    """d0 is killed once, and then fits. d1 is killed at every try, and fails alone."""
    fault = (
        "args[0].endswith('d1.csv') and os.path.isdir('once') and os.kill(os.getpid(), 9);"
        " os.path.isdir('once') or (os.mkdir('once'), os.kill(os.getpid(), 9))"
    ).replace("args[0]", "str(args[0])")
    environment = project.with_fault("open", ("d0.csv", "d1.csv"), fault)
    output = project.batch(2, formats=[]).start("run", "--", *cluster, "--retries", 1, env=environment).communicate()[0]
    assert "mem_mb=4002" in output
    status = project.table("status")
    assert status.status.tolist() == ["ok", "failed"] and "lack of memory" in status.message[1]


@pytest.mark.parametrize("is_failing", [False, True])
def test_only_the_schedulers_timers_are_cancelled(project, is_failing):
    project.batch(1, formats=[])
    if is_failing:
        project.write("data/d0.csv", "x,y\n")
    script = (
        "import threading\n"
        "from fitbook.pipeline.launcher import snakemake\n"
        "own = threading.Timer(999, lambda: None)\n"
        "own.start()\n"
        "snakemake(['--quiet', 'all', '--max-jobs-per-timespan', '100/1h'], 1, ['output=results'])\n"
        "print('cancelled:', own.finished.is_set())\n"
        "own.cancel()\n"
    )
    # With a timer of an hour left, it would not end.
    assert "cancelled: False" in project.command("-c", script, program="python")
    assert project.table("status").status[0] == ("failed" if is_failing else "ok")
