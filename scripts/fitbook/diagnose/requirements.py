"""The rules under `require`."""

import math

import numpy as np

from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import names
from fitbook.expressions.parser import parse
from fitbook.load.frame import Column, Frame
from fitbook.results.findings import FitFindings


def broken_rules(rules: list[str], fit: FitFindings) -> list[str]:
    """A rule on a value that does not exist is broken too: nobody is watching."""
    broken = []
    for rule in rules:
        tree = parse(rule)
        values = {name: float(getattr(fit.measures, name)) for name in names(tree)}
        frame = Frame.of({name: Column("number", np.array([value])) for name, value in values.items()})
        if not np.all(Evaluator(frame)(tree) == 1):
            shown = (f"{name} is {'not defined' if math.isnan(v) else f'{v:.6g}'}" for name, v in values.items())
            broken.append(f"The rule {rule} is broken: {', '.join(shown)}.")
    return broken
