"""A control chart's runs and signals."""

from dataclasses import dataclass, field
from math import nan

NO_VALUE = "no_value"


@dataclass
class ChartRun:
    row: int
    time: float
    at: str  # the time in words
    source: str = ""  # with `from`
    value: float = nan  # on the scale of the formula's response
    own: float = nan  # on the data's own scale
    z: float = nan
    gap: str = ""  # why it has no value, if that is known
    rules: list[str] = field(default_factory=list)  # that signal here


@dataclass
class Signal:
    row: int
    rule: str
    z: float
    at: str
    source: str


@dataclass
class ControlChart:
    """Also the statement with which its summary opens."""

    baseline: list[ChartRun]
    later: list[ChartRun]
    lacking: int  # how many more values the baseline needs
    limits: dict[int, float]  # on the data's own scale, by SDs from the centre. None until the baseline is complete
    kind: str  # of the times

    @property
    def runs(self) -> list[ChartRun]:
        return self.baseline + self.later

    @property
    def latest(self) -> list[ChartRun]:
        """Of several runs with the newest time, none is older than another."""
        return [run for run in self.later if run.time == self.later[-1].time]
