"""Only what changed is redone, and the same inputs give the same bytes."""

import json
import os
import shutil

from helpers import LINE, ROOT, Project, line_data


def test_only_what_changed_is_redone(project):
    project.batch(3, formats=["html"]).run()
    data = project.folder / "data"
    (data / "d0.csv").touch()
    assert project.redone_by(project.run) == set()
    os.utime(project.write("data/d1.csv", line_data(9)), (0, 0))
    project.write("data/new.csv", line_data(8))
    (project.results / "datasets/d2/report.html").unlink()
    assert project.redone_by(project.run) == {"d1", "new", "d2"}
    (data / "d1.csv").unlink()
    (project.results / "tables/models.csv").unlink()
    assert project.redone_by(project.run) == set()
    assert set(project.table("models").dataset) == {"d0", "d2", "new"}
    assert "datasets/d1/" not in project.page("index.html") and not (project.results / "datasets/d1").exists()


def test_settings_side_files_and_templates_count(project):
    def configure(**keys):
        predicted = {"line": {"formula": "y ~ x", "predict": "points.csv"}}
        project.configure(
            {"path": "data/d0.csv", "models": predicted},
            {"path": "data/d1.csv", "models": LINE, **keys},
            templates="mine",
            formats=["html"],
        )

    project.batch(2).write("points.csv", "x\n2\n")
    project.write("mine/branding.yaml", "footer: one")
    configure()
    project.run()
    project.write("points.csv", "x\n3\n")
    assert project.redone_by(project.run) == {"d0"}
    configure(explain=True)
    assert project.redone_by(project.run) == {"d1"}
    project.write("mine/branding.yaml", "footer: two")
    assert project.redone_by(project.run) == {"d0", "d1"}


def test_another_version_redoes_everything(project):
    project.batch(1, formats=["html"]).run()
    for part in ("scripts", "templates", "workflow"):
        shutil.copytree(ROOT / part, project.folder / "next" / part)
    with (project.folder / "next/scripts/fitbook/__init__.py").open("a") as file:
        file.write('__version__ = "99.0"\n')
    project.run(env={"PYTHONPATH": str(project.folder / "next/scripts")})
    assert "fitbook 99.0" in project.page("datasets/d0/report.html")


def test_same_bytes_in_any_folder_zone_locale_and_batch(tmp_path):
    dated = line_data().assign(x=[f"2024-03-{day:02} 02:30" for day in range(12, 32)])
    first, second, alone = (Project(tmp_path / name) for name in ("a", "b {é} c", "alone"))
    for project in (first, second, alone):
        project.write("data/dated.csv", dated)
    first.batch(4).run("--cores", 1)
    second.batch(4, batch_size=2).snakemake(
        env={"TZ": "Pacific/Auckland", "LC_ALL": "C", "PYTHONHASHSEED": "7", "OPENBLAS_NUM_THREADS": "2"}
    )
    assert first.contents() == second.contents()
    alone.batch(0).run()
    assert {
        name: data for name, data in alone.contents().items() if name.startswith("datasets")
    }.items() <= first.contents().items()
    record = json.loads(first.page("run.json"))
    assert (
        record["datasets"][0]["sha256"] in first.page("datasets/d0/report.html")
        and record["started"] <= record["finished"]
    )
