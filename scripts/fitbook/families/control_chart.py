"""A Levey-Jennings chart: a centre and an SD, from the first runs or as given, by which later runs are judged."""

from functools import partial

import numpy as np

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.formula import expand
from fitbook.expressions.nodes import Name, deparse
from fitbook.models.design import Design
from fitbook.models.family import AnalysisName, Family, Words, one_by_one
from fitbook.models.fit import Fit
from fitbook.models.kinds import check_single_response
from fitbook.models.run_order import run_order
from fitbook.models.sample import Sample, read_measurements
from fitbook.words import quote

_ROUNDING = 1e-12  # of the centre


def _check(spec: ModelSpec) -> None:
    check_single_response(spec)
    if not isinstance(spec.right, Name):
        raise ValueError(
            f"a control chart takes one column that orders the runs, as in y ~ date, not {quote(spec.formula)}."
        )
    given = [key for key in ("baseline", "center", "sd") if getattr(spec, key) is not None]
    if given not in (["baseline"], ["center", "sd"]):
        raise ValueError("a control chart needs either baseline, or center and sd.")
    for key in sorted(spec.model_fields_set & {"weights", "predict", "derive"}):
        raise ValueError(f"{key} does not apply to a control chart.")


def _level(sample: Sample) -> Design:
    return Design(expand(f"{deparse(sample.spec.response)} ~ 1"), sample.frame, False)


def _center_and_sd(baseline: Floats, spec: ModelSpec) -> tuple[float, float]:
    """Until the baseline is complete, those of the runs so far."""
    if spec.center is not None and spec.sd is not None:
        return spec.center, spec.sd
    center = float(baseline.mean())
    sd = float(baseline.std(ddof=1)) if len(baseline) > 1 else np.nan
    if len(baseline) == spec.baseline and sd <= _ROUNDING * abs(center):
        raise FitError(
            "The baseline's values are all the same, so they set no limits. Lengthen it, or give center and sd."
        )
    return center, sd


def _fit(sample: Sample) -> Fit[Design]:
    order = run_order(sample.frame, sample.spec.predictors[0])
    baseline = sample.y[order[: sample.spec.baseline or 0]]
    center, sd = _center_and_sd(baseline, sample.spec)
    inverse_root = np.full((1, 1), len(baseline) ** -0.5 if len(baseline) else 0.0)
    return Fit(
        sample=sample,
        model=_level(sample),
        params=np.array([center]),
        inverse_root=inverse_root,
        null_space=np.zeros((1, 0)),
        terms=["center"],
        estimates=np.array([center]),
        to_terms=np.eye(1),
        fitted=np.full(len(sample.y), center),
        residuals=sample.y - center,
        rank=1,
        scale=sd,
        root=inverse_root * sd,
    )


def _described(spec: ModelSpec) -> str:
    limits = f"limits from its first {spec.baseline} usable runs" if spec.baseline else "given limits"
    return f"a Levey-Jennings chart with {limits}"


FAMILY = Family(
    name="control_chart",
    words=Words(
        _described,
        "applying Westgard's rules 1_3s, 2_2s, 4_1s and 10_x to the runs outside any baseline",
        other_shape="",
        other_errors="",
        names={"center": "Centre", "sd": "SD"},
    ),
    options=frozenset({"baseline", "center", "sd"}),
    check_model=_check,
    read_response=read_measurements,
    build_model=_level,
    solve_all=partial(one_by_one, _fit),
    analyses=frozenset({AnalysisName.CONTROL_RULES}),
    checks=(),
    defaults={"baseline": 20},
    outlier_rules=(),  # a run that stands out is what the chart is there to show
)
