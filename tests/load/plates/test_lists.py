"""Lists of wells, and time courses with wells across or down."""

import datetime

import pytest

from plate_files import column, load, read, refusal, text, workbook

THREE = {"A1": 0.5, "A2": 0.25, "B1": 1.5}
COURSE = {
    **{("A1", "0"): 0.1, ("A2", "0"): 0.2, ("B1", "0"): 0.3},
    **{("A1", "900"): 1.1, ("A2", "900"): 1.2, ("B1", "900"): 1.3},
    **{("A1", "5400"): 2.1, ("A2", "5400"): 2.2, ("B1", "5400"): 2.3},
}

LISTS = {
    "plain": ["Well|OD", "A1|0.5", "A2|0.25", "B1|1.5"],
    "no header": ["Date|3", "", "a01|0.5", "a02|0.25", "b01|1.5"],
    "row and column": ["Well Row|Well Col|Content|Raw Data (450)", "A|1|Blank B|0.5", "A|2|X1|0.25", "B|1|X2|1.5"],
    "numbered rows": ["Row|Column|Signal", "1|1|0.5", "1|2|0.25", "2|1|1.5"],
    "bookkeeping": [
        "Plate|Repeat|Well|Type|Time|Temp. [°C]|Abs (A)",
        *(f"1|1|{well}|M|00:00:0{second}.50|25.{second}|{od}" for second, (well, od) in enumerate(THREE.items())),
    ],
    "samples like wells": ["Sample|Well|OD", "C01|A1|0.5", "C02|A2|0.25", "C03|B1|1.5"],
    "numbered too": ["Well|Well Position|CT", "1|A1|0.5", "2|A2|0.25", "13|B1|1.5"],
    "in brackets": ["Location|Sample|MFI", "1(1,A1)|S|0.5", "2(1,A2)|S|0.25", "3(1,B1)|U|1.5"],
    "with averages": ["Well|OD", "Average|0.375", "A01|0.5", "A02|0.25", "Average|1.5", "B01|1.5"],
    "wells across": ["|Temperature(°C)|A1|A2|B1", "|25.1|0.5|0.25|1.5", "", "~End"],
}


@pytest.mark.parametrize("lines", LISTS.values(), ids=LISTS)
def test_lists(lines):
    assert read(text(*lines)) == THREE


def across(header, *times):
    return [f"{header}|A1|A2|B1", *(f"{time}|{i}.1|{i}.2|{i}.3" for i, time in enumerate(times))]


DOWN = ["A1|0.1|1.1|2.1", "A2|0.2|1.2|2.2", "B1|0.3|1.3|2.3"]
COURSES = {
    "clock, padded": [*across("Time|T° 600", "0:00:00|30.0", "0:15:00|30.1", "1:30:00|30.0"), "0:00:00", "0:00:00||||"],
    "seconds": across("Cycle Nr.|Time [s]|Temp. [°C]", "1|0|30", "2|900|30", "3|5400|30"),
    "hours": across("Time (h)", "0", "0.25", "1.5"),
    "units in cells": across("|", "0s|30.1 °C", "900s|30.2 °C", "5400s|30.2 °C"),
    "dates": across("Time", "2026-03-01 23:00:00", "2026-03-01 23:15:00", "2026-03-02 00:30:00"),
    "stated fields": across("Time (hh:mm)", "0:00", "0:15", "1:30"),
    "second header": [
        "Well||A01|A02|B01",
        "Content|Time [min]|X1|X2|Blank",
        *across("", "Raw|0", "Raw|15", "Raw|90")[1:],
    ],
    "down": [
        "Label1",
        "Cycle Nr.|1|2|3|4",
        "Time [s]|0|900|5400",
        "Temp. [°C]|30|30.1|30",
        *DOWN,
        "",
        "End Time:|12:00:00",
    ],
    "down, clock": ["Kinetic read|0:00:00|0:15:00|1:30:00", *DOWN],
    "down, in words": [
        "Well Row|Well Col|Content|Raw Data (600)|Raw Data (600)|Raw Data (600)",
        "||Time|0 h|0 h 15 min|1 h 30 min",
        *(f"{line[0]}|{line[1]}|Sample{line[2:]}" for line in DOWN),
    ],
    "down, in the names": ["Well|Raw (600) 1 - 0 h|Raw (600) 2 - 0 h 15 min|Raw (600) 3 - 1 h 30 min", *DOWN],
    "long": ["Well|Repeat|Time [s]|OD", *(f"{well}|{int(od) + 1}|{time}|{od}" for (well, time), od in COURSE.items())],
    "in two parts": [
        *("Time [s]|A1|A2", "0|0.1|0.2", "900|1.1|1.2", "5400|2.1|2.2", ""),
        *("Time [s]|B1", "0|0.3", "900|1.3", "5400|2.3"),
    ],
    "a block for each well": [
        line
        for well, *ods in (line.split("|") for line in DOWN)
        for line in (
            "Cycles / Well",
            f"{well}|1|2|3",
            "Time [s]|0|900|5400",
            "Temp. [°C]|30|30|30",
            "|".join(["Mean", *ods]),
            "",
        )
    ],
}


