"""Layouts, exclusion by well, and the account of every well."""

import hashlib
from pathlib import Path

import pytest

from plate_files import column, grid, load, readings, refusal, save, text, workbook

PLATE = text(grid())
TWO_PLATES = text("Read", grid(), "", "Read", grid(base=5000))


def layout_grid(name, cells, rows=range(8), columns=range(12)):
    return grid(
        rows, columns, corner=name, cell=lambda row, column, _: cells.get(f"{'ABCDEFGHIJKLMNOP'[row]}{column + 1}", "")
    )


DOSES = {"A1": 0, "A2": 1.5, "B7": 10}
GRIDS = [*layout_grid("dose", DOSES), [], *layout_grid("role", {"A1": "blank", "A2": "drug", "B7": "drug"})]
LAYOUTS = {
    "grids": text(GRIDS, delimiter=","),
    "decimal commas": text(GRIDS, delimiter=";").replace(".", ","),
    "titles": text("dose", layout_grid("", DOSES)),
    "workbook": workbook(Notes=[["none"]], Map=GRIDS),
    "table": "Well,Dose,note\nB07,10,x\na1,0,\nA2,1.5,\nA3,,\n",
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_gives_columns_and_leaves_blank_wells_unused(layout):
    origin, (group,) = load(PLATE, "od ~ dose", plate="od", layout=save("map", layout))
    assert column(origin, "dose") == DOSES
    assert column(origin, "od") == {well: readings()[well] for well in DOSES}
    assert (origin.rows, group.filtered, group.unused) == (96, 93, 93)
    assert origin.digests["map"] == hashlib.sha256(Path("map").read_bytes()).hexdigest()


def test_merged_cells_fill_their_wells():
    layout = save("map.xlsx", workbook(["B2:C2"], Map=layout_grid("dose", {"A1": 3})))
    assert column(load(PLATE, "od ~ dose", plate="od", layout=layout)[0], "dose") == {"A1": 3, "A2": 3}


def test_a_layout_in_the_data_file():
    data = workbook(Map=GRIDS, Raw=grid())
    for layout in ({"sheet": "Map"}, {"dose": "dose", "role": "role"}):
        origin, _ = load(data, "od ~ dose", plate="od", sheet="Raw", layout=layout, filter='role == "drug"')
        assert column(origin, "dose") == {"A2": 1.5, "B7": 10}


def test_a_layout_by_plate():
    layout = save("map", "plate,well,dose\n2,A1,20\n1,A1,10\n1,A2,11\n")
    origin, _ = load(TWO_PLATES, "od ~ dose", plate={"od": "Read"}, layout=layout)
    assert column(origin, "od", "dose") == {"10": 101.5, "11": 102.5, "20": 5101.5}


def test_a_layout_for_a_plain_table():
    origin, _ = load("well,od\nA01,1\nB07,2\nC01,3\n", "od ~ dose", layout=save("map", LAYOUTS["grids"]))
    assert column(origin, "dose") == {"A01": 0, "B07": 10}


def test_numbered_wells_go_through_wide():
    layout = save("map", "well,dose\n101,1\n102,2\n")
    keys = {"wide": {"keep": "Time", "names": "well", "values": "od"}, "layout": layout}
    origin, _ = load("Time,101,102,103\n0,0.1,0.2,0.3\n", "od ~ dose", **keys)
    assert column(origin, "od", "dose") == {"1": 0.1, "2": 0.2}


FAULTS = {
    "larger": (
        PLATE,
        text(layout_grid("dose", {"A1": 1, "K20": 2}, range(16), range(24))),
        "is the layout of a larger one",
    ),
    "smaller": (text(grid(range(16), range(24))), LAYOUTS["grids"], "map is a layout of 8 × 12 wells"),
    "cut short": (text(grid(range(5))), text(layout_grid("dose", {"A1": 1, "H1": 2})), "line 6: the grid is cut short"),
    "well twice": (PLATE, "well,dose\nA1,1\nA01,2\n", "map, line 3: well A1 is named twice; it is first on line 2."),
    "grid twice": (PLATE, text(GRIDS, "", GRIDS), "map, lines 22 to 29: the grid has the same name and wells"),
    "no well": (PLATE, "well,dose\nA1,1\nA1O,2\n", 'map, line 3: "A1O" is not a well.'),
    "no name": (PLATE, text(layout_grid("", DOSES)), "map, lines 2 to 9: the grid has no name."),
    "blank": (PLATE, text(layout_grid("dose", {})), "map: the layout is blank."),
    "neither": (PLATE, "sample,dose\na,1\n", "map is no layout"),
    "another plate": (PLATE, "plate,well,dose\nP7,A1,1\n", "map: the layout goes by plate, and lacks 1 of the 1 plate"),
    "shared name": (PLATE, "well,dose,od\nA1,1,2\n", '"od" is a column of both the data and the layout'),
}


@pytest.mark.parametrize(("data", "layout", "message"), FAULTS.values(), ids=FAULTS)
def test_a_layout_that_does_not_fit(data, layout, message):
    assert message in str(refusal(load, data, "od ~ dose", plate="od", layout=save("map", layout)))


def test_a_bad_cell_of_the_layout_names_the_layout():
    layout = save("map", text(layout_grid("dose", DOSES | {"B7": "1O"})))
    _, (group,) = load(PLATE, "od ~ dose", plate="od", layout=layout)
    assert str(refusal(group.frame.numbers, "dose")).startswith('map, well B7, column "dose"')


def test_exclusion_by_well():
    exclude = [{"well": "b07", "plate": "2", "reason": "bubble"}]
    origin, (group,) = load(TWO_PLATES, plate={"od": "Read"}, exclude=exclude)
    assert group.excluded == [(96 + 19, "bubble")]
    assert origin.wells.name(96 + 19) == "B7 of plate 2"


@pytest.mark.parametrize(("well", "message"), [("B7", "has well B7 on 2 plates"), ("K1", "has no reading of well K1")])
def test_an_exclusion_must_name_one_well(well, message):
    assert message in str(refusal(load, TWO_PLATES, plate={"od": "Read"}, exclude=[{"well": well, "reason": "x"}]))


def test_the_map_gives_every_well_a_role():
    lines = grid(range(2), range(3))
    lines[2][3] = ""
    roles = {"A1": "blank", "A2": "drug", "A3": "drug", "B1": "other", "B3": "drug"}
    origin, _ = load(
        text(lines),
        plate="od",
        layout=save("map", text(layout_grid("role", roles, range(2), range(3)))),
        exclude=[{"well": "A3", "reason": "bubble"}],
        controls={"response": "od", "zero": 'role == "blank"'},
        filter='role == "drug"',
    )
    plate = origin.plates.map(0)
    assert (len(origin.plates), plate.size) == (1, (2, 3))
    assert [well.role for well in plate.wells] == ["zero", "used", "excluded", "filtered", "unused", "unread"]
    excluded = plate.wells[2]
    assert (excluded.name, excluded.reason, excluded.layout) == ("A3", "bubble", {"role": "drug"})
    assert excluded.readings["od"].tolist() == [103.5]
    assert "In the layout, but with no reading: B3." in origin.notes


def test_name_parts():
    origin, _ = load(PLATE, path="2026-03-01_L7.txt", plate="od", name_parts="{date}_{lot}")
    assert set(origin.prepared.labels("lot")) == {"L7"}
    assert set(origin.prepared.numbers("date")) == {56 * 365 + 14 + 59}


@pytest.mark.parametrize(("path", "message"), [("a-b.txt", "does not fit"), ("a_b_c.txt", "in more than one way")])
def test_a_name_that_does_not_fit_its_pattern(path, message):
    assert message in str(refusal(load, PLATE, path=path, plate="od", name_parts="{date}_{lot}"))
