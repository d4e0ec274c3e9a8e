"""The keys under `outliers`."""

from typing import Literal

from fitbook.config.base import Spec

OutlierRule = Literal["stepwise", "studentized", "chauvenet", "rout", "none"]


class Outliers(Spec):
    method: OutlierRule = "stepwise"
    action: Literal["report", "exclude"] = "report"
    """Which fit is the headline: the one to all rows (report), or the refit (exclude)."""
