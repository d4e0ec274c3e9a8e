"""Subtotals among the rows. A label such as "Total" can be an honest level, so the arithmetic must agree too."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.expressions.nodes import backtick
from fitbook.load.body import Body, Label
from fitbook.load.summary_labels import MEANS, SUMS, is_bare_summary, summary_word
from fitbook.load.table import Doubt, Table
from fitbook.words import listing, quote

_ROWS_TESTED = 30  # of each label
_ROWS_NAMED = 12
_MOST_DECIMALS = 10
_LOOSEST_ROUNDING = 5e-3  # relative; for a summary that has fewer decimals than the data
_FLOAT_ERROR = 1e-9  # relative


def _decimals(values: Floats) -> int:
    exact = (count for count in range(_MOST_DECIMALS) if (np.round(values, count) == values).all())
    return next(exact, _MOST_DECIMALS)


def _agrees(value: float, statistic: float | Floats, block: Floats, terms: int | Integers = 1) -> bool:
    """Whether the value is the statistic, but for the rounding of itself and of the `terms` that were added."""
    own_rounding = min(0.5 * 10.0 ** -_decimals(np.array([value])), _LOOSEST_ROUNDING * abs(value))
    decimals = _decimals(np.append(block[-100:], value))
    data_rounding = 0.5 * 10.0**-decimals * np.sqrt(terms) if decimals else 0
    tolerance = np.maximum(own_rounding, data_rounding) + _FLOAT_ERROR * abs(value)
    return bool(np.any(np.abs(statistic - value) <= tolerance))


def _summarises(value: float, block: Floats, word: str) -> bool:
    if len(block) < 2:
        return False
    if word in SUMS:
        # The group may start anywhere in the block, but one term among zeros is no sign of a sum.
        upwards = block[::-1]
        terms = np.cumsum(upwards != 0)
        if _agrees(value, np.cumsum(upwards)[terms > 1], block, terms[terms > 1]):
            return True
    # A pivot table calls its averages Total too.
    centre = block.mean() if word in (*SUMS, *MEANS) else np.median(block)
    return bool(np.ptp(block) > 0 and _agrees(value, float(centre), block))


def _mostly_summaries(rows: list[int], word: str, values: Floats, is_data: Mask, gaps: Sequence[int]) -> bool:
    """Whether most of one label's rows summarise the rows since the last of them, since a gap, or since the top."""
    usable = is_data & np.isfinite(values)
    verdicts = []
    for previous, row in zip([0, *rows], rows[:_ROWS_TESTED]):
        if np.isnan(values[row]):
            continue
        since_previous = values[previous:row][usable[previous:row]]
        if since_previous.tolist() == [values[row]]:
            continue  # a group of one row shows nothing either way
        last_gap = max((gap for gap in gaps if gap < row), default=0)
        blocks = (values[start:row][usable[start:row]] for start in {previous, last_gap, 0})
        verdicts.append(any(_summarises(values[row], block, word) for block in blocks))
    return 2 * sum(verdicts) > len(verdicts)


def _with_neighbours(labels: list[Label], bare: dict[tuple[int, int], Label]) -> list[Label]:
    """The SD and n that stand next to a mean belong with it."""
    found = dict.fromkeys(labels)
    for label in labels:
        for step in (-1, 1):
            row = label.row + step
            while (neighbour := bare.get((row, label.column))) and neighbour not in found:
                found[neighbour] = None
                row += step
    return list(found)


def _is_crossed_level(labels: list[Label], body: Body) -> bool:
    """Free, Bound and Total of each sample add up, yet are levels: the rows above each Total differ in level."""
    if len(labels) < 2 or len({label.text for label in labels}) > 1:
        return False
    cells = body.columns[labels[0].column]
    above = [cells[max(label.row - 2, 0) : label.row].to_pylist() for label in labels[:_ROWS_TESTED]]
    is_named = all(level[:1].isalpha() for level in above[0])
    return is_named and len(set(above[0])) == 2 and all(levels == above[0] for levels in above)


def find_subtotals(
    body: Body, labels: Sequence[Label], responses: Sequence[Floats], predictors: Collection[int]
) -> Iterator[Label]:
    """Those of the labels that mark summaries. `predictors` are positions of columns."""
    bare_texts = set(filter(is_bare_summary, {label.text for label in labels}))
    words = {text: summary_word(text) for text in {label.text for label in labels}}
    bare = {(label.row, label.column): label for label in labels if label.text in bare_texts}
    alike: dict[tuple[bool, int, str], list[Label]] = defaultdict(list)
    for label in labels:
        if word := words[label.text]:
            alike[label.text in bare_texts, label.column, word].append(label)
    is_data = np.ones(len(body.lines), bool)
    # "Plate 1 total" comes before "Total", whose sum leaves such rows out.
    for (_, column, word), group in sorted(alike.items()):
        if column in predictors and _is_crossed_level(group, body):
            continue
        rows = [label.row for label in group]
        summaries = _with_neighbours(group, bare)
        others = is_data.copy()
        others[[label.row for label in summaries]] = False
        # A subtotal that is out of date adds up to nothing, but it still leaves cells empty.
        sparse = all(body.filled_counts[row] < body.filled_counts[0] for row in rows)
        with np.errstate(all="ignore"):
            adds_up = any(_mostly_summaries(rows, word, values, others, body.gaps) for values in responses)
        if adds_up or (sparse and word in ("subtotal", "zwischensumme")):
            is_data = others
            yield from summaries


def subtotal_doubt(table: Table, labels: Sequence[Label], header: Sequence[str]) -> Doubt:
    assert table.lines is not None
    rows = np.unique([label.row for label in labels])
    problem = (
        f"{table.place(table.lines[rows[0]])} (data row {rows[0] + 1}) is a subtotal or mean of the rows above it."
    )
    if len(rows) > 1:
        problem += f" There are more such summaries, on {table.line_word} {listing(table.lines[rows[1:]])}."
    exclusions = ", ".join(f"{{row: {row + 1}, reason: subtotal}}" for row in rows[:_ROWS_NAMED])
    remedy = (
        f"Leave such rows out with filter, or with exclude: [{exclusions}]. "
        "If they are data, list their label as a level under factors."
    )
    column = labels[0].column
    texts = list(dict.fromkeys(quote(label.text) for label in labels if label.column == column))
    name = header[column].strip() if column < len(header) else ""
    hint = f"The label is {listing(texts, last='or')}, in column {quote(name) if name else column + 1}."
    if name and len(texts) <= _ROWS_NAMED:
        hint += f" Try filter: '!({backtick(name)} %in% c({', '.join(texts)}))'"
    return Doubt(rows, problem, remedy, hint)
