"""`fitbook run` and `fitbook fit`."""

import csv
import signal
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from fitbook.cli.progress import progress_bar
from fitbook.errors import ConfigError, FitbookError
from fitbook.pipeline import launcher, workers
from fitbook.pipeline.outcome import RunOutcome
from fitbook.pipeline.plan import Plan
from fitbook.pipeline.rules import CONFIG_PATH, STRICT
from fitbook.pipeline.stopping import stop_on_signal
from fitbook.validation.validate import read_config, validate
from fitbook.words import count, printable, shorten

_MOST_PRINTED = 40


def _conclude(plan: Plan) -> int:
    outcome = RunOutcome(plan.output)
    for line in outcome.complaints():
        click.echo(line, err=True)
    click.echo(outcome.summary(len(plan.stale) + len(plan.run.unlisted)))
    return outcome.exit_status


def run_workflow(path: Path, cores: int, arguments: list[str], strict: bool) -> int:
    config = read_config(path)
    if arguments:
        # They may ask for a dry run, a report or a forced run, so the Snakefile plans, as under bare Snakemake.
        settings = [f"{CONFIG_PATH}={quote(bytes(path.absolute()))}", *([f"{STRICT}=1"] if strict else [])]
        return launcher.snakemake(arguments, cores, settings)
    plan = Plan(config, path, strict=strict)
    if not plan.nothing_to_do():
        workers.warm_up(min(plan.busy_workers, cores))
        plan.begin()
        stop_on_signal(plan.folder)
        click.echo(f"Processing {count(len(plan.stale), 'dataset')} of {len(plan.items):,}.")
        with progress_bar(plan):
            status = launcher.through_snakemake(plan, cores)
        if status or plan.output.interrupted():
            click.echo(
                "The run did not finish. The same command carries on from where it stopped; "
                "add `-- --verbose` for details.",
                err=True,
            )
            return 1
    return _conclude(plan)


def _print_estimates(plan: Plan) -> None:
    for dataset in RunOutcome(plan.output).datasets[:_MOST_PRINTED]:
        if dataset["result"]:
            warnings = f" The report has {count(dataset['warnings'], 'warning')}." if dataset["warnings"] else ""
            click.echo(printable(f"{dataset['name']}: {dataset['result']}{warnings}"))
    with (plan.output.root / "tables/coefficients.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    if not 0 < len(rows) <= _MOST_PRINTED:
        return
    keys = [key for key in ("dataset", "group", "model", "fit") if len({row[key] for row in rows}) > 1] + ["term"]
    numbers = ["estimate", "std_error", "conf_low", "conf_high", "p_value"]
    table = [[*keys, *numbers, ("flag" if any(row["flag"] for row in rows) else "")]]
    for row in rows:
        values = [f"{float(row[key]):.6g}" if row[key] and row["flag"] in ("", "at_bound") else "-" for key in numbers]
        table.append([*(printable(shorten(row[key], 40)) for key in keys), *values, row["flag"]])
    widths = [max(map(len, column)) for column in zip(*table)]
    for cells in table:
        aligned = (
            cell.ljust(width) if index < len(keys) else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(cells, widths))
        )
        click.echo("  " + "  ".join(aligned).rstrip())


def fit_files(settings: dict[str, Any], cores: int, strict: bool) -> int:
    config = validate(settings)
    if absent := [spec.path for spec in config.datasets if not Path(spec.path).exists() and "*" not in spec.path]:
        raise ConfigError("\n".join(f"{printable(path)} does not exist." for path in absent))
    with tempfile.TemporaryDirectory() as work:
        plan = Plan(config, None, Path(work), strict=strict)
        if not plan.nothing_to_do():
            workers.warm_up(min(plan.busy_workers, cores))
            plan.begin()
            stop_on_signal(plan.folder)
            # With a handler, SIGTERM ends the run by way of stop_on_signal, and the work files are cleared away.
            signal.signal(signal.SIGTERM, lambda *_: None)
            try:
                with progress_bar(plan):
                    launcher.directly(plan, cores)
            except FitbookError as error:
                click.echo(str(error), err=True)
                return 1
    _print_estimates(plan)
    return _conclude(plan)