@pytest.mark.parametrize("lines", COURSES.values(), ids=COURSES)
def test_time_courses(lines):
    assert read(text(*lines), None, "well", "time") == COURSE


def test_a_workbook_s_times_pass_24_hours():
    times = [datetime.timedelta(hours=hours) for hours in (0, 12, 36)]
    data = workbook(Plate=[["Time", "A1", "A2"], *([time, 0.5, 1.5] for time in times)])
    assert {time for _, time in read(data, None, "well", "time")} == {"0", "43200", "129600"}


def test_a_run_that_was_stopped_within_a_cycle():
    lines = ["Time [s]|0|900|5400", *DOWN[:2], "B1|0.3|1.3"]
    assert read(text(*lines), None, "well", "time") == {key: od for key, od in COURSE.items() if key != ("B1", "5400")}


def test_times_need_a_unit():
    data = text(*across("Time", "0", "15", "90"))
    assert "Set time_unit" in str(refusal(read, data))
    assert read(data, None, "well", "time", time_unit="minutes", missing=["0"]) == COURSE


def test_two_fields_need_a_meaning():
    data = text(*across("Time", "0:00", "15:00", "90:00"))
    assert "Set times" in str(refusal(read, data))
    assert read(data, None, "well", "time", times="minutes_seconds") == COURSE


def test_a_clock_that_wraps_is_refused():
    assert "goes back" in str(refusal(read, text(*across("Time", "22:00:00", "23:00:00", "0:00:00"))))


def test_channels_of_a_time_course_are_sets():
    lines = ["Well|OD|OD|GFP|GFP", "Time [s]|0|900|30|930", "A1|0.1|1.1|10|11", "A2|0.2|1.2|20|21"]
    origin, _ = load(text(*lines), "od ~ gfp", plate={"od": "OD", "gfp": "GFP"})
    assert column(origin, "gfp", "well", "time") == {
        ("A1", "0"): 10,
        ("A2", "0"): 20,
        ("A1", "900"): 11,
        ("A2", "900"): 21,
    }


def test_courses_of_other_times_do_not_share_rows():
    data = text("OD", *across("Time [s]", 0, 900, 1800), "", "GFP", *across("Time [s]", 0, 3600, 7200))
    assert "other times" in str(refusal(load, data, plate={"od": "OD", "gfp": "GFP"}))


def test_a_second_wavelength_below_the_first_is_another_set():
    second = [f"{time}|7|8|9" for time in (0, 900, 5400)]
    data = text("Plate:|340 600", *across("Time [s]", 0, 900, 5400), "", *second)
    assert read(data, "340", "well", "time") == COURSE
    assert set(read(data, "600", "well", "time").values()) == {7, 8, 9}


def test_a_number_between_two_courses_is_a_title():
    data = text("600", "", *across("Time [s]", 0, 60, 120), "", "450", "", *across("Time [s]", 0, 900, 5400))
    assert read(data, "450", "well", "time") == COURSE


def test_targets_that_share_wells_are_sets():
    lines = ["Well|Fluor|Cq|Cq Mean", "A01|FAM|21.5|21", "A02|FAM|20.5|21", "A01|VIC|30.5|31", "A02|VIC|31.5|31"]
    assert read(text(*lines), ["Cq", "VIC"]) == {"A1": 30.5, "A2": 31.5}


def test_a_plate_column_keeps_plates_apart():
    data = text("Plate|Well|OD", "1|A1|0.5", "1|A2|0.25", "2|B1|1.5")
    assert read(data, "OD", "plate", "well") == {("1", "A1"): 0.5, ("1", "A2"): 0.25, ("2", "B1"): 1.5}


def test_lists_side_by_side_keep_their_own_wells():
    data = text("Well|OD||Well|RFU", "A1|0.5||B1|7", "A2|0.25||B2|8")
    assert read(data, "RFU") == {"B1": 7, "B2": 8}


FAULTS = {
    "twice": (["Well|OD", "A1|1", "A2|2", "A01|3"], "line 4: well A1 is named twice; it is first on line 2."),
    "twice in a course": (["Time [s]|0|1|2", *DOWN, DOWN[0]], "line 5: well A1 is named twice; it is first on line 2."),
    "twice across": (["Time [s]|A1|A2|A2", "0|1|2|3", "9|1|2|3"], "line 1: well A2 is named twice."),
    "twice, with times": (
        ["Well|Time|OD", *(f"A{min(line, 5)}|0:00:0{line}|{line}" for line in range(1, 7))],
        "line 7: well A5 is named twice; it is first on line 6.",
    ),
    "mistyped": (["Well|OD", "A1|1", "A1O|2", "A3|3"], "line 3: it has readings, but names no well of a plate."),
    "off the plate": (["Well|OD", "A1|1", "A2|2", "A49|3"], "line 4: it has readings, but names no well of a plate."),
    "first mistyped": (["Well|OD", "Al|1", "A2|2", "A3|3"], "line 2: it has readings, but names no well of a plate."),
}


@pytest.mark.parametrize(("lines", "message"), FAULTS.values(), ids=FAULTS)
def test_a_damaged_list_is_refused_with_its_place(lines, message):
    assert str(refusal(read, text(*lines))) == f"plate.txt, {message}"
