"""Marks are where they were put, however briefly they are written."""

import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

from fitbook.render.figures.canvas import Box, Canvas
from fitbook.render.figures.paths import dots_data, outline, rules_data
from fitbook.render.typesetter import PNG_DPI, Typesetter
from svg_reading import subpaths

HEIGHT = 200


def distances(points, line):
    """From each point to the nearest segment of the line."""
    starts = line[:-1]
    along = np.diff(line, axis=0)
    offsets = points[:, None] - starts
    shares = np.clip((offsets * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-12), 0, 1)
    return np.linalg.norm(offsets - shares[..., None] * along, axis=-1).min(axis=1)


@given(st.integers(0, 2**32), st.sampled_from([0, 0.05, 0.3, 20]), st.integers(2, 500))
def test_a_line_strays_from_none_of_its_points(seed, noise, size):
    random = np.random.default_rng(seed)
    x = np.linspace(0, 300, size)
    y = 100 + 80 * np.sin(x / random.uniform(5, 300)) + random.normal(0, noise, size)
    (drawn,) = subpaths(outline(x, y, HEIGHT).data)
    points = np.column_stack([x, HEIGHT - y])
    assert drawn[[0, -1]] == approx(points[[0, -1]], abs=0.051)
    assert distances(points, drawn).max() < 0.6


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(2, 5))
def test_each_row_is_a_line_of_its_own(seed, rows, size):
    """On a coarse grid, so that lines touch, run on from each other and turn back on themselves."""
    x, y = 10 * np.random.default_rng(seed).integers(0, 3, (2, rows, size))
    x[:, 0] = x[:, 1] - 10
    drawn = subpaths(outline(x, y, HEIGHT).data)
    for line, points in zip(drawn, np.stack([x, HEIGHT - y], -1), strict=True):
        assert distances(points, line).max() < 1e-9 and distances(line, points).max() < 1e-9


def test_a_straight_line_is_its_two_ends():
    x = np.linspace(10, 110, 50)
    assert outline(x, 2 * x, HEIGHT).data == "m100 1800 1000-2000"


def test_a_missing_value_leaves_a_gap():
    first, second = subpaths(outline([0, 1, 2, 3, 4], [0, 5, np.nan, 5, 0], 10).data)
    assert first == approx(np.array([[0, 10], [1, 5]])) and second == approx(np.array([[3, 5], [4, 10]]))
    assert outline([np.nan, 1, 2, np.nan], [0, 1, 2, 3], 10).data == "m10 90 10-10"
    assert outline([], [], 10).data == ""


def test_rounding_does_not_add_up_over_many_dots():
    x, y = np.random.default_rng(0).uniform(0, HEIGHT, (2, 2000))
    drawn = np.array([stroke[0] for stroke in subpaths(dots_data(np.append(x, np.nan), np.append(y, 1), HEIGHT))])
    assert set(map(tuple, drawn.round(1))) == set(zip(x.round(1), (HEIGHT - y).round(1)))


def test_lines_end_at_the_box_and_dots_do_not():
    canvas = Canvas(72, 72)
    canvas.clip(Box(10, 10, 60, 40))
    canvas.lines([30, 30], [0, np.inf], "#000000", 4)
    canvas.dots(np.array([66.0]), np.array([66.0]), "#000000", 4)
    pixels = Image.open(io.BytesIO(Typesetter(None).png(canvas.svg()))).convert("L")

    def is_inked(x, y):
        return pixels.getpixel((x * PNG_DPI // 72, (72 - y) * PNG_DPI // 72)) < 128

    assert [is_inked(30, y) for y in (8, 12, 38, 42)] == [False, True, True, False]
    assert is_inked(66, 66)


@given(st.integers(0, 2**32))
def test_rules_run_between_their_ends(seed):
    ends = np.random.default_rng(seed).uniform(0, HEIGHT, (30, 2, 2))
    drawn = np.array(subpaths(rules_data(ends.reshape(-1, 4).tolist(), HEIGHT)))
    assert drawn == approx(np.add([0, HEIGHT], ends * [1, -1]), abs=0.051)
