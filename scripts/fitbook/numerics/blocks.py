"""Work on a tall matrix a few rows at a time, so that no step needs a second copy of it."""

from fitbook.arrays import Floats

_FEWEST_ROWS = 2_000
_CELLS = 100_000  # few enough to stay in the cache


def spans(count: int, step: int) -> list[slice]:
    """Slices that cover so many items, `step` at a time, or one at a time if that is 0."""
    step = max(step, 1)
    return [slice(start, start + step) for start in range(0, count, step)]


def row_blocks(rows: int, columns: int) -> list[slice]:
    return spans(rows, max(_CELLS // max(columns, 1), _FEWEST_ROWS))


def multiply_in_place(matrix: Floats, right: Floats) -> Floats:
    """matrix @ right, written over the matrix. `right` must not be wider than it is tall."""
    product = matrix[:, : right.shape[1]]
    for rows in row_blocks(*matrix.shape):
        product[rows] = matrix[rows] @ right
    return product
