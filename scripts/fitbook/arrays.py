"""Array type names for signatures."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# From parameters to the fitted values and their Jacobian, rows by parameters.
Response = Callable[[Floats], tuple[Floats, Floats]]
