"""Grids, with and without their letters and numbers."""

import pytest

from plate_files import LETTERS, grid, load, read, readings, refusal, text, value, workbook

SIZES = [(2, 3), (3, 4), (4, 6), (6, 8), (8, 12), (16, 24), (32, 48)]


def unlettered(base=0, stamp="", blocks=1):
    """Rows with a time and a temperature before the first, and wavelengths side by side."""
    lines = []
    for row in range(8):
        cells = [cell for block in range(blocks) for cell in (*grid(base=base + 1000 * block)[row + 1][1:], "")]
        lines.append([*([stamp, 25.1] if row == 0 else ["", ""]), *cells])
    return lines


def numbers(blocks=1, corner=("", "Temperature(°C)")):
    return [[*corner, *[*range(1, 13), ""] * blocks]]


@pytest.mark.parametrize(("rows", "columns"), SIZES)
@pytest.mark.parametrize("letters", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_whole_plates(rows, columns, letters, header):
    lines = [line[not letters :] for line in grid(range(rows), range(columns))[not header :]]
    assert read(text("Reader|7", "", lines, "", "End")) == readings(range(rows), range(columns))


@pytest.mark.parametrize(
    ("rows", "columns"), [(range(1, 7), range(1, 11)), ([2], range(12)), (range(8), [4]), ([0, 2, 5], [0, 1, 6, 11])]
)
def test_parts_of_a_plate(rows, columns):
    assert read(text(grid(rows, columns, corner="<>"), "", "End")) == readings(rows, columns)


def test_an_empty_cell_or_a_dash_gives_no_row():
    lines = grid()
    lines[1][1:4] = ["", "-", "?????"]
    assert read(text(lines)) == {well: od for well, od in readings().items() if well not in ("A1", "A2", "A3")}


def test_small_letters_follow_z():
    lines = grid(range(32), range(48))
    for line, letter in zip(lines[27:], "abcdef"):
        line[0] = letter
    assert read(text(lines)) == readings(range(32), range(48))


def test_spaces_between_cells_leave_no_corner():
    assert read(text(grid(), delimiter="   ")) == readings()


def test_an_empty_line_after_every_line():
    assert read(text("Title", grid()).replace("\n", "\r\r\n")) == readings()


def test_statistics_beside_and_below_are_no_wells():
    lines = [[*line, "Mean" if line[0] == "" else 7.25] for line in grid()]
    assert read(text(lines, [["N", *[8] * 12], ["Mean", *[3.5] * 12]]), 1) == readings()


def interleaved(letter_on_each=False):
    lines = [grid()[0]]
    for raw, net in zip(grid()[1:], grid(base=5000)[1:]):
        lines += [[*raw, 450], [raw[0] if letter_on_each else "", *net[1:], "Blank 450"]]
    return lines


@pytest.mark.parametrize(
    "data",
    [text(interleaved()), workbook([f"A{row}:A{row + 1}" for row in range(2, 18, 2)], Plate=interleaved())],
    ids=["text", "merged"],
)
def test_several_lines_to_a_row(data):
    assert read(data, "450") == readings()
    assert read(data, "Blank") == readings(base=5000)


def test_a_labelled_line_that_counts_up_is_no_header():
    lines = interleaved()
    lines[2][1:13] = range(1, 13)
    assert read(text(lines), "450") == readings()


def test_grids_side_by_side_have_their_own_titles():
    lines = [[*left, "", *right] for left, right in zip(grid(), grid(base=5000))]
    data = text([["Raw", *[""] * 13, "Net"]], lines)
    assert read(data, "Raw") == readings()
    assert read(data, "Net") == readings(base=5000)


def test_grids_side_by_side_share_their_letters():
    lines = [[*left, "", *right[1:]] for left, right in zip(grid(range(1, 7)), grid(range(1, 7), base=5000))]
    assert read(text(lines), 2) == readings(range(1, 7), base=5000)


def test_wavelengths_side_by_side_go_by_the_heading():
    data = text("Plate:|P1|Endpoint|2|450 570 |96", numbers(2), unlettered(blocks=2), "", "~End")
    assert read(data, "450") == readings()
    assert read(data, "570") == readings(base=1000)
    assert "2 different sets" in str(refusal(read, data, "P1"))


def test_empty_rows_of_a_grid_with_no_letters_keep_their_place():
    lines = unlettered()
    for row in (0, 1, 7):
        lines[row][2:] = [""] * 13
    assert read(text(numbers(), lines, "", "~End")) == readings(range(2, 7))


def test_a_grid_for_each_time():
    stack = [line for base, stamp in enumerate(["0:00", "59:30", "1:00:00"]) for line in (*unlettered(base, stamp), [])]
    data = text(numbers(corner=("Time(hh:mm:ss)", "Temperature")), stack, "~End")
    expected = {
        (well, time): od for base, time in enumerate(["0", "3570", "3600"]) for well, od in readings(base=base).items()
    }
    assert read(data, None, "well", "time") == expected


def test_a_spectrum_is_no_time_course():
    data = text(numbers(), unlettered(0, 525), "", unlettered(3000, 527), "", "~End")
    assert read(data, "527") == readings(base=3000)


def test_bare_numbers_with_skipped_wells_are_placed_by_their_delimiters():
    lines = [[value(row, column) if row > 0 and column > 2 else "" for column in range(12)] + [""] for row in range(8)]
    assert read(text("Plate,1", "", lines, "", "End", delimiter=",")) == readings(range(1, 8), range(3, 12))


def test_bare_numbers_with_dashes_for_skipped_wells():
    lines = [[value(row, column) if row < 5 else "-" for column in range(12)] for row in range(8)]
    assert read(workbook(Plate=[["Cycle:", 1], *lines])) == readings(range(5))


@pytest.mark.parametrize("lines", [[line[1:] for line in grid(range(7))[1:]], grid(columns=range(3))[1:]])
def test_a_part_with_no_numbers_could_be_anywhere(lines):
    assert "no readings by well" in str(refusal(read, text(lines)))


def test_a_small_block_of_settings_is_no_plate_beside_a_real_one():
    assert read(text("Gains", "1.5|2.5|3.5", "4.5|5.5|6.5", "", grid())) == readings()


def edited(row, column, cell):
    lines = grid()
    lines[row][column] = cell
    return text(lines)


FAULTS = {
    "row twice": (edited(3, 0, "B"), "line 4: the grid has row B twice"),
    "first row again": (edited(6, 0, "A"), "line 7: the grid has row A twice"),
    "column twice": (edited(0, 5, 4), "line 1: the grid has column 4 twice"),
    "mistyped number": (edited(0, 5, "S"), "line 1: cell 6 should hold the number"),
    "first number lost": (edited(0, 1, ""), "line 1: cell 2 should hold the number"),
    "last number lost": (edited(0, 12, ""), "line 1: cell 13 should hold the number"),
    "mistyped letter": (edited(2, 0, "8"), "line 3: it looks like a row of the grid"),
    "letter lost": (edited(4, 0, ""), "line 5: it looks like a row of the grid"),
    "first letter lost": (edited(1, 0, ""), "line 2: it looks like a row of the grid"),
    "last letter lost": (edited(8, 0, ""), "line 9: it looks like a row of the grid"),
    "decimal commas": (text(grid(), delimiter=",").replace(".", ","), "line 2: the row has more values"),
    "ends within a row": (text(grid())[:-30], "line 9: the grid is cut short"),
    "no letters, a row lost": (text(numbers(), unlettered()[:7], "", "~End"), "line 2: the grid is cut short"),
    "no letters, a row more": (
        text(numbers(), unlettered(), unlettered()[1:2]),
        "line 10: the grid has no row letters",
    ),
}


@pytest.mark.parametrize(("data", "message"), FAULTS.values(), ids=FAULTS)
def test_a_damaged_grid_is_refused_with_its_place(data, message):
    assert f"plate.txt, {message}" in str(refusal(read, data, 1))


def test_a_last_grid_shorter_than_the_one_above_was_cut_short():
    data = text("450", grid(), "", "570", grid(range(5)))
    assert read(data, "450") == readings()
    assert "line 18: the grid is cut short" in str(refusal(read, data, "570"))


def test_a_lone_grid_that_ends_early_is_noted():
    origin, _ = load(text(grid(range(5))), plate="od")
    assert "The file ends after 5 of the 8 rows of set 1." in origin.notes


def test_a_cell_error_names_the_well():
    _, (group,) = load(edited(2, 7, "OVER"), plate="od")
    message = str(refusal(group.frame.numbers, "od"))
    assert message.startswith('plate.txt, well B7, column "od": "OVER" is not a number.')
    assert "above" in message


def test_values_in_asterisks_are_excluded():
    origin, (group,) = load(edited(2, 7, "*207.5*"), plate="od")
    assert [(origin.wells.name(row), reason) for row, reason in group.excluded] == [
        ("B7", "marked with asterisks in the file")
    ]


def test_a_plate_of_mostly_overflows_is_still_readings():
    lines = grid(cell=lambda row, column, base: value(row, column) if row == 7 else "OVRFLW")
    _, (group,) = load(text(lines), plate="od", above=["OVRFLW"])
    assert group.frame.columns["od"].beyond.above.tolist() == [
        letter != "H" for letter in LETTERS[:8] for _ in range(12)
    ]
