"""No result and no file of the user's is deleted, and nothing edited passes as a result."""

import os
import shutil
import stat
import tarfile

import pytest

from fitbook.errors import ConfigError
from helpers import DATA, LINE, Project, files_in, line_data, pdf_pages


def kept_aside(project):
    return [files_in(folder) for folder in sorted(project.results.glob(".fitbook/removed/*"))]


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


def test_a_copy_of_a_report_is_the_users_even_under_a_datasets_name(project):
    project.batch(1, formats=["html"]).quickly()
    signed = files_in(project.results / "datasets/d0")
    for name in ("d0-signed-off", "d1"):
        shutil.copytree(project.results / "datasets/d0", project.results / "datasets" / name)
    project.batch(2, formats=["html"]).write("data/d0.csv", line_data(slope=3))
    assert "will not overwrite" in project.quickly()
    assert files_in(project.results / "datasets/d0-signed-off") == files_in(project.results / "datasets/d1") == signed


def test_results_whose_data_are_gone_are_kept_aside_and_the_run_says_so_once(project):
    project.batch(2, formats=["html"]).quickly()
    before = files_in(project.results / "datasets/d1")
    (project.folder / "data/d1.csv").unlink()
    process = project.start("run", stderr=-1)
    assert "d1: its data file is gone" in process.communicate()[1] and process.returncode == 0
    assert kept_aside(project) == [before] and set(project.table("status").dataset) == {"d0"}
    assert project.quickly() == ""


@pytest.mark.parametrize("first", ["fit", "run", "moved file"])
def test_a_result_of_the_same_name_from_elsewhere_is_kept_aside(project, first):
    project.write("other/d0.csv", line_data(slope=9))
    project.batch(1).configure({"path": "other/*.csv", "models": LINE}, formats=[])
    project.quickly(fit="other/d0.csv" if first == "fit" else None)
    before = files_in(project.results / "datasets/d0")
    assert "kept: d0" in project.batch(1, formats=[]).quickly(fit="data/d0.csv" if first == "run" else None)
    assert kept_aside(project) == [before] and round(project.slopes()["d0"]) == 2


def test_an_output_belongs_to_one_config_wherever_both_move(project, tmp_path_factory):
    project.batch(1, formats=[]).quickly()
    before = project.contents()
    project.write("config/b.yaml", "formats: []\ndatasets: [{path: data/d0.csv, models: {other: x ~ y}}]")
    for command in (["run", "config/b.yaml"], ["check", "config/b.yaml"], ["run", "config/b.yaml", "--", "-n"]):
        message = project.command(*command, status=2)
        assert "another config, config/config.yaml" in message and "results/.fitbook/owner" in message
    assert project.contents() == before
    moved = Project(shutil.copytree(project.folder, tmp_path_factory.mktemp("moved") / "lab"))
    assert moved.quickly(str(moved.folder / "config/../config/config.yaml")) == ""
    (moved.results / ".fitbook/owner").unlink()
    assert "kept: d0" in moved.quickly("config/b.yaml")
    assert kept_aside(moved) == [files_in(project.results / "datasets/d0")]
    with pytest.raises(ConfigError, match="another config"):
        moved.quickly()


