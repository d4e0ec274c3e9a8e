"""Choosing among a file's sets."""

import pytest

from fitbook import limits
from fitbook.config.yaml_text import read_yaml
from plate_files import grid, load, read, readings, refusal, save, text, workbook

NAMES = grid(cell=lambda row, column, base: "sample")
TWO = text("Wavelengths: 450, 570", "", NAMES, "", "Absorbance 450", grid(), "", "Absorbance 570", grid(base=5000))


def test_several_sets_are_listed_on_the_terminal_alone():
    error = refusal(read, TWO)
    assert "plate.txt has 2 sets of readings" in str(error)
    assert "Absorbance" not in str(error)
    assert "2: Absorbance 570; grid of 96 wells; lines 26 to 33" in error.hint


@pytest.mark.parametrize("pick", [2, "570", "absorbance  570", ["Absorbance", "570"]])
def test_a_heading_wins_over_notes_farther_up(pick):
    assert read(TWO, pick) == readings(base=5000)


@pytest.mark.parametrize(("pick", "message"), [(450, 'put it in quotes: {od: "450"}'), ("57", 'goes by "57"')])
def test_a_pick_that_fits_nothing(pick, message):
    assert message in str(refusal(read, TWO, pick))


def test_only_a_number_without_quotes_is_a_number(tmp_path):
    raw, _ = read_yaml(tmp_path / save("config.yaml", 'datasets: [{plate: {a: 2, b: "2"}, factors: {plate: [02]}}]'))
    assert raw["datasets"] == [{"plate": {"a": 2, "b": "2"}, "factors": {"plate": ["02"]}}]


def test_a_whole_label_wins_over_a_part():
    assert read(text(grid(corner="Blank OD", base=5000), "", grid(corner="OD")), "OD") == readings()


def test_the_file_s_own_header_does_not_name_the_first_set():
    def read_of(name, base):
        return text(f"Name|{name}", "Gain|50", "Temperature|25", grid(base=base), "")

    data = text("Actions", "Name|GFP", "Name|RFP", "") + read_of("GFP", 0) + read_of("RFP", 5000)
    assert read(data, "RFP") == readings(base=5000)


def test_picked_sets_are_plates_in_file_order():
    found = read(TWO, "Absorbance", "plate", "well")
    assert found == {
        (plate, well): od for plate, base in (("1", 0), ("2", 5000)) for well, od in readings(base=base).items()
    }


def test_parts_with_no_well_in_common_are_one_plate():
    data = text("Read left", grid(columns=range(6)), "", "Read right", grid(columns=range(6, 12)))
    assert read(data, "Read", "plate", "well") == {("1", well): od for well, od in readings().items()}


def test_names_must_give_as_many_plates():
    assert "2 plates for" in str(refusal(load, TWO, plate={"od": "Absorbance", "ref": "570"}))


def test_a_set_keeps_its_number_under_sheet():
    data = workbook(Raw=grid(), Net=grid(base=5000))
    assert read(data, "Net") == read(data, 2, sheet="Net") == read(data, sheet="2") == readings(base=5000)


def test_the_notes_list_the_sets_read_and_not_read():
    origin, _ = load(TWO, plate={"od": "570"})
    assert '"od" is read from set 2 (grid of 96 wells, lines 26 to 33).' in origin.notes
    assert "Not read: set 1 (grid of 96 wells, lines 15 to 22)." in origin.notes


def test_the_notes_do_not_name_other_sheets():
    origin, _ = load(workbook(Raw=grid(), Secret=grid()), plate={"od": "Raw"})
    assert "Not read: set 2 (grid of 96 wells, on another sheet)." in origin.notes


def test_the_limit_on_sets():
    data = text("x", grid(range(2), range(3))) * (limits.WELL_SETS + 1)
    assert f"over {limits.WELL_SETS:,} sets" in str(refusal(read, data, 1))


@pytest.mark.parametrize(
    "data",
    [TWO, text(grid()), workbook(Raw=grid()), text("Time|A1|A2|A3", "0:00:00|1|2|3", "0:10:00|2|3|4")],
    ids=range(4),
)
def test_a_plate_read_as_a_table_points_to_plate(data):
    assert "Set plate" in str(refusal(load, data, "od ~ dose"))
