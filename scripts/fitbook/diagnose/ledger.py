"""Account for every row: why it was or was not used."""

from fitbook.fit.sample import LeftOut
from fitbook.load.dataset import Group
from fitbook.tables import Row, Tables


def account(
    group: Group, left_out: LeftOut, flagged: list[int], removed: bool, failed: bool = False, used: int | None = None
) -> Tables:
    """read = filtered + excluded + missing + unknowns + zero_weight + removed + used.

    `used` is the headline fit's own count of rows. Without it, it is what remains.
    """
    unknowns = left_out.unknowns.rows.tolist() if left_out.unknowns else []
    reasons: dict[str, list[tuple[int, str]]] = {
        "excluded": group.excluded,
        "missing": list(left_out.missing.items()),
        "unknowns": [(row, "") for row in unknowns],
        "zero_weight": [(row, "") for row in left_out.zero_weight],
        "removed": [(row, "") for row in flagged if removed],
    }
    counts: Row = {"filtered": group.filtered, **{reason: len(rows) for reason, rows in reasons.items()}}
    read = len(group.frame) + group.filtered + len(group.excluded)
    if used is None and not failed:
        used = read - sum(counts.values())
    ledger = counts | {
        "read": read,
        "flagged": len(flagged),
        "used": used,
    }
    dropped = [
        {"row": row, "reason": reason, "detail": detail} for reason, rows in reasons.items() for row, detail in rows
    ]
    return {"ledger": [ledger], "dropped": dropped}


def account_ungrouped(group: Group, by: list[str]) -> Tables:
    """The rows that lack a `by` value, and those of groups that the filter or the exclusions emptied."""
    return account(group, LeftOut(missing=dict.fromkeys(group.frame.rows.tolist(), " or ".join(by))), [], False)
