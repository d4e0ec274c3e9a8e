"""What stands beside, between and below the data: copies of columns, replicates, subtotals and further tables."""

import io
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from fitbook.cli.starter import write_starter
from fitbook.errors import DataError
from helpers import DATA, estimates, failure, model_row, on_file
from load.saving import loaded, read, saved

FIRST = "id,x,y\na,1,2.1\nb,2,3.9\nc,3,6.2\nd,4,7.8\n"


def as_xlsx(content):
    cells = pd.read_csv(io.StringIO(content), names=range(8), skip_blank_lines=False, dtype=str)
    return saved(lambda file: cells.to_excel(file, index=False, header=False))


def test_a_column_exported_twice():
    analysis = on_file(DATA / "cells/repeated-header.txt", "CT ~ log10(Quantity)", filter='Task == "STANDARD"')
    assert estimates(analysis).tolist() == approx([40.0205, -3.3405], abs=5e-5)  # R's lm
    with pytest.raises(DataError, match="columns 1, 3 and 4, and their cells differ"):
        read("x,y,x,x\n1,2,1,1\n2,2,2,3\n", "x", "y")


def test_unnamed_replicates():
    with pytest.raises(DataError, match=r'columns 3 and 4 hold numbers under an empty header.*"Control"'):
        on_file(DATA / "cells/unnamed-replicates.csv", "Control ~ logM")


@pytest.mark.parametrize("save", [str, as_xlsx])
@pytest.mark.parametrize(
    "content",
    ["x,y,,z,\n1,2,3,4,5\n2,3,4,5,6\n", "x,y,\n1,2,\n2,3,3.1\n3,4,NA\n", "x,y,,\n1,2,,2.2\n2,3,,3.1\n"],
)
def test_other_unnamed_replicates(content, save):
    with pytest.raises(DataError, match=r"column [34] holds numbers under an empty header"):
        read(save(content), "x", "y")


@pytest.mark.parametrize(
    "content",
    [
        ",x,y\n1,1,2\n2,2,3\n",
        "x,y,\n1,2,bubble\n2,3,\n",
        "x,y,z,\n1,2,3,4\n2,3,4,5\n",
        "x,y,,\n1,2,slope,1.0\n2,3,intercept,1.0\n",
    ],
)
def test_row_names_and_notes_are_no_replicates(content):
    assert read(content, "x", "y").numbers("y").tolist() == [2, 3]


def test_a_second_table():
    path = DATA / "cells/second-table.txt"
    with pytest.raises(DataError, match=r"second table.*last_line: 10 "):
        on_file(path, "od ~ conc")
    assert estimates(on_file(path, "od ~ conc", last_line=10)).tolist() == approx([0.055416, 0.0099225], rel=2e-5)


@pytest.mark.parametrize("save", [str, as_xlsx])
@pytest.mark.parametrize(
    "below",
    [
        "\nid,x,y\ne,5,9\nf,6,9\n",
        "\nid,y,x\ne,5,9\nf,6,9\n",
        "\nwell,temperature,\ne,5,9\nf,6,9\n",
        "\nStatistics\n\nname,low,high,n,unit\ne,5,9,3,mg\nf,6,9,3,mg\n",
        "\n,1,2,3\nA,5,9,1\nB,6,9,1\n",
        "\nTemperatures\n1,37.0,37.1\n2,37.2,37.1\n",
        "\nBlanks\ne,0,0.1\nf,0,0.2\n",
        "\nfilter,nm,450\ne,5,9\nf,6,9\n",
        "Total,10,20\n\nname,low,high\ne,5,9\n",
    ],
)
def test_other_second_tables(below, save):
    with pytest.raises(DataError, match=r"second table.*last_line: 5\b"):
        loaded(save(FIRST + below))
    assert len(loaded(save(FIRST + below), last_line=5)) == 4


def test_a_filter_that_drops_only_the_second_header_does_not_hide_the_table():
    content = FIRST + "\nname,low,high\na,5,9\nb,6,9\n"
    for condition in ('id %in% c("a", "b")', "x > 0"):
        with pytest.raises(DataError, match="last_line: 5 "):
            loaded(content, filter=condition)
    assert loaded(content, filter='id %in% c("c", "d")').numbers("x").tolist() == [3, 4]


def test_a_second_table_with_no_empty_line(project):
    assert "last_line: 5." in failure(on_file(project.write("f.csv", FIRST + "name,low,high\ne,5,9\n"), "y ~ x"))


def test_a_second_table_far_down():
    content = "x,y\n" + "1,2\n" * 19_999 + "\nlow,high\n3,4\n"
    with pytest.raises(DataError, match="last_line: 20000 "):
        loaded(content)


@pytest.mark.parametrize(
    "below",
    [
        "\ne,5,9\nf,6,9\n",
        "\nd2,,\ne,5,9\nf,6,9\n",
        "\n# new pipette\ne,5,9\nf,6,9\n",
        "\ng,NA,NA\ne,5,9\nf,6,9\n",
        "e,5,9\nf,6,9\n\nOperator,Bob\nPlates,\nLot,7\n",
    ],
)
def test_an_empty_line_may_only_part_groups(below, project):
    assert model_row(on_file(project.write("f.csv", FIRST + below), "y ~ x")).n == 6


