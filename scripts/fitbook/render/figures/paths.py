"""SVG path data, as short as they can be with no visible loss: each point is a step in whole units from the last."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.path import Path

from fitbook.arrays import Floats

UNITS = 10  # of an SVG's coordinates, to a point
# A point is left out if it lies this near to the line through those before it. On a curve the chord then strays by a
# quarter as much, which is about the rounding.
STRAIGHT_ENOUGH = 0.25 * UNITS
_FARTHEST = 10_000 * UNITS  # viewers go wrong with coordinates far beyond the figure
_STEPS = {Path.MOVETO: "m%d %d", Path.LINETO: " %d %d"}
_DOT = "m%d %dh1"  # some viewers skip a stroke of no length


Segment = tuple[float, float, float, float]  # x and y of its start, then of its end


def units(points: float) -> int:
    return round(UNITS * float(points))


class Outline(NamedTuple):
    data: str
    points: Floats

    def is_within(self, left: int, top: int, right: int, bottom: int) -> bool:
        return bool(((self.points >= (left, top)) & (self.points <= (right, bottom))).all())


def _points(x: Any, y: Any, height: float) -> Floats:
    """In the SVG's units, from the top left. The last axis has x and y."""
    points = np.empty((*np.broadcast(x, y).shape, 2))
    points[..., 0] = x
    points[..., 1] = np.subtract(height, y)
    points *= UNITS
    return points.clip(-_FARTHEST, _FARTHEST)


def _written(template: str, steps: Floats) -> str:
    return (template % tuple(steps.astype(int).ravel().tolist())).replace(" -", "-")


def outline(x: Any, y: Any, height: float) -> Outline:
    """A subpath for each row of x and y, which are in points from the bottom left. A missing value leaves a gap."""
    points = _points(x, y, height)
    if not points.size:
        return Outline("", points)
    codes = np.full(points.shape[:-1], Path.LINETO)
    codes[..., 0] = Path.MOVETO
    path = Path(points.reshape(-1, 2), codes.ravel())
    path.simplify_threshold = STRAIGHT_ENOUGH
    cleaned: Any = path.cleaned(remove_nans=True, simplify=True)
    # matplotlib repeats the last point, and then marks the end with one more.
    kept = np.rint(cleaned.vertices[:-1])
    steps = kept.copy()
    steps[1:] -= kept[:-1]
    template = "".join([_STEPS[code] for code in cleaned.codes[:-1].tolist()])
    return Outline(_written(template, steps).removesuffix(" 0 0"), kept)


def rules_data(rules: Iterable[Segment], height: float) -> str:
    steps = []
    x = y = 0
    for from_x, from_y, to_x, to_y in rules:
        start = units(from_x), units(height - from_y)
        steps.append(f"m{start[0] - x} {start[1] - y}")
        x, y = units(to_x), units(height - to_y)
        steps.append(f" {x - start[0]} {y - start[1]}")
    return "".join(steps).replace(" -", "-")


def dots_data(x: Floats, y: Floats, height: float) -> str:
    """A stroke one unit long at each place, once, from left to right."""
    places = np.unique(np.rint(_points(x, y, height)).view(complex))
    points = places[np.isfinite(places)].view(float).reshape(-1, 2)
    steps = points.copy()
    steps[1:] -= points[:-1]
    steps[1:, 0] -= 1  # the stroke itself
    return _written(_DOT * len(points), steps)
