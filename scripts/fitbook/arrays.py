"""Array type names for signatures."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[Any]
Mask = NDArray[Any]
