"""What to try when a check fails. Each piece of advice is one that these data allow, and that would help."""

from typing import Any

import numpy as np

from fitbook.expressions.nodes import Name, backtick, unwrap
from fitbook.models.fit import Fit
from fitbook.models.sample import is_no_count

# With fewer rows HC3 is itself so uncertain that its tests reject pure noise.
HC3_ROWS_IN_A_LEVEL = 10
_HC3_ROWS_FOR_A_PARAMETER = 10
_BENT_BY_LOG = 1.5  # over a narrower range a logarithm is all but straight, and changes nothing


def smallest_level(fit: Fit[Any]) -> int:
    """The fewest rows in any level of a factor, or in any cell of an interaction of factors."""
    sizes = [fit.n]
    for columns in fit.model.cells:
        codes = np.array([fit.frame.columns[name].codes for name in columns])
        flat = np.ravel_multi_index(tuple(codes), codes.max(axis=1) + 1)
        sizes.append(int(np.unique(flat, return_counts=True)[1].min()))
    return min(sizes)


def _transformation(fit: Fit[Any]) -> str:
    """One that evens out scatter which grows with the response. A curve's formula would lose its meaning."""
    response = unwrap(fit.spec.response)
    y = fit.sample.y
    if not isinstance(response, Name) or not fit.model.term_parts or y.min() < 0:
        return ""
    name = backtick(response.name)
    if y.min() > 0:
        return f"fit log({name})" if y.max() > _BENT_BY_LOG * y.min() else ""
    return f"fit sqrt({name})" + (
        "" if is_no_count(y).any() else " (for counts, set family: negative_binomial instead)"
    )


def _one_of(options: list[str], otherwise: str) -> str:
    text = "; or ".join(filter(None, options))
    return f"{text[0].upper()}{text[1:]}." if text else otherwise


def for_scatter(fit: Fit[Any], every_group_varies: bool = False) -> str:
    spec = fit.spec
    if fit.family.words.other_scatter:
        return fit.family.words.other_scatter
    growing = np.mean((fit.fitted - fit.fitted.mean()) * fit.pearson**2) > 0
    options = []
    one_factor = len(spec.predictors) == 1 and not fit.numeric_predictors and not spec.weights
    if one_factor and every_group_varies and not fit.distribution.resistant and "games_howell" in fit.family.contrasts:
        options.append("set contrasts: games_howell, which lets each group have its own variance")
    is_amount = isinstance(unwrap(spec.response), Name) and np.quantile(fit.sample.y, 0.2) > 0
    if growing and is_amount and fit.numeric_predictors and not spec.weights and fit.family.fitted_weights:
        options.append(weights_for_constant_cv(fit))
    if growing and not spec.weights:
        options.append(_transformation(fit))
    enough_rows = smallest_level(fit) >= HC3_ROWS_IN_A_LEVEL and fit.n >= _HC3_ROWS_FOR_A_PARAMETER * fit.rank
    if enough_rows and "HC3" in fit.family.errors and not spec.unknowns and not any(options):
        options.append("set errors: HC3")
    return _one_of(options, "Change the weights." if spec.weights else "Give weights that fall as the scatter grows.")


def weights_for_constant_cv(fit: Fit[Any]) -> str:
    """Near zero the plain weight would blow up, so there it gets a floor: the response at which noise takes over."""
    sizes = np.abs(fit.sample.y)
    lowest = fit.fitted <= np.quantile(fit.fitted, 0.1)
    others = sizes[~lowest & (sizes > 0)]
    floor = ""
    if len(others) and (fit.sample.y.min() <= 0 or sizes[lowest].mean() < others.min() / 20):
        floor = f"{float(f'{others.min() / 2:.1g}'):g}"
    weights = f"1 / (fitted^2 + {floor}^2)" if floor else "1 / fitted^2"
    return f"set weights: {weights}, which suits a constant CV"


def for_normality(fit: Fit[Any]) -> str:
    if fit.distribution.discrete or fit.family.words.other_scatter:
        return fit.family.words.other_errors
    skewed_right = np.mean(fit.pearson**3) > 0.5 * np.mean(fit.pearson**2) ** 1.5
    transformation = _transformation(fit) if skewed_right and not fit.spec.weights else ""
    return f"{_one_of([transformation], '')} {fit.family.words.other_errors}".strip()


def for_shape(fit: Fit[Any]) -> str:
    if fit.model.term_parts and not any(map(fit.model.has_effect_of, fit.numeric_predictors)):
        replicated = fit.n > len(np.unique([fit.frame.columns[name].codes for name in fit.model.levels], axis=1).T)
        options = ["add the factors' interaction, with * in place of +" if replicated else ""]
        options.append("" if fit.distribution.discrete else _transformation(fit))
        return _one_of(options, "The factors' effects may not add up; testing that needs replicates.")
    return fit.family.words.other_shape
