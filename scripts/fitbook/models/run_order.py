"""The order in time of a control chart's rows."""

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.load.frame import Frame


def run_times(frame: Frame, predictor: str) -> Floats:
    """Names count in the order of their levels."""
    return frame.factor(predictor)[0].astype(float) if frame.is_factor(predictor) else frame.numbers(predictor)


def run_order(frame: Frame, predictor: str) -> Integers:
    """Rows of one time keep the order of the table."""
    return np.argsort(run_times(frame, predictor), kind="stable")
