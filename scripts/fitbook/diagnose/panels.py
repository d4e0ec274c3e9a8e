"""The series of the diagnostic panels, and of the figures of `explain: true`."""

from typing import Any

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Mask
from fitbook.diagnose.residuals import Residuals
from fitbook.diagnose.series import dots, shown_rows
from fitbook.infer.calibration import is_straight_line
from fitbook.models.fit import Fit
from fitbook.numerics.density import densities
from fitbook.numerics.quantiles import qq_band, qq_positions
from fitbook.numerics.smoother import smooth
from fitbook.results.measures import ALPHA, Measures
from fitbook.results.series import Dots, Explanation, Line, LineSums, Panels

SIMULATIONS = 10


def _trend(x: Floats, y: Floats) -> Line | None:
    smoothed = smooth(x, y)
    return Line(*smoothed) if smoothed else None


def _densities(fit: Fit[Any]) -> tuple[Floats, Floats]:
    rows = shown_rows(fit.n, np.zeros(fit.n, bool))
    sample = fit.sample if len(rows) == fit.n else fit.sample.take(rows)
    draws = fit.distribution.draw(np.random.default_rng(0), sample, fit.fitted[rows], fit.scale, SIMULATIONS)
    return densities(np.vstack([sample.y, draws]))


def panels(own: Residuals, flagged: Mask, level: float) -> Panels:
    fit = own.fit
    standardized = own.normal
    cooks = own.influence.cooks
    rows = shown_rows(fit.n, flagged, standardized, cooks, fit.fixed_leverage)
    band = qq_band(int(np.isfinite(standardized).sum()), level)
    residuals = standardized if fit.distribution.has_quantile_residuals else fit.uncorrelated
    spread = np.sqrt(np.abs(standardized))
    typical = shown_rows(fit.n, np.zeros(fit.n, bool))  # the extremes would bend the trend lines
    leverages = np.minimum(np.linspace(0.03, 1.1, 30) ** 2 * fit.fixed_leverage.max(), 1)

    def drawn(x: Floats, y: Floats, interest: Floats) -> Dots:
        return dots(x[rows], y[rows], fit.frame, rows, flagged[rows], interest[rows])

    unusual = np.abs(standardized) / 2
    return Panels(
        drawn(fit.fitted, residuals, unusual),
        _trend(fit.fitted[typical], residuals[typical]),
        drawn(qq_positions(standardized), standardized, unusual),
        Line(band.centre, band.centre, (band.low, band.high)),
        drawn(fit.fitted, spread, unusual),
        _trend(fit.fitted[typical], spread[typical]),
        drawn(fit.fixed_leverage, standardized, cooks / min(0.5, 8 / fit.n)),
        {
            distance: Line(leverages, np.sqrt(distance * fit.rank * (1 - leverages) / leverages))
            for distance in (0.5, 1.0)
        },
        *_densities(fit),
    )


def _histogram(values: Floats) -> tuple[Floats, Floats]:
    # Shifted, since numpy cannot bin values that differ only in their last digits.
    counts, edges = np.histogram(values - values.min(), int(np.clip(np.sqrt(len(values)), 5, 30)))
    return edges + values.min(), counts


def explanation(fit: Fit[Any], measures: Measures) -> Explanation:
    columns = {"y": fit.sample.y, "residuals": fit.residuals}
    if len(fit.spec.predictors) == 1 and np.isfinite(x := fit.frame.columns[fit.spec.predictors[0]].values).all():
        columns["x"] = x
    least_squares = not (fit.distribution.resistant or fit.spec.weights)
    found = Explanation(
        {name: _histogram(values) for name, values in columns.items()}, None, np.nan, None, least_squares
    )
    if measures.df_model and np.isfinite(measures.statistic):
        df = measures.df_model, fit.df_residual
        found.f_critical = float(special.fdtri(*df, 1 - ALPHA))
        edges = np.linspace(0, np.clip(1.2 * measures.statistic, 1.6 * found.f_critical, 3 * found.f_critical), 121)
        found.f_density = Line((edges[1:] + edges[:-1]) / 2, np.diff(special.fdtr(*df, edges)) / np.diff(edges))
    if least_squares and is_straight_line(fit) and fit.rank == 2:
        means = float(x.mean()), float(fit.sample.y.mean())
        found.line = LineSums(*means, float(fit.estimates[1]), fit.n, float(x.var() * fit.n), fit.deviance)
    return found
