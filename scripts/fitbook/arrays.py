"""Array type names for signatures."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[Any]
Mask = NDArray[Any]

# From parameters to the fitted values and their Jacobian, rows by parameters.
Response = Callable[[Floats], tuple[Floats, Floats]]
