"""Pick some members of a stack, or join two stacks."""

from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fitbook.arrays import Integers

Record = TypeVar("Record", bound=NamedTuple)


def rows_of(record: Record, members: Integers) -> Record:
    """Of each of a record's arrays."""
    return record._make(values.take(members, axis=0) for values in record)


def joined(first: Record, second: Record) -> Record:
    return first._make(np.concatenate(pair) for pair in zip(first, second))


def some(values: NDArray[Any], members: Integers) -> NDArray[Any]:
    """`members` are distinct and in order. All of them are the array itself, which can be very large."""
    return values if len(members) == len(values) else values[members]
