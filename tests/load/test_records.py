"""However the lines are cut into chunks, the records are those of the csv module."""

import csv
import io
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitbook.errors import DataError
from fitbook.load.records import Records
from fitbook.load.source import Source

CELLS = ["", "1.5", " a b ", "µ", '"a"', ' "a" b', '""', '5" disk', '"a|b"', '"say ""a"""', '"two\nlines"', '\t"a"']


def read(data, delimiter="|", last_line=None, chunk_lines=3):
    records = Records(Source("f.csv", data, ""), "utf_8", delimiter)
    lines = list(islice(records, 1))
    for chunk in records.chunks(chunk_lines, last_line):
        lines += chunk.lines(np.arange(len(chunk.numbers)))
    return [(number, trimmed(cells)) for number, cells in lines]


def trimmed(cells):
    return [cell.strip() for cell in cells] or [""]


@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=3), min_size=2, max_size=12),
    st.sampled_from("|,\t ^"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 4),
)
def test_chunks_hold_what_the_csv_module_reads(rows, delimiter, line_end, chunk_lines):
    text = "\n".join("|".join(row) for row in rows).replace("|", delimiter)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    expected = []
    line = 1
    for cells in reader:
        expected.append((line, trimmed(cells)))
        line = reader.line_num + 1
    assert read(text.replace("\n", line_end).encode(), delimiter, chunk_lines=chunk_lines) == expected


def test_an_open_quote_is_placed_on_its_own_line_unless_it_is_past_the_last():
    data = b"x|y\n" + b"1|2\n" * 7 + b'"note\n1|2\n'
    with pytest.raises(DataError, match="line 9: a quote is opened"):
        read(data)
    assert read(data, last_line=8)[-1] == (8, ["1", "2"])


def test_bytes_of_another_encoding_are_placed_near_their_line():
    with pytest.raises(DataError, match=r"line (8|9)\d\d\d or soon after"):
        read(b"x|y\n" + b"1|2\n" * 9_000 + b"\xb5|2\n", chunk_lines=20_000)