def test_headings_of_sections(project):
    below = "\nEvening,\n3,6\n4,8.1\n"
    assert model_row(on_file(project.write("f.csv", "x,y\nMorning,\n1,2\n2,4\n" + below), "y ~ x")).n == 4
    path = project.write("f.csv", "x,y\n1,2\n2,4\n" + below)
    with pytest.raises(DataError, match="last_line: 7 if it is all one table"):
        on_file(path, "y ~ x")
    assert model_row(on_file(path, "y ~ x", last_line=7)).n == 4


def test_a_bad_cell_after_an_empty_line_is_a_bad_cell(project):
    assert '"n.d." is not a number' in failure(on_file(project.write("f.csv", FIRST + "\ne,5,n.d.\nf,6,9\n"), "y ~ x"))


def test_init_looks_at_the_first_table(project):
    config = yaml.safe_load(write_starter(project.folder, DATA / "cells/second-table.txt")[0].read_text("utf-8"))
    assert config["datasets"][0]["models"]["first"]["formula"] == "od ~ conc"
    assert "missing" not in config["datasets"][0]


BLOCKS = "id,x,y\na,1,2.1\na,2,3.9\na,3,6.2\n{}\nb,4,7.8\nb,5,10.1\nb,6,12.2\n{}\n"


@pytest.mark.parametrize("save", [str, as_xlsx])
@pytest.mark.parametrize(
    "summaries",
    [
        ("Subtotal,6,12.2", ""),
        ("Total,6,12.2", "Total,15,30.1"),
        ("a Total,6,12.2", "b Total,15,30.1\nGrand Total,21,42.3"),
        ("Subtotal,6,12.2", "Subtotal,15,30.1\nTotal,21,42.3"),
        ("Mean,2,4.07\nSD,1,2.06", "Mean,5,10.03\nSD,1,2.2"),
        ("Average of a,2,4.1\n", "Average of b,5,10.0"),
    ],
)
def test_subtotals_and_the_ways_on(summaries, save):
    content = save(BLOCKS.format(*summaries))
    with pytest.raises(DataError, match=r"(line|row) 5 \(data row 4\) is a subtotal") as caught:
        loaded(content)
    for pattern in (r"exclude: \[.*\]", r"filter: '.*'"):
        advice = yaml.safe_load(re.search(pattern, caught.value.with_hint)[0])
        assert loaded(content, **advice).numbers("x").tolist() == [1, 2, 3, 4, 5, 6]


def test_a_subtotal_labelled_in_a_column_of_numbers_or_in_the_factor():
    with pytest.raises(DataError, match=r"line 4 .*subtotal"):
        loaded("x,y\n1,2\n2,3\nTotal,5\n3,4\n4,6\n")
    with pytest.raises(DataError, match=r"line 5 .*subtotal"):
        loaded(BLOCKS.format("Total,,12.2", "Total,,30.1"), "y ~ id")


def test_a_subtotal_that_no_model_can_use_is_a_missing_row(project):
    assert model_row(on_file(project.write("f.csv", BLOCKS.format("Total,,12.2", "")), "y ~ x")).n == 6


@pytest.mark.parametrize(
    ("content", "formula", "keys"),
    [
        ("id,x,y\na,1,2.1\nb,2,3.9\nTotal,3,6.4\nc,4,7.8\n", "y ~ x", {}),
        ("id,x,y\na,1,2\nb,2,4\nTotal,3,6\nc,4,8\n", "y ~ x", {"factors": {"id": ["Total"]}}),
        ("id,y\nLow,2\nLow,4\nMean,3\nMean,5\nHigh,7\nHigh,8\n", "y ~ id", {}),
        ("id,y\nFree,2\nBound,4\nTotal,6\nFree,3\nBound,5\nTotal,8\n", "y ~ id", {}),
    ],
)
def test_honest_levels(content, formula, keys):
    assert len(loaded(content, formula, **keys)) == content.count("\n") - 1


@given(st.integers(0, 10**6), st.lists(st.integers(2, 6), min_size=2, max_size=5), st.sampled_from(["sum", "mean"]))
def test_summaries_are_told_from_readings_of_the_same_label(seed, sizes, statistic):
    random = np.random.default_rng(seed)
    blocks = [random.normal(10, 2, size).round(2) for size in sizes]

    def content(last_value):
        rows = [[*(f"s,1,{value}" for value in block), f"{statistic},1,{last_value(block):.2f}"] for block in blocks]
        return "\n".join(["id,x,y", *(row for block in rows for row in block), "s,1,10"])

    with pytest.raises(DataError, match="subtotal"):
        loaded(content(getattr(np, statistic)))
    assert len(loaded(content(lambda block: random.normal(10, 2)))) == sum(sizes) + len(sizes) + 1
