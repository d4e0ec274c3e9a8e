"""What is found in a file, before anything is picked."""

import pytest

from fitbook.config.schema import DatasetSpec
from fitbook.load.plates.scan import scan
from fitbook.load.plates.wells import NAMES, parse_well
from fitbook.load.source import Source

SPEC = DatasetSpec.model_validate({"path": "f", "models": {"m": "y ~ 1"}})
FILE = """Reader;7

Layout
;1;2;3
A;x;x;y
B;y;z;z

Raw
;1;2;3
A;0,1;0,2;0,3
B;0,4;0,5;

Cycle Nr.;Time [s];Temp. [°C];A1;A2
1;0;30;1;2
2;60;30;3;4
"""


@pytest.mark.parametrize("text", ["B7", "b07", "B007", "B:7", "Well B7", "Sample 3 (B07)", "19(1,B7)"])
def test_spellings_of_a_well(text):
    assert NAMES[parse_well(text)] == "B7"


@pytest.mark.parametrize("text", ["B0", "B49", "AG1", "B", "7", "STD1", "B7-H12"])
def test_what_is_no_well(text):
    assert parse_well(text) is None


def test_only_readings_are_numbered():
    sets = scan(Source("f", FILE.encode("utf-16"), ""), SPEC).sets
    assert [(found.number, found.block.heading[:1], found.shape, found.place) for found in sets] == [
        (0, ["Layout"], "grid of 6 wells", "lines 5 to 6"),
        (1, ["Raw"], "grid of 5 wells", "lines 10 to 11"),
        (2, ["Cycle Nr."], "time course of 2 wells, 4 readings", "lines 14 to 15"),
    ]
