"""What `from` may name, and what a path may not."""

import pytest

from chain_files import reading
from fitbook.config.datasets import survey
from fitbook.errors import ConfigError
from fitbook.validation.validate import validate
from helpers import LINE, line_data

FILES = {"path": "data/*.csv", "models": LINE}


@pytest.fixture(autouse=True)
def files(project, monkeypatch):
    project.batch(2)
    monkeypatch.chdir(project.folder)


def surveyed(*datasets, **keys):
    return survey(validate({"datasets": list(datasets), **keys}))


def test_waves_follow_the_sources_and_not_the_order_of_the_config():
    last = reading("last", ["d_all", "other"], "m", "intercept ~ 1")
    found = surveyed(last, reading("d_all", "d*", "line", "x ~ 1"), reading("other", "d1", "line", "x ~ 1"), FILES)
    assert found.checked().graph.sources == {"last": ["d_all", "other"], "d_all": ["d0", "d1"], "other": ["d1"]}
    assert found.graph.waves == {"d_all": 1, "other": 1, "last": 2}


@pytest.mark.parametrize(
    ("readers", "message"),
    [
        ([reading("a", "d9", "line", "x ~ 1")], 'a: from: "d9" matches no other dataset.'),
        ([reading("a", "d*", "lime", "x ~ 1")], 'there is no model "lime" in "d0" and "d1". Choose from line.'),
        ([reading("a", "a", "m", "x ~ 1")], 'there is a cycle. "a" reads "a".'),
        ([reading("a", "b", "m", "x ~ 1"), reading("b", "a", "m", "x ~ 1")], "there is a cycle"),
        (
            [{"name": "a", "from": {"datasets": "d0", "model": "line", "table": "unknowns"}, "models": LINE}],
            "no unknowns",
        ),
        ([reading("a", "d*", "line", "x ~ 1", path="data/d0.csv")], "cannot go with path"),
        ([reading("a", "d*", "line", "x ~ 1", exclude=[{"row": 1, "reason": "odd"}])], "by source"),
        ([reading(None, "d*", "line", "x ~ 1")], "needs a name"),
        ([{"models": LINE}], "path is required, or else from"),
        ([{"name": "a", "form": {}, "models": LINE}], 'Did you mean "from"'),
    ],
)
def test_refusals(readers, message):
    with pytest.raises(ConfigError) as error:
        surveyed(FILES, *readers).checked()
    assert message in str(error.value)


def test_defaults_for_files_leave_a_reader_alone():
    found = surveyed({"models": LINE}, reading("a", "d*", "line", "x ~ 1"), defaults={"path": "data/*", "decimal": ","})
    assert [dataset.spec.decimal for dataset in found.checked().datasets] == [",", ",", None]


@pytest.mark.parametrize(
    "path",
    [
        "results/tables/quantities.csv",
        "./data/../results/tables/*.csv",
        "results/datasets/d0/tables/data.csv",
        "results/datasets/*/tables/models.csv",
        "results/**/models.csv",
    ],
)
def test_a_path_into_the_output_points_to_from(path):
    (problem,) = surveyed(FILES, {"path": path, "models": LINE}).problems
    assert "one run out of date. Use from" in problem


def test_a_side_file_in_the_output_is_refused_but_the_users_own_files_there_are_data(project):
    model = {"m": {"formula": "y ~ x", "predict": "results/tables/predictions.csv"}}
    assert "one run out of date" in surveyed({"path": "data/d0.csv", "models": model}).problems[0]
    project.write("tables/mine.csv", line_data())
    for path in ("tables/mine.csv", "tables/*.csv"):
        assert not surveyed({"path": path, "models": LINE}, output=".").problems
