"""Prism's .pzfx files."""

import pytest

from plate_files import load, refusal


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def prism_column(tag, title, *replicates):
    def cell(text):
        return f'<d Excluded="1">{text[:-1]}</d>' if text.endswith("*") else f"<d>{text}</d>"

    cells = "".join(f"<Subcolumn>{''.join(map(cell, texts.split('|')))}</Subcolumn>" for texts in replicates)
    return f"<{tag}><Title>{title}</Title>{cells}</{tag}>"


def table(title, *columns, form="replicates"):
    return f'<Table YFormat="{form}"><Title>{title}</Title>{"".join(columns)}</Table>'


def pzfx(*tables, doctype=""):
    root = '<GraphPadPrismFile xmlns="http://graphpad.com/prism/Prism.htm">'
    return f'<?xml version="1.0" encoding="UTF-8"?>{doctype}{root}{"".join(tables)}</GraphPadPrismFile>'


def rows(data, formula="y ~ x", **keys):
    origin, (group,) = load(data, formula, "data.pzfx", **keys)
    frame = origin.prepared
    return list(zip(*(frame.labels(name) for name in ("x", "group", "y") if name in frame.columns))), group


XY = table(
    "Curve",
    prism_column("XColumn", "Dose", "1.|2.|3*"),
    prism_column("YColumn", "<B>Wild</B><BR/>type", "10|20*|30", "11||31"),
    prism_column("YColumn", "Mutant", "0,5|6"),
)


def test_an_xy_table_with_replicates_and_exclusions():
    found, group = rows(pzfx(XY))
    assert found == [("1", "Wild type", "10"), ("1", "Wild type", "11"), ("1", "Mutant", "0.5"), ("2", "Mutant", "6")]
    assert group.excluded == [(row, "marked as excluded in Prism") for row in (2, 3, 5)]
    assert group.frame.factor("group")[1] == ("Wild type", "Mutant")


def test_row_titles_are_the_x_of_a_grouped_table():
    grouped = table("G", prism_column("RowTitlesColumn", "", "young|old"), prism_column("YColumn", "A", "1|2"))
    assert rows(pzfx(grouped))[0] == [("young", "A", "1"), ("old", "A", "2")]


def test_columns_of_one_title_stay_apart():
    columns = table("C", prism_column("YColumn", "A", "1|2"), prism_column("YColumn", "A", "3"))
    assert rows(pzfx(columns), "y ~ group")[0] == [("A", "1"), ("A", "2"), ("A (column 2)", "3")]


def test_sheet_picks_among_tables():
    data = pzfx(table("Other", prism_column("YColumn", "A", "1|2")), XY)
    error = refusal(rows, data)
    assert "Set sheet" in str(error)
    assert '2 "Curve"' in error.hint
    assert rows(data, sheet="curve")[0] == rows(data, sheet="2")[0] == rows(pzfx(XY))[0]


def test_means_and_sds_are_refused_by_name():
    data = pzfx(table("S", prism_column("YColumn", "A", "5|6", "0.1|0.2"), form="SD"))
    assert 'table "S" holds means and SDs' in str(refusal(rows, data))


@pytest.mark.parametrize("data", [pzfx(XY)[:-30], pzfx(XY, doctype='<!DOCTYPE d [<!ENTITY e "7">]>')])
def test_a_damaged_file_or_one_with_entities_is_refused(data):
    assert "not a Prism file that can be read" in str(refusal(rows, data))
