"""Nothing is lost: not to a failure, a kill, a full disk, a second run or an orphaned job."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from fitbook.config.validate import read_config
from fitbook.pipeline import jobs
from fitbook.pipeline.manifest import Manifest
from fitbook.pipeline.output import Output, Superseded
from fitbook.pipeline.plan import Plan
from helpers import Project, line_data


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def test_the_last_good_report_is_kept_and_marked(project):
    project.batch(2).run()
    good = project.contents()
    project.write("data/d0.csv", "x,y\n1,oops\n")
    for _ in range(2):
        project.run(status=1)
        page = project.page("datasets/d0/report.html")
        assert (
            page.count("Outdated.") == 1
            and "oops" in page
            and "rises by" in page
            and 'href="outdated/report.pdf"' in page
        )
        assert (project.results / "datasets/d0/outdated/report.pdf").read_bytes() == good["datasets/d0/report.pdf"]
        assert (
            set(project.table("coefficients").dataset) == {"d1"} and project.page("index.html").count("rises by") == 1
        )
        project.write("data/d0.csv", "x,y\n2,oops\n")
    project.batch(2).run()
    assert project.contents() == good


def test_the_users_files_survive(project):
    project.batch(3, formats=["html"]).run()
    mine = [
        "notes.txt",
        "tables/mine.csv",
        "datasets/d0/figures/mine.svg",
        "datasets/d1/notes.txt",
        "datasets/other/report.html",
    ]
    for name in [*mine, "datasets/d2/report.html", "datasets/new/report.html"]:
        project.write(f"results/{name}", f"my {name}")
    project.write("data/d0.csv", line_data(7))
    (project.folder / "data/d1.csv").rename(project.folder / "data/new.csv")
    assert "will not overwrite" in project.run(status=1)
    assert all(project.page(name) == f"my {name}" for name in [*mine, "datasets/new/report.html"])
    assert "rises by" in project.page("datasets/d2/report.html")
    assert [path.read_text() for path in project.results.glob(".fitbook/kept/*")] == ["my datasets/d2/report.html"]


def test_a_foreign_index_is_not_overwritten(project):
    project.batch(1).write("results/index.html", "mine")
    assert "did not write" in project.run(status=2) and project.page("index.html") == "mine"


@pytest.mark.parametrize(
    ("pattern", "whole_group"),
    [(".snakemake/fitbook/*/0/load.log", True), ("results/.fitbook/staging/*/*/tables", False)],
)
def test_a_killed_run_recovers_and_a_second_one_is_refused(tmp_path, pattern, whole_group):
    calm, killed = (Project(tmp_path / name).batch(6, formats=["html"]) for name in ("calm", "killed"))
    calm.run()
    process = killed.start("run", start_new_session=True)
    wait_for(lambda: list(killed.folder.glob(pattern)))
    workers = psutil.Process(process.pid).children()
    os.killpg(process.pid, signal.SIGSTOP)
    assert "Another fitbook run" in killed.run(status=2)
    (os.killpg if whole_group else os.kill)(process.pid, signal.SIGKILL)
    os.killpg(process.pid, signal.SIGCONT)
    process.communicate()
    assert not any(
        worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 5)[1]
    )
    killed.run()
    assert killed.contents() == calm.contents()


@pytest.mark.parametrize("moves_done", range(4))
def test_a_swap_cut_short_is_finished_or_undone(tmp_path, monkeypatch, moves_done):
    output, rename, moves = Output(tmp_path), Path.rename, []

    def publish(text):
        output.begin("token")
        (staged := output.staging("token", "a")).joinpath("report.html").write_text(text)
        (manifest := Manifest(text)).record(staged)
        output.publish("a", staged, manifest)

    def failing(source, target):
        moves.append(source)
        if len(moves) > moves_done:
            raise KeyboardInterrupt
        return rename(source, target)

    output.lock().close()
    publish("old")
    for name in ("mine.txt", "more.txt"):
        (output.folder("a") / name).write_text("mine")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", failing)
        publish("new")
    output.recover()
    assert sorted(path.name for path in output.folder("a").iterdir()) == [
        "manifest.json",
        "mine.txt",
        "more.txt",
        "report.html",
    ]
    assert (
        (output.folder("a") / "report.html").read_text()
        == output.manifest("a").fingerprint
        == ("old" if moves_done < 2 else "new")
    )


def test_an_orphaned_job_cannot_publish(project, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(project.batch(1, formats=[]).folder)
    orphan = Plan(read_config(Path("config/config.yaml")), tmp_path_factory.mktemp("node"))
    orphan.begin()
    for stage in jobs.STAGES[:-1]:
        jobs.run_stage(orphan.folder / "0" / stage, 1)
    orphan.lock.close()
    project.write("data/d0.csv", line_data(5))
    project.run()
    current = project.contents()
    with pytest.raises(Superseded):
        jobs.run_stage(orphan.folder / "0/render", 1)
    assert project.contents() == current


@pytest.mark.parametrize(
    ("fault", "message"),
    [("os.kill(os.getpid(), 11)", "crashed (signal 11)"), ("time.sleep(999)", "more than 15 seconds")],
)
def test_a_dataset_that_stops_its_worker_fails_alone(project, fault, message):
    hook = (
        "import os, sys, time\ndef hook(event, args):\n    if event == 'open' and str(args[0]).endswith('d1.csv'): "
        f"{fault}\n"
    )
    project.write(
        "site/sitecustomize.py", hook + "if 'fitbook.pipeline.worker' in sys.orig_argv: sys.addaudithook(hook)\n"
    )
    project.batch(3, formats=[], timeout=15).run(status=1, env={"PYTHONPATH": str(project.folder / "site")})
    status = project.table("status")
    assert status.status.tolist() == ["ok", "failed", "ok"] and message in status.message[1]
    assert project.redone_by(project.run) == {"d1"}


def test_a_full_disk(tmp_path):
    """On a small tmpfs in a mount namespace of the test's own."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("mount namespaces are not available")
    calm, cramped = (Project(tmp_path / name).batch(4, formats=["html"]) for name in ("calm", "cramped"))
    calm.run()
    script = (
        "mkdir results && mount -t tmpfs -o size=500k none results && ! fitbook run && mount -o "
        "remount,size=50m results "
        "&& fitbook run && cp -r results copy"
    )
    assert "No space left" in cramped.command("-rm", "sh", "-c", script, program="unshare")
    cramped.results = cramped.folder / "copy"
    assert cramped.contents() == calm.contents()
