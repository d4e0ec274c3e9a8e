"""The series of the diagnostic panels, and of the figures of `explain: true`."""

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Mask
from fitbook.diagnose.calibration import is_straight_line
from fitbook.diagnose.series import dots, shown_rows
from fitbook.diagnose.verdicts import ALPHA
from fitbook.findings import Dots, Lesson, Line, Panels
from fitbook.fit.result import Fit
from fitbook.tables import Row

SIMULATIONS = 10
_DENSITY_POINTS = 48


def smooth(x: Floats, y: Floats) -> Line | None:
    """Local straight lines with tricube weights over the nearest three quarters of the points."""
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if len(x) < 20 or len(np.unique(np.round((x - x.min()) / (np.ptp(x) or 1), 6))) < 5:
        return None
    grid = np.linspace(x.min(), x.max(), 20)
    offsets = x - grid[:, None]
    nearest = 3 * len(x) // 4
    scaled = np.abs(offsets) / (1.001 * np.partition(np.abs(offsets), nearest, axis=1)[:, [nearest]])
    weights = np.maximum(1 - scaled * scaled * scaled, 0) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * offsets).sum(axis=1, keepdims=True)
    slope = (
        (weights * (offsets - centre)) @ y / ((weights * (offsets - centre) ** 2).sum(axis=1) + 1e-6 * np.ptp(x) ** 2)
    )
    return Line(grid, weights @ y - slope * centre[:, 0])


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
    samples = np.vstack([fit.sample.y[rows], draws])
    width = max(0.9 * samples.std() * len(rows) ** -0.2, np.ptp(samples) / 60, 1e-300)
    grid = np.linspace(samples.min() - 2 * width, samples.max() + 2 * width, _DENSITY_POINTS)
    bins = 4 * _DENSITY_POINTS
    which = (
        np.round((samples - grid[0]) / np.ptp(grid) * (bins - 1)).astype(int) + bins * np.arange(len(samples))[:, None]
    )
    counts = np.bincount(which.ravel(), minlength=bins * len(samples)).reshape(-1, bins)
    kernel = np.exp(-(((np.linspace(grid[0], grid[-1], bins)[:, None] - grid) / width) ** 2) / 2)
    return grid, counts @ kernel / (len(rows) * width * np.sqrt(2 * np.pi))


def panels(fit: Fit, standardized: Floats, cooks: Floats, flagged: Mask, level: float) -> Panels:
    rows = shown_rows(fit.n, flagged, standardized, cooks, fit.leverage)
    usable = np.flatnonzero(np.isfinite(standardized))
    size, shift = len(usable), 3 / 8 if len(usable) <= 10 else 0.5
    expected = np.full(fit.n, np.nan)
    expected[usable[np.argsort(standardized[usable], kind="stable")]] = special.ndtri(
        (np.arange(1, size + 1) - shift) / (size + 1 - 2 * shift)
    )
    # The band of each order statistic, at ranks that are dense in the tails.
    ranks = np.unique(np.clip(np.round(special.ndtr(np.linspace(-5, 5, 61)) * size + 0.5), 1, size))
    centre = special.ndtri((ranks - shift) / (size + 1 - 2 * shift))
    low, high = (special.ndtri(special.betaincinv(ranks, size + 1 - ranks, (1 + side * level) / 2)) for side in (-1, 1))
    residuals, spread = fit.pearson if fit.link == "identity" else standardized, np.sqrt(np.abs(standardized))
    typical = shown_rows(fit.n, np.zeros(fit.n, bool))  # the extremes would bend the trend lines
    leverages = np.minimum(np.linspace(0.03, 1.1, 30) ** 2 * fit.leverage.max(), 1)

    def drawn(x: Floats, y: Floats, interest: Floats) -> Dots:
        return dots(x[rows], y[rows], fit.frame.rows[rows], flagged[rows], interest[rows])

    unusual = np.abs(standardized) / 2
    return Panels(
        drawn(fit.fitted, residuals, unusual),
        smooth(fit.fitted[typical], residuals[typical]),
        drawn(expected, standardized, unusual),
        Line(centre, centre, (low, high)),
        drawn(fit.fitted, spread, unusual),
        smooth(fit.fitted[typical], spread[typical]),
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
