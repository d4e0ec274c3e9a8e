"""Weights that depend on the response or on the fitted values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import names
from fitbook.stacks import attempt, each_on_its_own

if TYPE_CHECKING:
    from fitbook.models.fit import Fit
    from fitbook.models.sample import Sample

_MOST_ROUNDS = 200
_UNDAMPED_ROUNDS = 10  # after these, half steps stop a cycle between two fits
_SETTLED = 1e-6  # of the residual SD
_WINDOW = 15  # rounds
_PROGRESS = 0.99  # from one window's largest change to the next one's
_FEWEST_TURNS = 4  # in a window
_NEARLY_SETTLED = 1e-2  # on a ridge, each fit ends at another place, and no further round would help
_GAP = 30  # from the weight of a blank to that of the next standard
_PINNING_GAP = 1e6  # the fit must then pass through the blank, whatever its error
_SWAMPING = 10  # the blanks' weighted squares over the others'


def _advice(sample: Sample, blank: Mask) -> str:
    sizes = np.abs(sample.y[~blank])
    floor = float(f"{sizes[sizes > 0].min() / 2:.1g}") if sizes.any() else 1
    return f"Leave those rows out with filter, or give the weight a floor: 1 / (fitted^2 + {floor:g}^2)."


def _blanks(weights: Floats) -> tuple[Mask, float]:
    """The few rows, if any, that outweigh all others by a wide gap, and that gap."""
    ordered = np.sort(weights)[::-1]
    gaps = (ordered[:-1] / ordered[1:])[: max(len(weights) // 3, 1)]
    wide = np.flatnonzero(gaps >= _GAP)
    return (weights >= ordered[wide[-1]], float(gaps[wide].prod())) if len(wide) else (np.zeros(len(weights), bool), 1)


def _blown_up(sample: Sample, blank: Mask) -> FitError:
    return FitError(
        f"The weight {sample.spec.weights} blows up at {sample.frame.name_rows(blank)}, where the response is "
        f"about zero, so noise there would rule the fit. {_advice(sample, blank)}"
    )


def with_sound_weights(fit: Fit[Any]) -> Fit[Any]:
    """A constant CV cannot hold at a blank, whose noise is as large as its value."""
    spec = fit.spec
    if not spec.weights or fit.distribution.discrete:
        return fit
    if not (spec.weighs_by_fit or set(spec.weight_columns) & set(names(spec.response))):
        return fit
    blank, gap = _blanks(fit.sample.weights)
    if not blank.any() or fit.exact:
        return fit
    noisy = np.abs(fit.residuals[blank]).max() > np.abs(fit.fitted[blank]).min() / 2
    swamping = np.mean(fit.pearson[blank] ** 2) > _SWAMPING * np.mean(fit.pearson[~blank] ** 2)
    if gap > _PINNING_GAP or (noisy and swamping):
        raise _blown_up(fit.sample, blank)
    return fit


def _first_guess(y: Floats) -> Floats:
    """The observed values are better than an unweighted fit, which can go negative at the low end."""
    return np.maximum(np.abs(y), np.median(np.abs(y)) / 20) * np.where(y < 0, -1, 1)


def _weighted_by(sample: Sample, guess: Floats) -> Sample:
    weights = Evaluator(sample.frame, {"fitted": guess})(sample.weighting)
    if (bad := ~(np.isfinite(weights) & (weights > 0))).any():
        raise FitError(
            f"The weight {sample.spec.weights} is not a positive number for {sample.frame.name_rows(bad)}, "
            f"where the fitted value is {guess[bad][0]:.4g}. {_advice(sample, bad)}"
        )
    return sample.weighted(weights)


def _change(fit: Fit[Any], guess: Floats) -> float:
    """From the values that gave its weights to its own, in residual SDs."""
    return 0 if fit.exact else float(np.abs((fit.fitted - guess) * np.sqrt(fit.sample.weights)).max() / fit.scale)


def _has_stalled(changes: list[float]) -> bool:
    """Whether they go up and down, and get no smaller. A steady drift can still lead to weights that settle."""
    if len(changes) < 2 * _WINDOW:
        return False
    earlier, latest = np.reshape(changes[-2 * _WINDOW :], (2, _WINDOW))
    turns = np.count_nonzero(np.diff(np.diff(latest) > 0))
    return bool(turns >= _FEWEST_TURNS and latest.max() > _PROGRESS * earlier.max())


def _unsettled(sample: Sample) -> FitError:
    blank, _ = _blanks(sample.weights)
    if blank.any():
        return _blown_up(sample, blank)
    return FitError(
        f"The weights {sample.spec.weights} did not settle. Give them a floor, as in 1 / (fitted^2 + 0.01)."
    )


def reweighted(samples: Sequence[Sample]) -> list[Fit[Any] | Exception]:
    """Refit each sample until its weights are those of the fit that they give."""
    found: dict[int, Fit[Any] | Exception] = {}
    guesses = {index: _first_guess(sample.y) for index, sample in enumerate(samples)}
    changes: list[list[float]] = [[] for _ in samples]
    for round_ in range(1, _MOST_ROUNDS + 1):
        weighted = [attempt(_weighted_by, samples[index], guess) for index, guess in guesses.items()]
        fits = each_on_its_own(samples[0].family.solve_all, weighted)
        for (index, guess), fit in zip(list(guesses.items()), fits):
            if isinstance(fit, Exception):
                found[index] = fit
                continue
            changes[index].append(change := _change(fit, guess))
            has_stalled = _has_stalled(changes[index])
            if change <= (_NEARLY_SETTLED if has_stalled else _SETTLED):
                found[index] = fit
            elif has_stalled or round_ == _MOST_ROUNDS:
                found[index] = _unsettled(fit.sample)
            else:
                guesses[index] = fit.fitted if round_ <= _UNDAMPED_ROUNDS else (guess + fit.fitted) / 2
        guesses = {index: guess for index, guess in guesses.items() if index not in found}
        if not guesses:
            break
    return [found[index] for index in range(len(samples))]
