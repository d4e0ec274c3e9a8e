"""What is particular to xlsx, xls and ods."""

import openpyxl
import pytest
from odf import opendocument, table, text

from fitbook.errors import DataError
from load.saving import read, saved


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
