"""Tables with replicates side by side."""

import pytest

from plate_files import load, refusal, workbook

WIDE = {"keep": "dose", "names": "group", "values": "y"}
LINES = [["dose", "Wild", "", "Mutant", "Mutant"], [1, 10, 11, 20, 21], [2, 12, "", 22, 23]]
CSV = "dose,Wild,,Mutant,Mutant\n1,10,11,20,21\n2,12,,22,23\n"
LONG = [
    *[("1", "Wild", "10"), ("1", "Wild", "11"), ("1", "Mutant", "20"), ("1", "Mutant", "21")],
    *[("2", "Wild", "12"), ("2", "Mutant", "22"), ("2", "Mutant", "23")],
]


def stacked(data, wide=WIDE):
    origin, _ = load(data, "y ~ dose + group", wide=wide)
    return list(zip(*map(origin.prepared.labels, ("dose", "group", "y"))))


@pytest.mark.parametrize("data", [CSV, "Title\n\n" + CSV.replace(",", ";"), workbook(Data=LINES)], ids=range(3))
def test_empty_and_repeated_headers_are_replicates(data):
    assert stacked(data) == LONG


def test_columns_names_those_to_stack():
    data = "dose,note,Wild,,other\n1,a,10,11,5\n2,b,12,,6\n"
    wide = {"columns": "Wild", "names": "group", "values": "y"}
    assert stacked(data, wide) == [row for row in LONG if row[1] == "Wild"]


def test_names_keep_their_order_and_numbers_are_numbers():
    assert load(CSV, "y ~ group", wide=WIDE)[0].prepared.factor("group")[1] == ("Wild", "Mutant")
    origin, _ = load("0,0.5,10\n1,2,3\n4,5,6\n", "y ~ dose", wide={"names": "dose", "values": "y"})
    assert origin.prepared.numbers("dose").tolist() == [0, 0.5, 10] * 2
    assert not origin.prepared.is_factor("dose")


def test_numbers_past_an_empty_column_are_not_taken_for_replicates():
    assert "column 4 has no header and follows an empty column" in str(refusal(stacked, "dose,A,,\n1,2,,9\n2,3,,8\n"))


@pytest.mark.parametrize("formula", ["Wild ~ dose", "y ~ dose + group"])
def test_a_wide_file_read_as_a_table_points_to_wide(formula):
    assert "wide" in str(refusal(load, CSV, formula))
