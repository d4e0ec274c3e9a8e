import pandas as pd
import pytest

from fitbook import analyze
from fitbook.errors import DataError
from helpers import estimates

TABLE = pd.DataFrame({"g": ["a", "m", "veh"] * 2, "dose": [0, 1, 10] * 2, "y": [1, 2, 4, 1, 2, 4.0]})


def test_the_reference_comes_first_and_the_others_keep_their_order():
    found = estimates(analyze(TABLE, "y ~ g", reference={"g": "veh"}))
    assert found.round(9).to_dict() == {"(Intercept)": 4, "ga": -3, "gm": -2}
    assert list(estimates(analyze(TABLE, "y ~ dose", reference={"dose": 10})).index)[1:] == ["dose0", "dose1"]


def test_an_absent_reference_is_an_error():
    with pytest.raises(DataError, match='reference level of "g"'):
        analyze(TABLE, "y ~ g", reference={"g": "vehicle"})
