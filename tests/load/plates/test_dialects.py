"""Random plates, written in random dialects, read back as they were."""

import csv
import io
import random

import pytest

from plate_files import LETTERS, read, workbook

SIZES = [(2, 3), (3, 4), (4, 6), (6, 8), (8, 12), (8, 12), (8, 12), (16, 24)]
NOTES = [["User", "Zoë"], ["Date", "2026-03-01"], ["Gain", 50], [], ["Temperature: 25 °C"], ["Time", "12:00:01"]]


def some(chance, size):
    """All of them, or a stretch of two or more."""
    start = chance.randrange(size - 1)
    return chance.choice([range(size), range(start, chance.randint(start + 2, size))])


def spelling(chance):
    form = chance.choice(["{}{}", "{}{:02}", "{}:{}"])
    return lambda row, column: form.format(LETTERS[row], column + 1)


def as_grid(chance, rows, columns, cells):
    header = [chance.choice(["", "<>", "Abs"]), *(column + 1 for column in columns)]
    return [header, *([LETTERS[row], *(cells.get((row, column, 0), "") for column in columns)] for row in rows)]


def as_list(chance, rows, columns, cells):
    name = spelling(chance)
    lines = [["Sample", name(row, column), cell] for (row, column, _), cell in cells.items()]
    return [["Content", "Well", "Signal"], *chance.sample(lines, len(lines))]


def as_course(chance, rows, columns, cells):
    name = spelling(chance)
    caption, stamp = chance.choice(
        [
            ("Time [s]", lambda s: s),
            ("Time (min)", lambda s: s // 60),
            ("Time", lambda s: f"{s // 3600}:{s // 60 % 60:02}:00"),
        ]
    )
    wells = [(row, column) for row in rows for column in columns]
    lines = [["Cycle Nr.", caption, "Temp. [°C]", *(name(*well) for well in wells)]]
    for cycle, time in enumerate(sorted({time for *_, time in cells}), 1):
        lines.append([cycle, stamp(time), 37, *(cells.get((*well, time), "") for well in wells)])
    return chance.choice([lines, [list(line) for line in zip(*lines)]])


def as_text(chance, lines):
    delimiter = chance.choice(",;\t")
    mark = "." if delimiter == "," else chance.choice(".,")
    width = chance.choice([0, max(map(len, lines)), max(map(len, lines)) + 1])
    buffer = io.StringIO()
    writer = csv.writer(
        buffer,
        delimiter=delimiter,
        lineterminator=chance.choice(["\n", "\r\n", "\r"]),
        quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    for line in lines:
        cells = [f"{cell:.4f}".replace(".", mark) if isinstance(cell, float) else cell for cell in line]
        writer.writerow(cells + [""] * (width - len(cells)))
    return buffer.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


@pytest.mark.parametrize("seed", range(150))
def test_what_is_written_is_read(seed):
    chance = random.Random(seed)
    rows, columns = (some(chance, size) for size in chance.choice(SIZES))
    shape = chance.choice([as_grid, as_grid, as_list, as_course])
    times = [0, 1800, 5400] if shape is as_course else [0]
    draw = chance.choice(
        [lambda: round(chance.uniform(-0.1, 4), 4), lambda: chance.randrange(60), lambda: chance.randrange(10**7)]
    )
    margin = [""] * chance.randrange(3)
    wanted = chance.randrange(3)
    lines = []
    for number in range(3):
        keys = [(row, column, time) for row in rows for column in columns for time in times]
        cells = {key: draw() for key in keys if len(keys) < 40 or chance.random() > 0.05}
        lines += [
            *chance.sample(NOTES, chance.randrange(len(NOTES))),
            [f"Read {'xyz'[number]}z"],
            *[[]] * chance.randrange(2),
        ]
        lines += [*(margin + line for line in shape(chance, rows, columns, cells)), *[[]] * chance.randint(1, 2)]
        if number == wanted:
            expected = {(f"{LETTERS[row]}{column + 1}", str(time)): cell for (row, column, time), cell in cells.items()}
    data = workbook(Plate=lines) if chance.random() < 0.15 else as_text(chance, lines)
    pick = chance.choice([wanted + 1, f"Read {'xyz'[wanted]}z"])
    if shape is as_course:
        assert read(data, pick, "well", "time") == expected
    else:
        assert read(data, pick) == {well: cell for (well, _), cell in expected.items()}
