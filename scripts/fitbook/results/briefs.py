"""A model's findings in brief: what is said of it across groups. Those of all groups fit into one process."""

from dataclasses import dataclass
from math import nan
from typing import Self

from fitbook.results.answers import KeyEstimate
from fitbook.results.control import ControlChart
from fitbook.results.estimates import Unknown
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Concern, Status
from fitbook.results.sources import Repeats


@dataclass
class Brief:
    status: Status  # which names the group and the model
    failed: bool
    passed_over: bool
    key_estimates: list[KeyEstimate]
    warnings: list[Concern]
    unknowns: list[Unknown]
    repeats: Repeats | None
    chart: ControlChart | None
    # These are of the headline fit.
    p_value: float = nan
    p_adjusted: float = nan
    equivalent: float = nan
    latest_signals: float = nan

    @classmethod
    def of(cls, model: ModelFindings) -> Self:
        brief = cls(
            model.status,
            model.failed,
            model.passed_over,
            model.key_estimates,
            model.warnings,
            model.unknowns,
            model.repeats,
            model.chart,
        )
        if not model.failed:
            measures = model.headline.measures
            brief.p_value = measures.p_value
            brief.p_adjusted = measures.p_adjusted
            brief.equivalent = measures.equivalent
            brief.latest_signals = measures.latest_signals
        return brief
