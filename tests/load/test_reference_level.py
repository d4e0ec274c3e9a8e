import numpy as np
import pandas as pd
import pytest

from fitbook import analyze
from fitbook.errors import DataError, FitError
from helpers import estimates, summary

TABLE = pd.DataFrame({"g": ["a", "m", "veh"] * 2, "dose": [0, 1, 10] * 2, "y": [1, 2, 4, 1, 2, 4.0]})


def test_the_reference_comes_first_and_the_others_keep_their_order():
    found = estimates(analyze(TABLE, "y ~ g", reference={"g": "veh"}))
    assert found.round(9).to_dict() == {"(Intercept)": 4, "ga": -3, "gm": -2}
    assert list(estimates(analyze(TABLE, "y ~ dose", reference={"dose": 10})).index)[1:] == ["dose0", "dose1"]


def test_an_absent_reference_is_an_error():
    with pytest.raises(DataError, match='reference level of "g"'):
        analyze(TABLE, "y ~ g", reference={"g": "vehicle"})


def trial(control):
    y = np.random.default_rng(0).normal(size=26)
    y[:2] = control
    return pd.DataFrame({"g": np.repeat(["veh", "a", "b"], [2, 12, 12]), "y": y})


@pytest.mark.parametrize("keys", [{"reference": {"g": "veh"}}, {"factors": {"g": ["veh", "a", "b"]}}])
def test_no_treatment_takes_the_place_of_a_control_whose_values_are_missing(keys):
    with pytest.raises(FitError, match='compared with "veh", which has no usable row'):
        analyze(trial(np.nan), "y ~ g", contrasts="dunnett", **keys)
    assert list(analyze(trial(np.nan), "y ~ g", **keys).contrasts.contrast) == ["b - a"]


def test_a_group_without_the_reference_fails_alone():
    table = pd.concat([trial([0, 1]).assign(plate=1), trial(0)[2:].assign(plate=2)])
    result = analyze(table, "y ~ g", contrasts="dunnett", by="plate", reference={"g": "veh"})
    assert list(result.status.status) == ["ok", "failed"]
    listed = analyze(table, "y ~ g", contrasts="dunnett", by="plate", factors={"g": ["veh", "a", "b"]})
    assert list(listed.concerns.query("subject == 'reference'").group) == ["2"]


def test_a_refit_without_the_control_is_refused_and_any_other_says_which_level_it_lost():
    keys = {"reference": {"g": "veh"}, "outliers": {"action": "exclude"}}
    dunnett = analyze(trial([-50, 50]), "y ~ g", contrasts="dunnett", **keys)
    assert list(dunnett.outliers.row) == [1, 2]
    assert list(dunnett.contrasts.contrast) == ["a - veh", "b - veh"]
    assert "That leaves no row of g = veh." in summary(analyze(trial([-50, 50]), "y ~ g", **keys))


def test_coefficients_that_the_refit_measures_from_another_level_have_not_changed():
    table = trial([-50, 50])
    table.loc[2:, "y"] += 1000
    text = summary(analyze(table, "y ~ g", reference={"g": "veh"}, outliers={"action": "exclude"}))
    assert "That leaves no row of g = veh." in text
    assert "outside its first interval" not in text


def test_no_sample_is_found_equivalent_to_another_sample():
    x = np.tile(np.geomspace(0.01, 100, 12), 3)
    y = np.where(np.arange(36) < 12, np.nan, 100 / (1 + x) + np.sin(np.arange(36)))
    table = pd.DataFrame({"x": x, "y": y, "lot": np.repeat(["standard", "A", "B"], 12)})
    keys = {"compare_by": "lot", "equivalence": {"b": [0.5, 2]}, "reference": {"lot": "standard"}}
    with pytest.raises(FitError, match='compared with "standard"'):
        analyze(table, "y ~ x", family="LL.4", **keys)
