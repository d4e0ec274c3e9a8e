"""What a reader sees: the marks of a report's SVG figures, read back through their axes' labels."""

import base64
import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.ticker import MaxNLocator
from pytest import approx
from scipy import stats

from fitbook import analyze
from fitbook.render.figures.scales import Scale, round_values
from helpers import estimates
from svg_reading import figure_texts, subpaths

BLUE, ORANGE, GREY, GRID = "#0072b2", "#e69f00", "#66717b", "#e6e9ec"


def figure_svg(result, words):
    images = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]*)" alt="([^"]*)"', result.html())
    return base64.b64decode(next(s for s, alt in images if words in html.unescape(alt)))


class Drawing:
    """The figure whose alternative text has these words, in the units of its axes."""

    def __init__(self, result, words, log_x=False):
        self.svg = figure_svg(result, words)
        self.log_x = log_x
        across, x = self._ticks("middle")
        y = self._ticks("end")[1]
        up = [stroke[0, 1] for stroke in self._strokes(f"stroke: {GRID}")]
        self.to_x = np.poly1d(np.polyfit(across, np.log(x) if log_x else x, 1))
        self.to_y = np.poly1d(np.polyfit(up, y, 1))
        # Coordinates are rounded to a tenth of a point, in the marks and in the axes.
        self.precision = 0.3 * abs(self.to_y[1])

    def _ticks(self, anchor):
        texts = [t for t in figure_texts(self.svg) if (t.style["text-anchor"], t.style["fill"]) == (anchor, GREY)]
        return np.array([(t.x, float(t.text.replace("−", "-").replace(",", ""))) for t in texts]).T

    def _strokes(self, style):
        paths = ElementTree.fromstring(self.svg).findall("{*}path")
        own = [path for path in paths if style in " ".join(f"{key}: {value}" for key, value in path.items())]
        return [stroke for path in own for stroke in subpaths(path.get("d"))]

    def _in_units(self, points):
        x = self.to_x(points[:, 0])
        return np.exp(x) if self.log_x else x, self.to_y(points[:, 1])

    def curves(self, style):
        """Those with this style, apart from the legend's short samples."""
        return [self._in_units(stroke) for stroke in self._strokes(style) if np.ptp(stroke[:, 0]) > 20]

    def dots(self):
        """From left to right."""
        points = np.array([stroke[0] for stroke in self._strokes("stroke-linecap: round")])
        return self._in_units(points[np.argsort(points[:, 0])])


X = np.arange(1.0, 25)
NOISE = np.random.default_rng(0).normal(size=len(X))


def test_a_line_its_points_and_its_bands_are_where_least_squares_puts_them():
    y = 3 + 2 * X + 4 * NOISE
    drawing = Drawing(analyze(pd.DataFrame({"x": X, "y": y}), "y ~ x", outliers="none"), "with the fit")
    line = np.poly1d(np.polyfit(X, y, 1))
    unit = stats.t.ppf(0.975, 22) * np.sqrt(np.sum((y - line(X)) ** 2) / 22)

    def leverage(x):
        return 1 / 24 + (x - X.mean()) ** 2 / (24 * X.var())

    ((x, drawn),) = drawing.curves(f"stroke: {BLUE} stroke-width: 15")
    assert x[[0, -1]] == approx([1, 24], abs=0.02)
    assert drawn == approx(line(x), abs=drawing.precision)
    assert drawing.dots()[1] == approx(y, abs=drawing.precision)
    ((x, outline),) = drawing.curves(f"fill: {BLUE}")
    sides = np.where(np.arange(len(x)) <= x.argmax(), -1, 1)  # out along the lower edge, and back along the upper
    assert outline == approx(line(x) + sides * unit * np.sqrt(leverage(x)), abs=drawing.precision)
    for side, (x, edge) in zip((-1, 1), drawing.curves("stroke-dasharray: 12"), strict=True):
        assert edge == approx(line(x) + side * unit * np.sqrt(1 + leverage(x)), abs=drawing.precision)


def test_each_level_has_its_own_line():
    table = pd.DataFrame({"x": X, "g": np.resize(["a", "b"], 24), "y": X * np.resize([1, -0.5], 24) + NOISE})
    drawing = Drawing(analyze(table, "y ~ x * g", outliers="none"), "with the fit")
    for colour, (_, own) in zip((BLUE, ORANGE), table.groupby("g"), strict=True):
        ((x, drawn),) = drawing.curves(f"stroke: {colour} stroke-width: 15")
        assert drawn == approx(np.polyval(np.polyfit(own.x, own.y, 1), x), abs=drawing.precision)


def test_a_dose_response_curve_follows_its_parameters_along_a_log_axis():
    doses = np.geomspace(0.1, 100, 24)
    table = pd.DataFrame({"x": doses, "y": 10 + 80 / (1 + (doses / 2) ** 1.5) + NOISE})
    result = analyze(table, "y ~ x", family="LL.4", outliers="none")
    b, c, d, e = estimates(result)
    drawing = Drawing(result, "with the fit", log_x=True)
    ((x, drawn),) = drawing.curves(f"stroke: {BLUE} stroke-width: 15")
    assert drawn == approx(c + (d - c) / (1 + (x / e) ** b), abs=drawing.precision)
    between = np.interp(np.log(doses), np.log(x), drawn)
    assert between == approx(c + (d - c) / (1 + (doses / e) ** b), abs=drawing.precision)


def test_the_smoother_follows_a_bend_in_the_residuals():
    y = X + (X - 12.5) ** 2 / 10
    drawing = Drawing(analyze(pd.DataFrame({"x": X, "y": y}), "y ~ x", outliers="none"), "Residuals against fitted")
    fitted = np.polyval(np.polyfit(X, y, 1), X)
    ((x, trend),) = drawing.curves(f"stroke: {BLUE}")
    assert drawing.dots()[1] == approx(y - fitted, abs=drawing.precision)
    assert np.corrcoef(trend, np.interp(x, fitted, y - fitted))[0, 1] > 0.98
    assert trend.min() < -2 and min(trend[0], trend[-1]) > 5


@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_quantile_residuals_fall_evenly_within_each_counts_step_of_the_distribution(family):
    x = np.linspace(0, 1, 60)
    random = np.random.default_rng(2)
    counts = random.poisson(np.exp(0.5 + x)) if family == "poisson" else random.binomial(6, 0.2 + 0.6 * x)
    formula = "k ~ x" if family == "poisson" else "cbind(k, 6 - k) ~ x"
    result = analyze(pd.DataFrame({"x": x, "k": counts}), formula, family=family, outliers="none")
    mean = result.observations.fitted.to_numpy()
    distribution = stats.poisson(mean) if family == "poisson" else stats.binom(6, mean)
    below, upto = distribution.cdf(counts - 1), distribution.cdf(counts)
    drawing = Drawing(result, "Residuals against fitted")
    residuals = drawing.dots()[1]
    assert (residuals > stats.norm.ppf(below) - drawing.precision).all()
    assert (residuals < stats.norm.ppf(upto) + drawing.precision).all()
    assert stats.kstest((stats.norm.cdf(residuals) - below) / (upto - below), "uniform").pvalue > 0.01


def test_negative_times_have_their_sign_on_the_axis():
    values, texts = Scale("t", [-5400, 5400], kind="time").ticks(7)
    labelled = dict(zip(values, texts))
    assert (labelled[-3600], labelled[0], labelled[3600]) == ("−1:00", "0:00", "1:00")


@given(st.integers(0, 2**32), st.integers(2, 10), st.integers(-200, 200))
def test_ticks_are_those_that_matplotlib_would_choose(seed, most, exponent):
    low, high = np.sort(np.random.default_rng(seed).normal(0, 10, 2))
    expected = MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=2).tick_values(low, high)
    values, step = round_values(low * 10.0**exponent, high * 10.0**exponent, most)
    assert np.divide(values, 10.0**exponent) == approx(expected[(expected >= low) & (expected <= high)])
    assert step / 10.0**exponent == approx(expected[1] - expected[0])


def test_ticks_reach_the_ends_of_a_round_range():
    assert Scale("x", [0.1, 0.7], pad=0).ticks(6)[1] == ["0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7"]


@pytest.mark.parametrize("placeholder", ["0001-01-01", "9999-12-31", "9999-12-31 23:59:59"])
def test_a_date_at_the_end_of_the_calendar_is_drawn(placeholder):
    dates = [f"2024-01-{day:02}" for day in range(1, 21)]
    result = analyze(pd.DataFrame({"day": [*dates, placeholder], "y": np.sin(np.arange(21))}), "y ~ day")
    texts = [text.text for text in figure_texts(figure_svg(result, "y against day"))]
    assert any(re.fullmatch(r"\d{3,4}-01-01", text) for text in texts)


@pytest.mark.parametrize(("formula", "keys"), [("y ~ g", {}), ("y ~ g", {"contrasts": "dunn"}), ("y ~ g * h", {})])
def test_a_level_that_the_refit_loses_keeps_its_place(formula, keys):
    levels = np.repeat(["a", "b", "c", "d"], [2, 12, 12, 12])
    y = np.repeat([0, 10, 20, 30], [2, 12, 12, 12]) + np.resize(NOISE, 38) / 10
    y[:2] = -40, 40
    table = pd.DataFrame({"g": levels, "h": ["u", "u", *["u", "v"] * 18], "y": y})
    result = analyze(table, formula, outliers={"action": "exclude"}, **keys)
    assert list(result.outliers.row) == [1, 2]
    svg = figure_svg(result, "intervals")
    places = {text.text: text.x for text in figure_texts(svg) if text.y > 150 and text.text in set(levels)}
    assert list(places) == ["a", "b", "c", "d"]
    paths = ElementTree.fromstring(svg).findall("{*}path")
    solid = [path for path in paths if path.get("stroke") == BLUE and path.get("stroke-linecap")]
    centres = [stroke[0, 0] for stroke in subpaths(solid[-1].get("d"))]
    assert [min(places, key=lambda level: abs(places[level] - x)) for x in centres] == ["b", "c", "d"]


def test_a_thinned_scatter_matrix_covers_the_whole_of_a_sorted_file():
    table = pd.DataFrame({f"c{k}": np.arange(1900.0) + np.sin(k * np.arange(1900)) for k in range(10)})
    svg = figure_svg(analyze(table, correlations={"columns": list(table)}), "Each pair of columns")
    dots = next(path for path in ElementTree.fromstring(svg).findall("{*}path") if path.get("stroke-linecap"))
    across = [stroke[0, 0] for stroke in subpaths(dots.get("d"))]
    assert np.ptp(across) == approx((42 - 4) / 1.16, rel=0.02)  # a panel, less its gaps and its margins


def test_the_lines_are_the_refits_even_if_it_loses_a_level():
    table = pd.DataFrame({"g": np.repeat(["a", "b", "c"], [2, 24, 24]), "x": [1, 24, *X, *X]})
    table["y"] = [60, -60, *(X + NOISE), *(10 + X - NOISE)]
    drawing = Drawing(analyze(table, "y ~ x + g", outliers={"action": "exclude"}), "with the fit")
    assert not drawing.curves(f"stroke: {BLUE} stroke-width: 15")
    ((x, drawn),) = drawing.curves(f"stroke: {ORANGE} stroke-width: 15")
    assert drawn == approx(x + NOISE.mean(), abs=drawing.precision)
