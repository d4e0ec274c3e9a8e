"""Nothing is lost: not to a failure, a kill, a full disk, a second run or an orphaned job."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from fitbook.pipeline import jobs
from fitbook.pipeline.plan import Plan
from fitbook.publish.install import publish_dataset, recover
from fitbook.publish.manifest import Manifest
from fitbook.publish.output import Output, Superseded
from fitbook.publish.published import published
from fitbook.validation.validate import read_config
from helpers import Project, files_in, line_data, wait_for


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


@pytest.mark.parametrize("origin", ["the same", "another"])
@pytest.mark.parametrize("moves_done", range(12))
def test_publishing_cut_short_is_finished_or_undone(tmp_path, monkeypatch, moves_done, origin):
    output, moves = Output(tmp_path), []
    old = {"report.html": b"old", "figures/old.svg": b"old", "tables/t.csv": b"old"}
    new = {"report.html": b"new", "tables/t.csv": b"new"}

    def publish(files, origin):
        output.begin("token")
        staged = Project(output.staging("token", "a"))
        for name, content in files.items():
            staged.write(name, content)
        manifest = Manifest(str(files), name="a", origin=origin)
        manifest.record(staged.folder)
        publish_dataset(output, staged.folder, manifest)

    def failing(move):
        def counted(source, target):
            moves.append(source)
            if len(moves) > moves_done:
                raise KeyboardInterrupt
            return move(source, target)

        return counted

    output.lock().close()
    publish(old, "the same")
    (output.folder("a") / "tables/mine.txt").write_text("mine")
    with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
        patch.setattr(os, "rename", failing(os.rename))
        patch.setattr(os, "replace", failing(os.replace))
        publish(new, origin)
    recover(output)
    found = files_in(output.folder("a"))
    assert found.pop("tables/mine.txt") == b"mine"
    found.pop("manifest.json", None)
    assert found == new or found.items() <= old.items()
    publish(new, origin)
    assert published(output, "a").is_whole(output.folder("a")) and not (output.private / "kept").exists()
    aside = [files_in(folder) for folder in output.private.glob("removed/*")]
    assert [files.items() >= old.items() for files in aside] == ([True] if origin == "another" else [])


def test_an_orphaned_job_cannot_publish(project, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(project.batch(1, formats=[]).folder)
    config = Path("config/config.yaml")
    orphan = Plan(read_config(config), config, tmp_path_factory.mktemp("node"))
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
    project.batch(3, formats=[], timeout=15).run(status=1, env=project.with_fault("open", "d1.csv", fault))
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
