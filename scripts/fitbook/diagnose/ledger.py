"""Account for every row: why it was or was not used."""

from collections.abc import Sequence

import numpy as np

from fitbook.load.frame import Frame
from fitbook.models.sample import LeftOut
from fitbook.prepare.groups import Group
from fitbook.results.accounts import Dropped, Ledger, Reason


def _without_value(frame: Frame, missing: dict[int, str], columns: Sequence[str]) -> list[Dropped]:
    beyond = {
        int(frame.rows[index]): f"{name} is {found.words(index)}"
        for name in reversed(columns)
        if (found := frame.columns[name].beyond)
        for index in np.flatnonzero(found.either).tolist()
    }
    return [
        Dropped(row, Reason.BEYOND_RANGE, beyond[row]) if row in beyond else Dropped(row, Reason.MISSING, empty)
        for row, empty in missing.items()
    ]


def _traced(dropped: Dropped, group: Group) -> Dropped:
    """With `from`, the source knows why the value is missing."""
    source = group.sources.get(dropped.row)
    if source is None or not (gap := source.gap(dropped.detail.split(", "))):
        return dropped
    return Dropped(
        dropped.row, Reason(f"source_{gap.cause}"), ": ".join(filter(None, [source.name, gap.column, gap.words]))
    )


def account(group: Group, model: str, left_out: LeftOut, flagged: list[int], removed: bool, used: int | None) -> Ledger:
    """`used` is the headline fit's own count of rows, so that the sum checks the other counts."""
    unknowns = left_out.unknowns.rows.tolist() if left_out.unknowns else []
    dropped = [Dropped(row, Reason.EXCLUDED, reason) for row, reason in group.excluded]
    dropped += [_traced(each, group) for each in _without_value(group.frame, left_out.missing, left_out.beyond)]
    dropped += [Dropped(row, Reason.UNKNOWNS) for row in unknowns]
    dropped += [Dropped(row, Reason.ZERO_WEIGHT) for row in left_out.zero_weight]
    dropped += [Dropped(row, Reason.REMOVED) for row in flagged if removed]
    for each in dropped if group.frame.wells else ():
        each.well = group.frame.well(each.row)
    return Ledger(
        read=len(group.frame) + group.filtered + len(group.excluded),
        filtered=group.filtered,
        excluded=len(group.excluded),
        missing=len(left_out.missing),
        unknowns=len(unknowns),
        zero_weight=len(left_out.zero_weight),
        flagged=len(flagged),
        removed=len(flagged) if removed else 0,
        used=used,
        dropped=dropped,
        group=group.name,
        model=model,
    )


def account_ungrouped(group: Group, by: list[str]) -> Ledger:
    """The rows that lack a `by` value, and those of groups that the filter or the exclusions emptied."""
    left_out = LeftOut(missing=dict.fromkeys(group.frame.rows.tolist(), " or ".join(by)))
    return account(group, "", left_out, [], False, used=0)
