"""A glob finds each data file once, no result, and says what it could not look into."""

import glob
from pathlib import Path

import pytest

from fitbook.config.globs import expand_path
from helpers import LINE, line_data


def found(pattern, output="results"):
    return [str(path) for path in expand_path(pattern, Path(output)).files]


@pytest.fixture
def tree(project, monkeypatch):
    for name in ("a.csv", "d/b.csv", "d/.c.csv", "d/e/f.csv", "d/e/g.txt", "d/.h/i.csv", "j/e/k.csv", "j/l.csv/m.txt"):
        project.write(name, "x")
    monkeypatch.chdir(project.folder)
    return project.folder


@pytest.mark.parametrize(
    "pattern",
    ["*.csv", "**/*.csv", "d/**", "*/e/*.csv", "**/e/f.csv", "d/.*.csv", "?/[bl].csv", "d/../*/*.csv", "no/*"],
)
def test_without_links_it_agrees_with_the_glob_module(tree, pattern):
    for text in (pattern, f"{tree}/{pattern}"):
        expected = sorted(path for path in glob.glob(text, recursive=True) if Path(path).is_file())  # noqa: PTH207
        assert found(text) == expected


def test_links_are_followed_once_and_the_plain_path_wins(tree):
    for link, target in (("d/e/up", ".."), ("d/here", "."), ("d/a-latest", "e"), ("d/more", "../j")):
        (tree / link).symlink_to(target)
    assert found("d/**/*.csv") == ["d/b.csv", "d/e/f.csv", "d/more/e/k.csv"]


def test_results_are_never_data_even_through_a_link(project):
    project.write("nas/a.csv", line_data())
    (project.folder / "data").symlink_to("nas")
    project.quickly(fit="nas/a.csv")
    project.results.rename(project.folder / "nas/another")
    project.results = project.folder / "nas/results"
    project.configure({"path": "data/**/*", "models": LINE}, output=str(project.results), formats=["html"])
    for _ in range(2):
        project.quickly()
        assert project.table("status").dataset.tolist() == ["a"]


def test_another_outputs_tables_are_data_if_they_are_named(project, monkeypatch):
    project.batch(1, formats=[]).quickly()
    monkeypatch.chdir(project.folder)
    assert found("results/*/*/tables/models.csv", "meta") == ["results/datasets/d0/tables/models.csv"]


def test_data_inside_the_output_are_read(project):
    for name in ("data/a", "datasets/b", "tables/c"):
        project.write(f"{name}.csv", line_data())
    project.configure({"path": "**/*.csv", "models": LINE}, output=".", formats=[])
    project.results = project.folder
    for _ in range(2):
        assert project.quickly() == ""
        assert project.table("status").dataset.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("mishap", ["closed", "unmounted"])
def test_a_folder_that_cannot_be_listed_is_an_error_and_no_removal(project, mishap):
    project.write("data/ann/a.csv", line_data())
    share = project.write("share/b.csv", line_data()).parent
    (project.folder / "data/bob").symlink_to(share)
    project.configure({"path": f"{project.folder}/data/*/*.csv", "models": LINE}, formats=["html"])
    project.quickly()
    project.write("data/ann/a.csv", line_data(slope=5))
    share.chmod(0) if mishap == "closed" else share.rename(project.folder / "away")
    for _ in range(2):
        assert "data/bob" in project.as_a_user(status=1)
    assert project.slopes().round().to_dict() == {"a": 5} and (project.results / "datasets/b/report.html").exists()
    assert "cannot be listed" in project.page("index.html") and str(project.folder) not in project.page("index.html")
    share.chmod(0o755) if mishap == "closed" else (project.folder / "away").rename(share)
    assert "2 unchanged" in project.as_a_user()
