"""The five diagnostic panels, each with what to look for in it."""

import numpy as np

from fitbook.render.document import Figure
from fitbook.render.figures.canvas import BLUE, GREY, INK, VERMILION
from fitbook.render.figures.chart import DASHED, THIRD, Chart
from fitbook.render.figures.scales import Scale
from fitbook.results.series import Dots, Line, Panels


def _figure(name: str, chart: Chart, shows: str, fault: str) -> Figure:
    return Figure(name, chart.svg(), f"{shows} Look for {fault}", f"Look for {fault}")


def _against_fitted(dots: Dots, trend: Line | None, title: str, label: str) -> Chart:
    chart = Chart(THIRD, Scale("Fitted value", dots.x), Scale(label, dots.y, [0], pad=0.08), title)
    if trend:
        chart.line(trend.x, trend.y, BLUE)
    chart.dots(dots)
    return chart


def _quantiles(panels: Panels, residual: str) -> Chart:
    dots, band = panels.quantiles, panels.quantile_band
    assert band.confidence
    chart = Chart(THIRD, Scale("Normal quantile", dots.x), Scale(residual, dots.y, band.y, pad=0.1), "Normal Q-Q")
    chart.band(band.x, *band.confidence, BLUE)
    chart.line(band.x[[0, -1]], band.y[[0, -1]], BLUE, 0.9)
    chart.dots(dots)
    return chart


def _leverage(panels: Panels, residual: str) -> Chart:
    dots = panels.leverage
    x = Scale("Leverage", dots.x[np.isfinite(dots.y)], [0], pad=0.06)
    y = Scale(residual, dots.y, [-2, 2], pad=0.1)
    chart = Chart(THIRD, x, y, "Residuals and leverage", right=5)
    chart.level_line(0)
    for distance, contour in panels.cook_contours.items():
        chart.line(contour.x, [contour.y, -contour.y], VERMILION, 0.7, DASHED)
        end = np.interp(x.high, contour.x, contour.y)
        for height in (end, -end):
            crowded = distance > 0.5 and abs(chart.up(end) - chart.up(end * 0.5**0.5)) < chart.font
            if y.low < height < y.high and not crowded:
                chart.write(chart.right + 1.5, float(chart.up(height)), f"{distance:g}", VERMILION, "left")
    chart.dots(dots)
    return chart


def _densities(panels: Panels, response: str) -> Chart:
    heights = panels.densities
    chart = Chart(
        THIRD, Scale(response, panels.density_grid, pad=0), Scale("Density", heights, [0]), "Observed and simulated"
    )
    chart.line(panels.density_grid, heights[1:], GREY, 0.5, alpha=0.55)
    chart.line(panels.density_grid, heights[0], INK, 1.5)
    return chart


def diagnostic_figures(panels: Panels, response: str, counts: bool, weighted: bool) -> list[Figure]:
    standardized = "Quantile residual" if counts else "Std. residual"
    raw = standardized if counts else "Weighted residual" if weighted else "Residual"
    residuals = _against_fitted(panels.residuals, panels.residual_trend, "Residuals against fitted", raw)
    residuals.level_line(0)
    spread = _against_fitted(panels.spread, panels.spread_trend, "Scale-location", f"√|{standardized.lower()}|")
    return [
        _figure(
            "residuals", residuals, "Residuals against fitted values.", "a curve, which would mean the wrong shape."
        ),
        _figure(
            "qq",
            _quantiles(panels, standardized),
            "Residuals against normal quantiles.",
            "several points outside the band, which would mean outliers or skew.",
        ),
        _figure(
            "scale-location",
            spread,
            "The residuals' size against fitted values.",
            "a rising or falling trend, which would mean uneven scatter.",
        ),
        _figure(
            "leverage",
            _leverage(panels, standardized),
            "Residuals against leverage.",
            "points beyond the orange Cook's contours, which would sway the fit.",
        ),
        _figure(
            "densities",
            _densities(panels, response),
            "The response's density, observed and simulated.",
            "the dark observed curve leaving the grey ones simulated from the fit.",
        ),
    ]
