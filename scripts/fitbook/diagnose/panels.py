"""The series of the diagnostic panels, and of the figures of `explain: true`."""

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Mask
from fitbook.diagnose.calibration import is_straight_line
from fitbook.diagnose.series import dots, shown_rows
from fitbook.diagnose.verdicts import ALPHA
from fitbook.findings import Dots, Lesson, Line, Panels
from fitbook.fit.result import Fit
from fitbook.numerics.density import densities
from fitbook.numerics.quantiles import qq_band, qq_positions
from fitbook.numerics.smoother import smooth
from fitbook.tables import Row

SIMULATIONS = 10


def _trend(x: Floats, y: Floats) -> Line | None:
    smoothed = smooth(x, y)
    return Line(*smoothed) if smoothed else None


def _densities(fit: Fit) -> tuple[Floats, Floats]:
    random, rows = np.random.default_rng(0), shown_rows(fit.n, np.zeros(fit.n, bool))
    mean, shape = fit.fitted[rows], (SIMULATIONS, len(rows))
    if fit.link == "identity":
        draws = mean + random.standard_normal(shape) * fit.scale / np.sqrt(fit.sample.weights[rows])
    elif fit.sample.trials is None:
        draws = random.poisson(mean, shape).astype(float)
    else:
        trials = np.maximum(np.round(fit.sample.trials[rows]).astype(int), 1)
        draws = random.binomial(trials, mean, shape) / trials
    return densities(np.vstack([fit.sample.y[rows], draws]))


def panels(fit: Fit, standardized: Floats, cooks: Floats, flagged: Mask, level: float) -> Panels:
    rows = shown_rows(fit.n, flagged, standardized, cooks, fit.leverage)
    band = qq_band(int(np.isfinite(standardized).sum()), level)
    residuals = fit.pearson if fit.link == "identity" else standardized
    spread = np.sqrt(np.abs(standardized))
    typical = shown_rows(fit.n, np.zeros(fit.n, bool))  # the extremes would bend the trend lines
    leverages = np.minimum(np.linspace(0.03, 1.1, 30) ** 2 * fit.leverage.max(), 1)

    def drawn(x: Floats, y: Floats, interest: Floats) -> Dots:
        return dots(x[rows], y[rows], fit.frame.rows[rows], flagged[rows], interest[rows])

    unusual = np.abs(standardized) / 2
    return Panels(
        drawn(fit.fitted, residuals, unusual),
        _trend(fit.fitted[typical], residuals[typical]),
        drawn(qq_positions(standardized), standardized, unusual),
        Line(band.centre, band.centre, (band.low, band.high)),
        drawn(fit.fitted, spread, unusual),
        _trend(fit.fitted[typical], spread[typical]),
        drawn(fit.leverage, standardized, cooks / min(0.5, 8 / fit.n)),
        {
            distance: Line(leverages, np.sqrt(distance * fit.rank * (1 - leverages) / leverages))
            for distance in (0.5, 1.0)
        },
        *_densities(fit),
    )


def lesson(fit: Fit, measures: Row) -> Lesson:
    columns = {"y": fit.sample.y, "residuals": fit.residuals}
    if len(fit.spec.predictors) == 1 and np.isfinite(x := fit.frame.columns[fit.spec.predictors[0]].values).all():
        columns["x"] = x
    bins = int(np.clip(np.sqrt(fit.n), 5, 30))
    histograms = {name: np.histogram(values - values.min(), bins) for name, values in columns.items()}
    df, critical, density, line = measures["df_model"], np.nan, None, None
    if df and np.isfinite(measures.get("statistic", np.nan)):
        critical = float(special.fdtri(df, fit.df_residual, 1 - ALPHA))
        edges = np.linspace(0, np.clip(1.2 * measures["statistic"], 1.6 * critical, 3 * critical), 121)
        density = Line((edges[1:] + edges[:-1]) / 2, np.diff(special.fdtr(df, fit.df_residual, edges)) / np.diff(edges))
    if is_straight_line(fit) and fit.rank == 2 and fit.spec.family != "robust" and not fit.spec.weights:
        line = {"x": float(x.mean()), "y": float(fit.sample.y.mean()), "slope": float(fit.estimates[1]), "n": fit.n}
        line |= {"sxx": float(x.var() * fit.n), "rss": fit.deviance}
    shifted = {name: (edges + columns[name].min(), counts) for name, (counts, edges) in histograms.items()}
    return Lesson(shifted, density, critical, line)
