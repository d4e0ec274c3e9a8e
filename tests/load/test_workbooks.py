"""What is particular to xlsx, xls and ods."""

import datetime
import io
import re
import sys
import zipfile

import openpyxl
import pytest
import xlwt
from odf import opendocument, table, text
from pytest import approx

from fitbook.errors import DataError
from helpers import DATA, estimates, failure, on_file
from load.saving import loaded, read, saved


def test_sheets():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for name, value in (("Plate 1", 1), ("Plate 2", 2)):
        for row in (["x", "y"], [value, 0]):
            (book[name] if name in book else book.create_sheet(name)).append(row)
    data = saved(book.save)
    assert read(data, "x", "y", sheet="plate 2").numbers("x").tolist() == [2]
    with pytest.raises(DataError, match="Set sheet"):
        read(data, "x", "y")
    with pytest.raises(DataError, match='no sheet "Plate 3"'):
        read(data, "x", "y", sheet="Plate 3")


def test_merged_cells_in_ods():
    def cell(value, **span):
        node = table.TableCell(valuetype="string", **span)
        node.addElement(text.P(text=value))
        return node

    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="S")
    for cells in (
        [cell("g"), cell("y")],
        [cell("a", numberrowsspanned=2), cell("1")],
        [table.CoveredTableCell(), cell("2")],
    ):
        sheet.addElement(row := table.TableRow())
        for node in cells:
            row.addElement(node)
    book.spreadsheet.addElement(sheet)
    assert read(saved(book.write), "g", "y").labels("g") == ["a", "a"]


def xlsx(rows, number_format="General", since_1904=False):
    book = openpyxl.Workbook()
    if since_1904:
        book.epoch = datetime.datetime(1904, 1, 1)
    for row in [["x", "y", "z"], *rows]:
        book.active.append(row)
    for cell in book.active["A"][1:]:
        cell.number_format = number_format
    return saved(book.save)


def xls(rows, number_format="General", since_1904=False):
    book = xlwt.Workbook()
    book.dates_1904 = since_1904
    sheet = book.add_sheet("S")
    for row, values in enumerate([["x", "y", "z"], *rows]):
        for column, value in enumerate(values):
            is_formula = isinstance(value, str) and value.startswith("=")
            style = xlwt.easyxf(num_format_str="General" if column else number_format)
            sheet.write(row, column, xlwt.Formula(value[1:]) if is_formula else value, style)
    return saved(book.save)


def ods(rows, **other_sheets):
    def cell(value):
        if not isinstance(value, str):
            return table.TableCell(valuetype="float", value=value)
        if value.startswith("="):
            return table.TableCell(formula=f"of:{value}")
        if value.lstrip("-").startswith("P"):
            return table.TableCell(valuetype="time", timevalue=value)
        return table.TableCell(valuetype="string", stringvalue=value)

    book = opendocument.OpenDocumentSpreadsheet()
    for name, cells in {"S": [["x", "y", "z"], *rows], **other_sheets}.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for values in cells:
            sheet.addElement(row := table.TableRow())
            for value in values:
                row.addElement(cell(value))
    return saved(book.write)


def edited(data, member, pattern, replacement):
    source, buffer = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            if name.endswith(member):
                content, count = re.subn(pattern, replacement, content)
                assert count
            copy.writestr(name, content)
    return buffer.getvalue()


def test_elapsed_times_under_a_clock_format():
    found = estimates(on_file(DATA / "cells/excel-time-past-24h.xlsx", "od ~ time"))
    assert found.tolist() == approx([0.100231, 2.77778e-06], rel=1e-5)  # R's lm


@pytest.mark.parametrize("save", [xlsx, xls])
@pytest.mark.parametrize("number_format", ["h:mm", "hh:mm:ss", "mm:ss", "[h]:mm:ss", 'd"d" hh:mm'])
@pytest.mark.parametrize("since_1904", [False, True])
def test_times_of_any_sign_and_size(save, number_format, since_1904):
    days = [-2.25, -1, -1 / 16, 0, 0.5, 1 - 1e-12, 1, 1.25, 59.5, 60.5, 500]
    data = save([[day, 1] for day in days], number_format, since_1904)
    assert read(data, "x", "y").numbers("x").tolist() == approx([86400 * day for day in days])


@pytest.mark.parametrize("save", [xlsx, xls])
def test_dates_stay_dates(save):
    assert read(save([[25570.5, 1]], "h:mm"), "x", "y").numbers("x").tolist() == [1.5 * 86400]
    assert read(save([[367, 1]], "yyyy-mm-dd"), "x", "y").numbers("x").tolist() == [-25202]  # 1901-01-01


