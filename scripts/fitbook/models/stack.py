"""Alike fits of one model, side by side, so that screening and checks can work on all of them at once."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, Self, TypeVar

import numpy as np

from fitbook.arrays import Floats
from fitbook.models.fit import Fit
from fitbook.stacks import each_on_its_own, in_stacks, stacked

Result = TypeVar("Result")


def _likeness(fit: Fit[Any]) -> tuple[object, ...]:
    sizes = fit.n, fit.rank, fit.inverse_root.shape, fit.df_screening, fit.df_tests
    return type(fit), type(fit.distribution), sizes, fit.untestable, fit.sample.is_tallied


def _gathered(path: str) -> cached_property[Floats]:
    return cached_property(lambda stack: stacked(list(map(attrgetter(path), stack.fits))))


class Stack:
    """Each array has the fits along its first axis. They agree in their sizes, and in whether they can be tested."""

    def __init__(self, fits: list[Fit[Any]]) -> None:
        self.fits = fits
        self.first = fits[0]  # for what they have in common

    y = _gathered("sample.y")
    weights = _gathered("sample.weights")
    params = _gathered("params")
    inverse_root = _gathered("inverse_root")
    fitted = _gathered("fitted")
    residuals = _gathered("residuals")
    pearson = _gathered("pearson")
    whitened = _gathered("whitened")
    leverage = _gathered("leverage")
    fixed_leverage = _gathered("fixed_leverage")
    deviance = _gathered("deviance")
    scale = _gathered("scale")

    @cached_property
    def basis(self) -> Floats:
        bases = [fit.basis() for fit in self.fits]
        # Each keeps its order in memory, on which the rounding of products depends.
        return stacked(bases) if bases[0].flags.c_contiguous else stacked([basis.T for basis in bases]).mT

    @cached_property
    def varies(self) -> list[bool]:
        """Whether the response does."""
        return (np.ptp(self.y, axis=1) > 0).tolist()

    @classmethod
    def apply(cls, function: Callable[[Self], Iterable[Result]], fits: Sequence[Fit[Any]]) -> list[Result | Exception]:
        """For each fit of one model: what the function gives for it in its stack, or the error that it causes."""
        return each_on_its_own(lambda some: in_stacks(lambda alike: function(cls(alike)), some, _likeness), fits)
