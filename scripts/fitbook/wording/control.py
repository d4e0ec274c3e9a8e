"""A control chart's runs and signals in words."""

from fitbook.results.control import NO_VALUE, ChartRun
from fitbook.wording import numbers
from fitbook.words import listing

RULES = {
    "1_3s": "one run beyond 3 SD",
    "2_2s": "two in a row beyond 2 SD",
    "4_1s": "four in a row beyond 1 SD",
    "10_x": "ten in a row on one side",
    NO_VALUE: "no usable value",
}


def run_name(run: ChartRun) -> str:
    if not run.source:
        return f"row {run.row} at {run.at}"
    return run.source if run.at in run.source else f"{run.source} at {run.at}"


def distance(run: ChartRun) -> str:
    return f"{numbers.fixed(abs(run.z), 1)} SD {'above' if run.z >= 0 else 'below'} the centre"


def signalling(run: ChartRun) -> str:
    """What follows the run's name."""
    if NO_VALUE in run.rules:
        return "has no usable value" + (f" ({run.gap})" if run.gap else "")
    return f"is {distance(run)}, and breaks {listing(f'{rule} ({RULES[rule]})' for rule in run.rules)}"
