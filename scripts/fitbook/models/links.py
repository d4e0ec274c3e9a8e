"""Links: from a mean to the linear predictor, and back."""

from abc import ABC, abstractmethod

import numpy as np
import scipy

from fitbook.arrays import Floats


class Link(ABC):
    name: str
    notation = "{}"  # the left side of the equation in the tables, around the response
    around = ("", "")  # the same in a report: what stands before and after the response
    is_log = False
    scale = ""  # what the linear predictor is called, if it is not the response itself
    ratio = ""  # the quantity that exp(coefficient) is, if it has a meaning

    @abstractmethod
    def apply(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def inverse(self, linear: Floats) -> Floats: ...

    @abstractmethod
    def slope(self, mean: Floats) -> Floats | float:
        """The derivative of the mean by the linear predictor."""

    def with_residuals(self, linear: Floats, y: Floats, fitted: Floats) -> Floats:
        """Partial residuals: the means at `linear`, each moved as far as its row lies from its fitted value."""
        return self.inverse(linear) + (y - fitted)


class Identity(Link):
    name = "identity"

    def apply(self, mean: Floats) -> Floats:
        return mean

    def inverse(self, linear: Floats) -> Floats:
        return linear

    def slope(self, mean: Floats) -> float:
        return 1.0


class ProportionLink(Link):
    def with_residuals(self, linear: Floats, y: Floats, fitted: Floats) -> Floats:
        return np.clip(super().with_residuals(linear, y, fitted), 0, 1)


class Logit(ProportionLink):
    name = "logit"
    notation = "logit(p)"
    around = ("log odds of ", "")
    scale = "log odds"
    ratio = "odds_ratio"

    def apply(self, mean: Floats) -> Floats:
        return scipy.special.logit(mean)

    def inverse(self, linear: Floats) -> Floats:
        return scipy.special.expit(linear)

    def slope(self, mean: Floats) -> Floats:
        return mean * (1 - mean)


class Probit(ProportionLink):
    name = "probit"
    notation = "probit(p)"
    around = ("probit of ", "")
    scale = "probit"

    def apply(self, mean: Floats) -> Floats:
        return scipy.special.ndtri(mean)

    def inverse(self, linear: Floats) -> Floats:
        return scipy.special.ndtr(linear)

    def slope(self, mean: Floats) -> Floats:
        return np.exp(-(self.apply(mean) ** 2) / 2) / np.sqrt(2 * np.pi)


class ComplementaryLogLog(ProportionLink):
    name = "cloglog"
    notation = "cloglog(p)"
    around = ("complementary log-log of ", "")
    scale = "complementary log-log"

    def apply(self, mean: Floats) -> Floats:
        return np.log(-np.log1p(-mean))

    def inverse(self, linear: Floats) -> Floats:
        return -np.expm1(-np.exp(linear))

    def slope(self, mean: Floats) -> Floats:
        return -scipy.special.xlog1py(1 - mean, -mean)


class Log(Link):
    name = "log"
    notation = "log({})"
    around = ("log(", ")")
    scale = "log"
    ratio = "rate_ratio"
    is_log = True

    def apply(self, mean: Floats) -> Floats:
        return np.log(mean)

    def inverse(self, linear: Floats) -> Floats:
        return np.exp(linear)

    def slope(self, mean: Floats) -> Floats:
        return mean

    def with_residuals(self, linear: Floats, y: Floats, fitted: Floats) -> Floats:
        return np.exp(linear) * np.where(y > 0, y / fitted, 0)