def test_users_folders_keep_their_place_and_permissions(project):
    project.batch(2, formats=["html"]).quickly()
    folder = project.results / "datasets/d0"
    project.write("results/datasets/d0/colleague/note.txt", "hi")
    (folder / "empty").mkdir()
    modes = {".": 0o750, "colleague": 0o500, "empty": 0o700, "report.html": 0o600, "tables": 0o700}
    for name, mode in modes.items():
        (folder / name).chmod(mode)
    project.write("data/d0.csv", line_data(slope=3))
    project.as_a_user()
    assert {name: stat.S_IMODE((folder / name).stat().st_mode) for name in modes} == modes
    assert project.page("datasets/d0/colleague/note.txt") == "hi" and round(project.slopes()["d0"]) == 3
    (project.folder / "data/d0.csv").unlink()
    project.as_a_user()
    assert sorted(path.name for path in folder.iterdir()) == ["colleague", "empty"]
    assert [path.stat().st_mode & 0o007 for path in project.results.glob(".fitbook/removed/*")] == [0]


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize(
    "name", ["datasets/d0/tables/coefficients.csv", "datasets/d0/report.html", "tables/models.csv", "run.json"]
)
def test_an_edit_of_the_same_size_and_date_is_kept_and_undone(project, name, copied):
    project.batch(2, formats=["html"]).quickly()
    good, path = project.contents(), project.results / name
    times, edited = path.stat(), path.read_bytes().replace(b"1", b"7")
    path.write_bytes(edited)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    if copied:  # as by a file manager, which leaves out hidden folders
        project.results.rename(project.folder / "old")
        shutil.copytree(project.folder / "old", project.results, ignore=shutil.ignore_patterns(".*"))
    assert f"{name} may have been edited" in project.quickly()
    assert edited in files_in(project.results / ".fitbook/kept").values()
    assert {name: content for name, content in good.items() if name[0] != "."}.items() <= project.contents().items()


def test_a_table_edited_during_the_run_does_not_enter_the_joined_one(project):
    project.batch(2, formats=[]).quickly()
    project.write("data/d1.csv", line_data(slope=3))
    edit = "open('results/datasets/d0/tables/coefficients.csv', 'a').write('d0,,line,all,x,7\\n')"
    assert "changed or deleted" in project.run(status=1, env=project.with_fault("open", "d1.csv", edit))
    assert project.slopes().round().to_dict() == {"d1": 3}
    project.run()
    assert project.slopes().round().to_dict() == {"d0": 2, "d1": 3}


@pytest.mark.parametrize("hidden_too", [False, True])
@pytest.mark.parametrize("damage", [None, b"", b"[1]", b'{"format": 2, "files": {"../../../data/d0.csv": null}}'])
@pytest.mark.parametrize("name", ["datasets/d0/manifest.json", "run.json"])
def test_a_lost_record_costs_nothing(project, name, damage, hidden_too):
    project.batch(1, formats=["html"]).quickly()
    project.write("results/datasets/d0/figures/mine.svg", "mine")
    (project.results / name).unlink() if damage is None else project.write(f"results/{name}", damage)
    if hidden_too:
        shutil.rmtree(project.results / ".fitbook")
    project.write("data/d0.csv", line_data(slope=3))
    assert "failed" not in project.quickly()
    assert round(project.slopes()["d0"]) == 3 and project.page("datasets/d0/figures/mine.svg") == "mine"
    assert project.quickly() == "" and project.redone_by(project.quickly) == set()


def test_a_folder_of_format_1_opens_and_loses_nothing(project):
    with tarfile.open(DATA / "format-1.tar.xz") as archive:
        archive.extractall(project.folder, filter="data")
    datasets = project.results / "datasets"
    shutil.copytree(datasets / "good", datasets / "good-signed-off")
    project.write("results/datasets/good/notes.txt", "mine")
    (project.folder / "data/gone.csv").unlink()
    before = files_in(datasets)
    assert "3 datasets: 2 ok and 1 failed" in project.run(status=1)
    after = files_in(project.results)
    assert set(before.values()) <= set(after.values())
    theirs = [name for name in before if name.startswith(("quick/", "good-signed-off/", "good/notes"))]
    assert all(after[f"datasets/{name}"] == before[name] for name in theirs)
    assert not (datasets / "gone").exists() and len(kept_aside(project)) == 4
    assert "rises by" in project.page("datasets/broken/report.html")
    assert "Outdated." in pdf_pages(after["datasets/broken/outdated/report.pdf"])[0]
    assert "3 unchanged" in project.run(status=1)
    shutil.copy(project.folder / "config/config.yaml", project.folder / "second.yaml")
    assert "another config" in project.run("second.yaml", status=2)
