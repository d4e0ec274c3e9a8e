"""Work on many alike things at once. Each gets the result that it would get alone, and its errors are its own."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")


def stacked(arrays: Sequence[Any]) -> NDArray[Any]:
    """Along a new first axis. A lone array can be very large, and is not copied."""
    return np.asarray(arrays[0])[None] if len(arrays) == 1 else np.array(arrays)


def attempt(function: Callable[..., Result], *arguments: Any) -> Result | Exception:
    try:
        return function(*arguments)
    except Exception as error:
        return error


def succeeded(outcome: Result | Exception) -> Result:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def in_stacks(
    function: Callable[[list[Item]], Iterable[Result]], items: Sequence[Item], key: Callable[[Item], Hashable]
) -> list[Result]:
    """Call the function once for each list of items with equal keys. The results are in the order of the items."""
    stacks: dict[Hashable, list[int]] = {}
    for index, item in enumerate(items):
        stacks.setdefault(key(item), []).append(index)
    results: dict[int, Result] = {}
    for members in stacks.values():
        results.update(zip(members, function([items[index] for index in members]), strict=True))
    return [results[index] for index in range(len(items))]


def each_on_its_own(
    function: Callable[[list[Item]], Sequence[Result | Exception]], items: Sequence[Item | Exception]
) -> list[Result | Exception]:
    """The function's result for each item, or its error. An item that is an error already stays one.

    If the function raises, the items are halved until it is clear which of them is the cause.
    """

    def halving(some: list[Item]) -> Sequence[Result | Exception]:
        try:
            return function(some)
        except Exception as error:
            if len(some) == 1:
                return [error]
        middle = len(some) // 2
        return [*halving(some[:middle]), *halving(some[middle:])]

    sound = [item for item in items if not isinstance(item, Exception)]
    results = iter(halving(sound) if sound else ())
    return [item if isinstance(item, Exception) else next(results) for item in items]
