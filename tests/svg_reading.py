"""Read a figure's SVG back, in points from the top left."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from fitbook.render.figures.paths import UNITS


class Text(NamedTuple):
    text: str
    x: float
    y: float
    size: float
    style: dict  # its attributes, with those that it inherits


def figure_texts(svg):
    root = ElementTree.fromstring(svg)
    texts = []
    for group in root.findall("{*}g"):
        for text in group.findall("{*}text"):
            style = root.attrib | group.attrib | text.attrib
            texts.append(Text(text.text, *(int(style[key]) / UNITS for key in ("x", "y", "font-size")), style))
    return texts


def subpaths(data):
    """The points of each. Only the commands m and h are known."""
    found = []
    place = np.zeros(2)
    for command, arguments in re.findall(r"([a-zA-Z])([^a-zA-Z]*)", data):
        numbers = np.array(re.findall(r"-?\d+", arguments), float) / UNITS
        if command == "m":
            found.append(place + numbers.reshape(-1, 2).cumsum(axis=0))
        else:
            assert command == "h"
            found[-1] = np.vstack([found[-1], place + np.append(numbers, 0)])
        place = found[-1][-1]
    return found
