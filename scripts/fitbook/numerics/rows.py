"""Pick some members of a stack."""

from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from fitbook.arrays import Integers

Record = TypeVar("Record", bound=NamedTuple)


def rows_of(record: Record, members: Integers) -> Record:
    """Of each of a record's arrays."""
    return record._make(values.take(members, axis=0) for values in record)


def some(values: NDArray[Any], members: Integers) -> NDArray[Any]:
    """`members` are distinct and in order. All of them are the array itself, which can be very large."""
    return values if len(members) == len(values) else values[members]
