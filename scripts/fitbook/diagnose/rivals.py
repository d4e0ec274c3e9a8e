"""Choose among a group's models: a polynomial's degree, the order of rivals, and those that lead the summary."""

import math
from typing import Any

from fitbook.infer.comparison import nested_test, scan_steps
from fitbook.models.fit import Fit
from fitbook.results.findings import ModelFindings, Ranking
from fitbook.results.judgements import State
from fitbook.results.measures import ALPHA, ScanStep

_ABOUT_AS_GOOD = 2  # in AICc


def scan_degrees(scan: str, fits: list[Fit[Any]]) -> list[ScanStep]:
    """Recommend the lowest degree that no higher one improves on, at 5% shared among those tests."""

    def falls_short(index: int) -> bool:
        higher = fits[index + 1 :]
        return any(nested_test(fits[index], fit).p_value < ALPHA / len(higher) for fit in higher)

    chosen = next(index for index in range(len(fits)) if not falls_short(index))
    if len(fits) == 1:
        reason = "it is the only degree fitted"
    elif chosen == len(fits) - 1:
        reason = "it improves significantly on the lower degrees; no higher one was fitted"
    elif chosen:
        reason = "no higher degree improves on it significantly, while the lower ones fall short"
    else:
        reason = "no higher degree improves on it significantly"
    steps = scan_steps(scan, fits)
    steps[chosen].recommended = True
    steps[chosen].reason = reason
    return steps


def _rank(model: ModelFindings) -> float:
    return (model.comparison and model.comparison.rank) or math.inf


def rankings(models: list[ModelFindings]) -> list[Ranking]:
    """A scan on its own is no ranking: it has its recommended degree."""
    found = []
    for response in dict.fromkeys(model.comparison.response for model in models if model.comparison):
        rivals = sorted((m for m in models if m.comparison and m.comparison.response == response), key=_rank)
        if len({("scan", model.scan.scan) if model.scan else model.name for model in rivals}) > 1:
            rows = [(model.name, model.comparison) for model in rivals if model.comparison]
            found.append(Ranking(response, rows, [name for name, row in rows[1:] if row.delta_aicc < _ABOUT_AS_GOOD]))
    return found


def leading_models(models: list[ModelFindings]) -> list[ModelFindings]:
    """For each response, the best fitted model that was not rejected."""
    fitted = [model for model in models if (model.repeats or not model.failed) and not model.passed_over]
    # Among unranked models, one that a larger rival improves on gives way to it.
    beaten = {model.comparison.nested for model in fitted if model.comparison and model.comparison.p_value < ALPHA}
    best: dict[tuple[str, str], str] = {}
    for model in sorted(
        fitted, key=lambda model: (model.status.status is not State.OK, _rank(model), model.name in beaten)
    ):
        best.setdefault(
            ("response", model.comparison.response) if model.comparison else ("model", model.name), model.name
        )
    return [model for model in fitted if model.name in best.values()]
