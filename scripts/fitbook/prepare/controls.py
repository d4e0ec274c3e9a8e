"""The key `controls`: percent of control, or the response net of its blanks, and each plate's Z′."""

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.config.preparing import Controls
from fitbook.errors import DataError
from fitbook.expressions.nodes import Node, backtick
from fitbook.expressions.parser import parse
from fitbook.prepare.groupwise import GroupwiseEvaluator
from fitbook.prepare.rows import PlateControls, WellRole


class _Summary(NamedTuple):
    """Of one kind of control, in each group."""

    rows: Mask
    n: Integers
    mean: Floats
    sd: Floats

    def of(self, code: int) -> tuple[int, float, float]:
        return int(self.n[code]), float(self.mean[code]), float(self.sd[code])


class ControlResults(NamedTuple):
    plates: list[PlateControls]
    roles: dict[WellRole, Mask]
    z_primes: Floats | None  # of each row's group


def normalised(controls: Controls) -> Node:
    """percent = 100 (y − mean of zero) / (mean of hundred − mean of zero), or net = y − mean of zero."""
    response = backtick(controls.response)
    zero = f"mean({response}[{controls.zero}])"
    if controls.hundred is None:
        return parse(f"{response} - {zero}")
    return parse(f"100 * ({response} - {zero}) / (mean({response}[{controls.hundred}]) - {zero})")


def _summary(evaluator: GroupwiseEvaluator, response: str, key: str, condition: str) -> _Summary:
    grouping = evaluator.grouping
    rows = evaluator.rowwise(parse(condition)) == 1
    grouping.require(rows, f"there is no {key} control, since no row in use has {condition}.")
    values = np.where(rows, grouping.frame.numbers(response), np.nan)
    grouping.require(~np.isnan(values), f"every {key} control ({condition}) is missing or beyond range.")
    n = grouping.counts(~np.isnan(values))
    return _Summary(rows, n, grouping.summary(values, "mean"), grouping.summary(values, "sd"))


def control_results(controls: Controls, evaluator: GroupwiseEvaluator) -> ControlResults:
    """Z′ = 1 − 3 (SD of zero + SD of hundred) / |the difference of their means|."""
    grouping = evaluator.grouping
    names = [" / ".join(values) for values in grouping.labels()]
    zero = _summary(evaluator, controls.response, "zero", controls.zero)
    if controls.hundred is None:
        plates = [PlateControls(names[code], *zero.of(code)) for code in grouping.groups]
        return ControlResults(plates, {"zero": zero.rows}, None)
    hundred = _summary(evaluator, controls.response, "hundred", controls.hundred)
    for index in np.flatnonzero(zero.rows & hundred.rows).tolist():
        frame = grouping.frame
        raise DataError(f"{frame.source}, {frame.place(index)}: it is both a zero and a hundred control.")
    for code in np.flatnonzero(zero.mean == hundred.mean).tolist():
        raise grouping.error(code, "the zero and the hundred controls have the same mean, so there is no percent.")
    z_primes = 1 - 3 * (zero.sd + hundred.sd) / np.abs(hundred.mean - zero.mean)
    plates = [
        PlateControls(names[code], *zero.of(code), *hundred.of(code), float(z_primes[code])) for code in grouping.groups
    ]
    return ControlResults(plates, {"zero": zero.rows, "hundred": hundred.rows}, z_primes[grouping.codes])
