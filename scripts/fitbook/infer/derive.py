"""Further quantities from a fit's coefficients and quantities, by the delta method."""

from typing import Any

import numpy as np

from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Node
from fitbook.load.frame import Frame
from fitbook.models.fit import Fit
from fitbook.models.freeform import complex_step
from fitbook.results.estimates import Estimate, Quantity, Role

_POINTS_TO_TELL = 101


def _mapped_interval(tree: Node, name: str, source: Estimate) -> tuple[float, float] | None:
    """The image of a value's interval, if the expression only rises or only falls across it."""
    if not np.isfinite([source.conf_low, source.conf_high]).all():
        return None
    values = Evaluator(Frame.of({}), {name: np.linspace(source.conf_low, source.conf_high, _POINTS_TO_TELL)})(tree)
    steps = np.diff(values)
    if not ((steps >= 0).all() or (steps <= 0).all()):
        return None
    return float(values.min()), float(values.max())


def derived(fit: Fit[Any], name: str, tree: Node, sources: dict[str, Estimate], level: float) -> Quantity:
    """`sources` has each name in the expression. A fixed parameter is among them with a gradient of zero."""

    def evaluate(values: Any) -> Any:
        return Evaluator(Frame.of({}), values)(tree)

    values = {key: np.float64(source.estimate) for key, source in sources.items()}
    found = Quantity(Role.DERIVED, name, estimate=float(evaluate(values)))
    gradients = {key: source.gradient for key, source in sources.items() if source.gradient is not None}
    if not np.isfinite(found.estimate):
        return found
    if len(gradients) < len(sources):
        # A variance component has an interval that can be mapped, and no gradient by the parameters.
        if len(sources) == 1 and (mapped := _mapped_interval(tree, *next(iter(sources.items())))):
            found.conf_low, found.conf_high = mapped
            found.method = "mapped"
        return found
    partial = complex_step(evaluate, values, sources)
    found.gradient = sum((partial[key] * gradient for key, gradient in gradients.items()), np.zeros(len(fit.params)))
    uncertainty = fit.uncertainty(found.gradient[None])
    found.std_error = float(uncertainty.error[0])
    margin = float(uncertainty.margin(level)[0])
    found.conf_low, found.conf_high = found.estimate - margin, found.estimate + margin
    found.method = "delta"
    if len(sources) == 1:
        ((key, source),) = sources.items()
        found.conf_low, found.conf_high = _mapped_interval(tree, key, source) or (-np.inf, np.inf)
        found.method = "mapped"
        if np.isinf(found.conf_high - found.conf_low) and _turns_smoothly(tree, key, source):
            found.conf_low, found.conf_high = found.estimate - margin, found.estimate + margin
            found.method = "delta"
    return found


def _turns_smoothly(tree: Node, name: str, source: Estimate) -> bool:
    """As b^2 does about zero, unlike 1 / b: refining the grid then finds no larger value."""
    grids = (np.linspace(source.conf_low, source.conf_high, size) for size in (_POINTS_TO_TELL, 100 * _POINTS_TO_TELL))
    coarse, fine = (np.abs(Evaluator(Frame.of({}), {name: grid})(tree)).max() for grid in grids)
    return bool(fine < 1.1 * coarse)
