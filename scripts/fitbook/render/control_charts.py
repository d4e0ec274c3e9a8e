"""A control chart's sentences, figures and tables."""

from fitbook.render.document import Figure, TableBlock
from fitbook.render.figures.control import RECENT, control_figure
from fitbook.render.phrases import Phrases
from fitbook.render.tabulate import decimals, number, tabulate, whole, words
from fitbook.results.control import NO_VALUE, ControlChart
from fitbook.results.findings import ModelFindings
from fitbook.wording import numbers
from fitbook.wording.control import RULES, distance, run_name, signalling
from fitbook.wording.labels import Labels
from fitbook.words import count

_MOST_LATEST = 3


def chart_state(chart: ControlChart) -> str:
    """In a few words."""
    if chart.lacking:
        return "baseline not complete"
    if not chart.later:
        return "no run since the baseline"
    rules = {rule for run in chart.latest for rule in run.rules}
    if rules == {NO_VALUE}:
        return "not known to be in control"
    return "out of control" if rules else "in control"


def _limits(chart: ControlChart, say: Phrases) -> str:
    step = abs(chart.limits[1] - chart.limits[0])
    center = numbers.by_error(chart.limits[0], step)
    low, high = (numbers.by_error(limit, step) for limit in sorted([chart.limits[-3], chart.limits[3]]))
    size = say.model.spec.baseline
    origin = f"from the first {size:,} usable runs" if size else "as given"
    return f"The centre is {center}{say.unit} and the limits at 3 SD are {low} to {high}{say.unit}, {origin}."


def chart_sentence(chart: ControlChart, say: Phrases) -> str:
    size = say.model.spec.baseline or 0
    if chart.lacking:
        return (
            f"The baseline of {say.subject} is not complete: it has {size - chart.lacking:,} of its {size:,} runs. "
            "Until it is, there are no limits and no run can signal."
        )
    if not chart.later:
        return (
            f"The baseline of {say.subject} is complete, and the next run will be judged by it. {_limits(chart, say)}"
        )
    latest = [run for run in chart.latest if run.rules][:_MOST_LATEST] or chart.latest[-1:]
    verdicts = (f"{run_name(run)}, {signalling(run) if run.rules else f'is {distance(run)}'}" for run in latest)
    signalled = [run for run in chart.later if run.rules]
    judged = count(len(chart.later), "run") + (" after the baseline" if size else "")
    history = f"Of the {judged}, {len(signalled) or 'none'} signalled"
    if signalled and not latest[0].rules:
        history += f", most recently {run_name(signalled[-1])}"
    verdict = f"{say.subject} is {chart_state(chart)}: the latest run, {'; '.join(verdicts)}."
    return f"{verdict} {history}. {_limits(chart, say)}"


def history_figures(model: ModelFindings, labels: Labels) -> list[Figure]:
    """The whole chart, where the main figure has room for only its end."""
    return [control_figure(model, labels, None)] if model.chart and len(model.chart.runs) > RECENT else []


def signals_table(model: ModelFindings, labels: Labels) -> TableBlock:
    assert model.chart
    runs = [run for run in reversed(model.chart.later) if run.rules]
    columns = [
        words("Source", lambda run: run.source),
        words(labels.full(model.spec.predictors[0]), lambda run: run.at),
        whole("Row", lambda run: run.row),
        number(labels.response(model, with_unit=True, own_scale=True), lambda run: run.own),
        decimals("z", lambda run: run.z, 2),
        words("Rules", lambda run: ", ".join(run.rules)),
        words("Remark", lambda run: run.gap),
    ]
    broken = {rule for run in runs for rule in run.rules}
    note = " ".join(f"{rule}: {meaning}." for rule, meaning in RULES.items() if rule in broken)
    return tabulate("Signals, latest first", runs, columns, note, "signals", data_row=lambda run: run.row)