def test_durations_in_ods():
    durations = {"-PT01H30M00S": -5400, "PT00H00M01.5S": 1.5, "PT24H00M00S": 86400, "P1DT2H": 93600, "PT90M": 5400}
    assert read(ods([[text, 1] for text in durations]), "x", "y").numbers("x").tolist() == list(durations.values())


def with_zeros(rows):
    """As XlsxWriter saves formulas. openpyxl too asks for a full calculation on loading."""
    return edited(xlsx(rows), "sheet1.xml", rb"<v ?/>|<v></v>", b"<v>0</v>")


@pytest.mark.parametrize("save", [xlsx, with_zeros, xls, ods])
def test_formulas_that_were_never_calculated(save, project):
    path = project.write(
        "f", save([[1, 2, "=1+1"], [2, 4, "=1+2"], [3, 6, "=1+3"], [4, "=2*4", "=1+4"], [5, "=2*5", 1]])
    )
    for formula in ("y ~ x", "x ~ z", "x ~ factor(z)"):
        assert "a formula that was never calculated" in failure(on_file(path, formula))
    assert "row 5 (data row 4)" in failure(on_file(path, "y ~ x"))
    assert estimates(on_file(path, "y ~ x", filter="x < 4")).x == approx(2)
    assert estimates(on_file(path, "x ~ 1")).tolist() == approx([3])
    with pytest.raises(DataError, match="never calculated"):
        on_file(path, "x ~ 1", filter="z > 0")
    with pytest.raises(DataError, match="never calculated"):
        loaded(save([[1, 2], ["=1+1", "=2+2"]])).numbers("y")


def test_formulas_with_stored_results_are_read():
    data = xlsx([[1, "=0"], [2, "=7"], [3, '=""']])
    data = edited(data, "sheet1.xml", rb"<f>(\d)</f>(<v ?/>|<v></v>)", rb"<f>\1</f><v>\1</v>")
    data = edited(data, "sheet1.xml", rb'<c r="B4"', b'<c r="B4" t="str"')
    assert read(data, "x", "y").numbers("y").tolist() == approx([0, 7, float("nan")], nan_ok=True)
    true_zeros = edited(with_zeros([[1, "=0"], [2, "=0"]]), "workbook.xml", b'fullCalcOnLoad="1"', b"")
    assert read(true_zeros, "x", "y").numbers("y").tolist() == [0, 0]


def test_passwords():
    interface_header, file_pass = b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x01\x00"
    for data in (
        (DATA / "cells/password.xlsx").read_bytes(),
        xls([[1, 2]]).replace(interface_header, file_pass, 1),
        edited(ods([[1, 2]]), "manifest.xml", b"</manifest:manifest>", rb"<manifest:encryption-data/>\g<0>"),
    ):
        with pytest.raises(DataError, match="protected by a password"):
            read(data, "x", "y")


def stray_in_xlsx(sheet, cell, header=("note",)):
    book = openpyxl.load_workbook(io.BytesIO(xlsx([[1, 2], [2, 4], [3, 7]])))
    book.create_sheet("Notes").append(header)
    book[sheet][cell] = "stray"
    return saved(book.save)


def test_a_stray_cell_on_an_unused_sheet_costs_nothing(project):
    project.write("a.xlsx", stray_in_xlsx("Notes", "XFD1048576"))
    far = (
        rb'<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
        rb'<table:table-row><table:table-cell table:number-columns-repeated="90"/>\1'
    )
    stray = rb'<table:table-row>(<table:table-cell [^>]*"stray")'
    project.write("b.ods", edited(ods([[1, 2], [2, 4], [3, 7]], Notes=[["a"], ["stray"]]), "content.xml", stray, far))
    script = (
        f"import re, sys; sys.path.append({str(DATA.parent)!r}); from load.saving import read;"
        "print([read(open(name, 'rb').read(), 'x', 'y').numbers('y').tolist() for name in ('a.xlsx', 'b.ods')]);"
        "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
    )
    values, peak_kilobytes = project.command("-c", script, program=sys.executable).splitlines()
    assert values == str([[2.0, 4.0, 7.0]] * 2)
    assert int(peak_kilobytes) < 500_000


def test_a_sheet_with_a_stray_cell_still_counts():
    with pytest.raises(DataError, match="Set sheet"):
        read(stray_in_xlsx("Notes", "XFD1048576", ["x", "y"]), "x", "y")
    with pytest.raises(DataError, match="stray cell"):
        read(stray_in_xlsx("Sheet", "XFD1048576"), "x", "y")
    assert read(stray_in_xlsx("Sheet", "E50000"), "x", "y").numbers("y").tolist() == [2, 4, 7]


def test_hidden_rows_are_read():
    data = edited(xlsx([[1, 2], [2, 4]]), "sheet1.xml", b'<row r="2"', b'<row r="2" hidden="1"')
    assert read(data, "x", "y").numbers("y").tolist() == [2, 4]
