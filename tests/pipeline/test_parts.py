import json

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fitbook.pipeline.parts import page_size, part_ranges
from fitbook.validation.validate import validate


def spec_with(models):
    named = {f"m{index}": {"formula": "y ~ x"} for index in range(models)}
    return validate({"datasets": [{"path": "d.csv", "by": "g", "models": named}]}).datasets[0]


@given(st.integers(1, 3000), st.integers(1, 5000), st.integers(1, 9))
def test_parts_hold_every_group_once_in_whole_pages(groups, rows, models):
    spec = spec_with(models)
    parts = part_ranges([rows] * groups, spec)
    assert [position for part in parts for position in part] == list(range(groups))
    assert all(part.start % page_size(spec) == 0 for part in parts)
    assert all(len(part) <= page_size(spec) or len(part) * rows * models <= 30_000 for part in parts)


def test_a_screen_comes_in_large_parts_and_a_plate_in_one():
    assert {len(part) for part in part_ranges([30] * 20_000, spec_with(1))} <= set(range(800, 850))
    assert len(part_ranges([70] * 1000, spec_with(1))) == 8
    assert part_ranges([12] * 32, spec_with(1)) == [range(32)]


def test_tables_joined_from_parts_are_those_of_the_whole(project):
    """Of 300 lines, in four parts. Rows of all groups are mixed, and each group has its own point to predict at."""
    random = np.random.default_rng(3)
    data = pd.DataFrame({"g": np.tile(np.arange(300), 6), "x": np.repeat(np.arange(6.0), 300)})
    data["y"] = (data.g / 300 * data.x + random.normal(size=len(data))).round(3)
    project.write("data/a.csv", data)
    project.write("points.csv", pd.DataFrame({"g": np.arange(300)[::-1], "x": np.arange(300)[::-1] / 100}))
    models = {"m": {"formula": "y ~ x", "predict": "points.csv"}}
    project.configure({"path": "data/a.csv", "by": "g", "models": models}, formats=[])
    project.run()
    tables = {path.stem: pd.read_csv(path) for path in (project.results / "datasets/a/tables").iterdir()}
    lines = [stats.linregress(own.x, own.y) for _, own in data.groupby("g")]
    slopes = tables["coefficients"].query("term == 'x' and fit == 'all'")
    assert list(slopes.group) == list(range(300))
    adjusted = stats.false_discovery_control([line.pvalue for line in lines])
    np.testing.assert_allclose(slopes.p_adjusted, adjusted)
    np.testing.assert_allclose(tables["models"].query("fit == 'all'").p_adjusted, adjusted)
    assert tables["models"].query("fit == 'refit'").p_adjusted.isna().all()
    predicted = [line.intercept + line.slope * group / 100 for group, line in enumerate(lines)]
    np.testing.assert_allclose(tables["predictions"].query("fit == 'all'").estimate, predicted)
    rows = tables["observations"].query("fit == 'all'").sort_values("row")
    np.testing.assert_allclose(rows.fitted + rows.residual, data.y, atol=1e-12)
    carried = json.loads((project.results / "datasets/a/values.json").read_text())["m"]["fits"]
    assert [row["keys"]["g"] for row in carried] == list(map(str, range(300)))
    assert carried[-1]["page"].startswith("groups-013.html#")
    np.testing.assert_allclose([row["values"]["x"] for row in carried], [line.slope for line in lines])
