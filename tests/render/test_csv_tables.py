import csv
import io
import math

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from fitbook.render.export.csv_tables import as_typed, encode_lines, lines


def read_back(columns):
    return list(csv.reader(io.StringIO(encode_lines("d", lines(columns)).decode(), newline="")))


@given(st.lists(st.tuples(st.floats(), st.floats()), min_size=1))
@example([(math.nan, math.nan), (-math.inf, 5e-324), (0.1 + 0.2, 1e22)])
def test_numbers_read_back_exactly(rows):
    low, high = zip(*rows)
    found = read_back({"conf_low": low, "conf_high": high})
    np.testing.assert_array_equal([[float(cell or "nan") for cell in row[1:]] for row in found], rows)


def test_other_values_are_spelt_as_pandas_and_r_read_them():
    values = [None, math.nan, True, np.False_, np.int64(3), np.float64(2), -math.inf]
    assert [row[1] for row in read_back({"n": values})] == ["", "", "True", "False", "3", "2.0", "-inf"]


@given(st.lists(st.text(st.sampled_from('=+-@ \t\r\n",a1é]['), max_size=5), min_size=1))
@example(["NaN", "null", "true", "],["])
def test_text_reads_back_and_is_never_a_formula(texts):
    cells = [row[1] for row in read_back({"group": texts, "n": [1] * len(texts)})]
    assert list(map(as_typed, cells)) == texts
    assert all(cell.lstrip("+-").isdigit() for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@")))


def test_a_column_is_text_by_its_cells_and_not_by_its_name():
    texts = [None, '=true "null"],[', "NaN"]
    printed = lines({"response": texts, "n": [1, 2, 3]})
    assert list(csv.reader(printed)) == [["", "1"], ['\'=true "null"],[', "2"], ["NaN", "3"]]
