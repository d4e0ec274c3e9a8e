"""Datasets that read others' results, from run to run."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chain_files import CURVE, curves, prepared, reading
from fitbook.cli.checking import check_config
from helpers import LINE, Project, files_in, line_data

FILES = {"path": "data/*.csv", "models": LINE}
THREE_DEEP = (
    reading("top", ["of_a", "of_b"], "m", "intercept ~ 1"),
    reading("of_a", "a*", "line", "x_estimate ~ 1"),
    reading("of_b", "b*", "line", "x_estimate ~ 1"),
    FILES,
)


def slope(seed):
    table = line_data(seed)
    return np.polyfit(table.x, table.y, 1)[0]


def mean_of(project, name):
    return project.table("coefficients").set_index("dataset").estimate[name]


def three_deep(project):
    for seed, name in enumerate(["a1", "a2", "b1", "b2"]):
        project.write(f"data/{name}.csv", line_data(seed))
    project.configure(*THREE_DEEP, formats=[])
    return project


def test_a_change_reaches_all_that_depends_on_it_and_nothing_else(project):
    three_deep(project).quickly()
    assert mean_of(project, "top") == pytest.approx(np.mean([slope(seed) for seed in range(4)]))
    project.write("data/a2.csv", line_data(9))
    assert project.redone_by(project.quickly) == {"a2", "of_a", "top"}
    assert mean_of(project, "top") == pytest.approx(np.mean([slope(seed) for seed in (0, 9, 2, 3)]))
    assert project.redone_by(project.quickly) == set()
    project.configure(*THREE_DEEP, reading("new", "[ab]?", "line", "sigma ~ 1"), formats=[])
    assert project.redone_by(project.quickly) == {"new"}


def test_edited_values_never_reach_a_reader(project):
    three_deep(project).quickly()
    path = project.results / "datasets/a1/values.json"
    path.write_text(path.read_text().replace('"x_estimate":', '"x_estimate":9'))
    project.write("data/a2.csv", line_data(9))
    project.quickly()
    assert mean_of(project, "of_a") == pytest.approx((slope(0) + slope(9)) / 2)


def test_a_source_that_cannot_be_published_lends_no_old_values(project):
    project.write("data/a3.csv", line_data(7))
    three_deep(project).quickly()
    project.write("data/a3.csv", line_data(8))
    folder = project.results / "datasets/a3"
    folder.rename(project.folder / "moved")
    folder.symlink_to(project.folder / "moved")
    assert "a3" in project.quickly()
    assert mean_of(project, "of_a") == pytest.approx((slope(0) + slope(1)) / 2)
    folder.unlink()
    project.quickly()
    assert mean_of(project, "of_a") == pytest.approx((slope(0) + slope(1) + slope(8)) / 3)


def test_a_folder_that_is_away_does_not_shrink_the_sources(project):
    for seed, name in enumerate(["here/a1", "here/a2", "away/a3"]):
        project.write(f"{name}.csv", line_data(seed))
    (project.folder / "link").symlink_to("away")
    entries = [{"path": f"{folder}/*.csv", "models": LINE} for folder in ("here", "link")]
    project.configure(*entries, THREE_DEEP[1], formats=[])
    project.quickly()
    (project.folder / "away").rename(project.folder / "unmounted")
    assert "some of its sources may be missing" in project.quickly()
    assert "of_a" not in set(project.table("coefficients").dataset)
    (project.folder / "unmounted").rename(project.folder / "away")
    project.quickly()
    assert mean_of(project, "of_a") == pytest.approx(np.mean([slope(seed) for seed in range(3)]))


def test_the_layout_hands_on_what_a_reader_uses_and_no_more(project, capsys):
    amounts = [0.5, 1.5, 2.5, 4.5]
    wells = [f"A{number}" for number in range(1, 5)]
    layout = "".join(f"{well};{str(amount).replace('.', ',')};007;secret\n" for well, amount in zip(wells, amounts))
    project.write("layout.csv", f"well;S;lot;patient\n{layout}")
    parts = [line_data(seed, slope=3 * amount).assign(well=wells[seed]) for seed, amount in enumerate(amounts)]
    project.write("rates.csv", pd.concat(parts))
    source = {"path": "rates.csv", "layout": "layout.csv", "by": "well", "models": LINE}
    project.configure(source, reading("k", "rates", "line", "x_estimate ~ S", by="lot"), formats=["html"])
    assert project.quickly() == ""
    rates = [np.polyfit(part.x, part.y, 1)[0] for part in parts]
    found = project.table("coefficients").query("dataset == 'k' and term == 'S'")
    assert found.estimate.tolist() == pytest.approx([np.polyfit(amounts, rates, 1)[0]])
    assert "k,007,m,ok" in project.page("tables/status.csv")
    assert not any(b"secret" in content or b"patient" in content for content in project.contents().values())
    for formula, status in [("x_estimate ~ S", 0), ("x_estimate ~ substrate", 1)]:
        project.configure(source, reading("k", "rates", "line", formula))
        with contextlib.chdir(project.folder):
            assert check_config(Path("config/config.yaml")) == status
    assert 'have no column "substrate"' in capsys.readouterr().out


def test_a_row_for_each_sample(project):
    for day, reading_of_qc in enumerate([11, 12, 99], 1):
        samples = pd.DataFrame({"y": [reading_of_qc, 30], "sample": ["QC", "other"]})
        standards = pd.DataFrame({"x": [1, 1, 10, 10, 20, 20], "y": [1.9, 2.1, 19.9, 20.1, 39.9, 40.1]})
        project.write(f"data/2026-03-0{day}.csv", pd.concat([standards, samples]))
    project.write("data/2026-03-04.csv", "")
    source = {"path": "data/*.csv", "name_parts": "{date}", "models": {"c": {"formula": "y ~ x", "unknowns": True}}}
    reader = reading("qc", "2026*", "c", "estimate ~ 1", filter='sample == "QC" & date > "2026-01-01"')
    reader["from"]["table"] = "unknowns"
    project.configure(source, reader, formats=[])
    project.quickly()
    rows = prepared(project, "qc")
    assert rows.date.tolist() == [f"2026-03-0{day}" for day in range(1, 5)]
    assert rows.estimate.tolist() == pytest.approx([5.5, 6, np.nan, np.nan], nan_ok=True)


def test_a_filter_on_a_flagged_value_says_what_it_leaves_out(project):
    project.write("data/s.csv", curves(0, A=0.3, B=1, C=0.1, D=None))
    source = {"path": "data/s.csv", "by": "compound", "models": CURVE}
    project.configure(source, reading("all", "s", "curve", "d ~ 1", filter="ED50 < 5"), formats=[])
    project.quickly()
    assert project.table("dropped").detail.tolist() == ["s / D: the filter needs ED50 (no dose effect)"]


def test_exclusions_go_by_source_and_come_before_derived_columns(project):
    for seed in range(4):
        project.write(f"data/a{seed}.csv", line_data(seed))
    keys = {"columns": {"centred": "x_estimate - mean(x_estimate)"}, "exclude": [{"source": "a1", "reason": "spilt"}]}
    project.configure(FILES, reading("all", "a?", "line", "centred ~ 1", **keys), formats=[])
    project.quickly()
    kept = np.array([slope(seed) for seed in (0, 2, 3)])
    assert prepared(project, "all").centred.tolist() == pytest.approx(kept - kept.mean())
    assert project.table("dropped").detail.tolist() == ["a1: spilt"]
    (project.folder / "data/a1.csv").unlink()
    assert 'exclude: "a1" is not among the results of a?.' in project.quickly()


STEPS = st.tuples(st.sampled_from(["a1", "a2", "a3", "b1", "b2"]), st.sampled_from(["write", "break", "remove"]))


@settings(max_examples=12)
@given(st.lists(st.lists(STEPS, min_size=1, max_size=3), min_size=1, max_size=4))
def test_any_history_ends_in_the_bytes_of_a_run_from_scratch(nights):
    with tempfile.TemporaryDirectory() as scratch:
        project = three_deep(Project(Path(scratch, "old")))
        project.configure(*THREE_DEEP, formats=["html"], batch_size=2)
        for name in ("a0", "b0"):  # so that each pattern always matches
            project.write(f"data/{name}.csv", line_data(99))
        project.quickly()
        for night, steps in enumerate(nights):
            for name, action in steps:
                path = project.write(
                    f"data/{name}.csv", line_data(10 + night) if action == "write" else "x,y\n1,oops\n"
                )
                if action == "remove":
                    path.unlink()
            project.quickly()
        fresh = Project(shutil.copytree(project.folder, Path(scratch, "new"), ignore=shutil.ignore_patterns("results")))
        fresh.quickly()
        succeeded = set(fresh.table("status").query("status == 'ok'").dataset)
        assert {path.name for path in (project.results / "datasets").iterdir()} == set(fresh.table("status").dataset)
        for folder in ["tables", *(f"datasets/{name}" for name in succeeded)]:
            assert files_in(project.results / folder) == files_in(fresh.results / folder), folder
