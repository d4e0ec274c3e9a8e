"""Put the rows that the filter and the exclusions leave into their groups, and count the others."""

from itertools import compress

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.errors import DataError
from fitbook.load.frame import Column, Frame
from fitbook.prepare.groups import Group, Groups
from fitbook.prepare.rows import Rows
from fitbook.prepare.splitting import sort_by
from fitbook.words import listing, quote


def _excluded(table: Rows, positions: Integers | Mask) -> list[tuple[int, str]]:
    return [(row, table.excluded[row]) for row in table.frame.rows[positions].tolist()]


def _as_one_group(table: Rows, kept: Mask, members: Mask) -> Groups:
    """These rows as one group with no name. A file of millions of rows is not copied if all are kept."""
    used = members & kept
    frame = table.frame if used.all() else table.frame.take(used)
    is_excluded = table.is_excluded
    excluded = _excluded(table, members & is_excluded)
    has_z_prime = table.z_primes is not None and len(frame)
    return Groups(
        by=[],
        names=[""],
        frame=frame,
        bounds=np.array([0, len(frame)]),
        filtered=np.array([members.sum() - len(frame) - len(excluded)]),
        unused=np.array([(members & table.unused & ~is_excluded).sum()]),
        z_primes=np.asarray(table.z_primes)[used].min(keepdims=True) if has_z_prime else None,
        excluded={"": excluded},
        sources=table.sources,
        among=1,
    )


def _order(column: Column) -> Floats:
    """Names count in the order of their levels. NaN where a row has no value."""
    if column.kind == "factor" and column.codes is not None:
        return np.where(column.codes < 0, np.nan, column.codes)
    return column.values


def _add_strays(groups: Groups, ungrouped: Group, frame: Frame) -> None:
    """A source that failed as a whole has no `by` cells, but its name can tell when it was run."""
    failed = {row: source for row, source in ungrouped.sources.items() if source.cause == "failed"}
    groups.strays = list(failed.values())
    strays = frame.take(np.isin(frame.rows, list(failed)))
    for name, column in groups.frame.columns.items() if failed else ():
        last = np.fmax.reduceat(_order(column), groups.bounds[:-1])
        groups.outlived[name] = last > _order(strays.columns[name]).max()


def into_groups(table: Rows, kept: Mask, by: list[str]) -> tuple[Groups, Group | None]:
    """The groups that have a row left and, if there are any, the rows that belong to none of them."""
    frame = table.frame
    if not by:
        return _as_one_group(table, kept, np.ones(len(frame), bool)), None
    names, positions, bounds = sort_by(frame, by)
    owners = np.repeat(np.arange(len(names)), np.diff(bounds))  # the group of each of those positions

    def tally(rows: Mask) -> Integers:
        return np.bincount(owners[rows[positions]], minlength=len(names))

    sizes = tally(kept)
    fitted = sizes > 0
    if not fitted.any():
        raise DataError(f"{frame.source}: no row has a value for {listing(map(quote, by))}.")
    is_excluded = table.is_excluded
    left_out = is_excluded[positions]
    excluded: dict[str, list[tuple[int, str]]] = {}
    for owner, row in zip(owners[left_out].tolist(), _excluded(table, positions[left_out])):
        excluded.setdefault(names[owner], []).append(row)
    used = positions[kept[positions]]
    starts = (np.cumsum(sizes) - sizes)[fitted]
    groups = Groups(
        by=by,
        names=list(compress(names, fitted)),
        frame=frame.take(used),
        bounds=np.append(starts, len(used)),
        filtered=(np.diff(bounds) - sizes - tally(is_excluded))[fitted],
        unused=tally(table.unused & ~is_excluded)[fitted],
        z_primes=None if table.z_primes is None else np.minimum.reduceat(table.z_primes[used], starts),
        excluded=excluded,
        sources=table.sources,
        among=len(starts),
    )
    others = np.ones(len(frame), bool)
    others[positions[fitted[owners]]] = False
    if not others.any():
        return groups, None
    (ungrouped,) = _as_one_group(table, kept, others)
    _add_strays(groups, ungrouped, frame)
    return groups, ungrouped
