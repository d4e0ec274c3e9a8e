"""The commands. Each imports what it needs when it runs, so that --help is instant."""

import atexit
import gc
import importlib.util
import io
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from fitbook import __version__
from fitbook.errors import FitbookError
from fitbook.resources import DEFAULT_CONFIG, WORKFLOW

_MODEL_OPTIONS: tuple[str, ...] = ("formula", "family", "weights", "max_degree")
_folder_option = click.option(
    "-d", "--directory", type=click.Path(exists=True, file_okay=False), help="Work in this folder."
)
_cores_option = click.option("-c", "--cores", metavar="N", help="How many cores to use.  [default: all]")
_strict_option = click.option("--strict", is_flag=True, help="Stop at an internal error, with its traceback.")


@contextmanager
def _reporting() -> Iterator[None]:
    """Exit with 2 for a wrong command or config, and with 1 for a run that could not finish."""
    try:
        yield
    except FitbookError as error:
        click.echo(error.with_hint, err=True)
        sys.exit(2)
    except BrokenPipeError:
        raise  # the reader, such as `head`, has had enough: click ends quietly
    except OSError as error:
        click.echo(f"fitbook stopped: {error}", err=True)
        sys.exit(1)


def _cores(text: str | None) -> int:
    if text in (None, "all"):
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not str(text).isdecimal() or not int(str(text)):
        raise click.BadParameter("it takes a positive whole number, or all.", param_hint="--cores")
    return int(str(text))


def _enter(config: str | None, directory: str | None) -> Path:
    """A config that is named is looked for from here first, and then in the working directory."""
    path = Path(config).absolute() if config and directory and Path(config).exists() else Path(config or DEFAULT_CONFIG)
    os.chdir(directory or ".")
    return path


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Checked regression reports from a config and data files."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not stop a run under a narrow locale
    # Most of a command's objects are its libraries', which live to the end: collecting them is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


class _PassingOn(click.Command):
    """Keeps what follows `--` apart, so that it cannot be taken for the config."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.obj = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


@main.command(cls=_PassingOn)
@click.argument("config", required=False)
@_folder_option
@_cores_option
@click.option("--slurm", is_flag=True, help="Submit the jobs to Slurm. Needs the slurm extra.")
@_strict_option
@click.pass_obj
def run(
    snakemake_arguments: list[str],
    config: str | None,
    directory: str | None,
    cores: str | None,
    slurm: bool,
    strict: bool,
) -> None:
    """Run the workflow on CONFIG (default config/config.yaml). Whatever follows -- goes to Snakemake."""
    from fitbook.pipeline import workers

    if not (slurm or snakemake_arguments):
        workers.warm_up(1)
    from fitbook.cli.running import run_workflow

    if slurm:
        if not importlib.util.find_spec("snakemake_executor_plugin_slurm"):
            raise click.UsageError('--slurm needs the slurm extra: pip install ".[slurm]" in a checkout.')
        snakemake_arguments = ["--profile", str(WORKFLOW / "profiles/slurm"), *snakemake_arguments]
    with _reporting():
        sys.exit(run_workflow(_enter(config, directory), _cores(cores), snakemake_arguments, strict))


@main.command()
@click.argument("files", nargs=-1, required=True)
@click.option("-f", "--formula", required=True, help='Such as "y ~ x".')
@click.option("--family", default="linear", show_default=True, help="Such as LL.4, poisson or robust.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Fit each group of this column. Can be repeated.")
@click.option("--outliers", metavar="RULE", help="stepwise, studentized, chauvenet, rout or none.  [default: stepwise]")
@click.option("--weights", metavar="EXPRESSION", help='Such as "1 / x^2".')
@click.option("--max-degree", type=int, help="For the family polynomial.  [default: 3]")
@click.option("--start", multiple=True, metavar="NAME=VALUE", help="For the family nonlinear. Can be repeated.")
@click.option("--sheet", help="For a workbook.")
@click.option("--missing", multiple=True, metavar="TEXT", help='Another spelling of "no value". Can be repeated.')
@click.option("--formats", default="html,pdf", show_default=True, help='"" writes the tables alone.')
@click.option("-o", "--output", default="results", show_default=True)
@_cores_option
@_strict_option
def fit(files: tuple[str, ...], formats: str, output: str, cores: str | None, strict: bool, **options: Any) -> None:
    """Fit one model to FILES with no config, print the summary and write the results."""
    from fitbook.pipeline import workers

    workers.warm_up(1)
    from fitbook.cli.running import fit_files
    from fitbook.config.model import UNNAMED
    from fitbook.families import FAMILIES

    keys = {key: value for key, value in options.items() if value not in (None, ())}
    model = {key: keys.pop(key) for key in _MODEL_OPTIONS if key in keys}
    if "start" in keys:
        model["start"] = dict(pair.partition("=")[::2] for pair in keys.pop("start"))
    if family := FAMILIES.get(model["family"]):
        model = {**family.defaults, **model}
    datasets = [{"path": file, "models": {UNNAMED: model}, **keys} for file in dict.fromkeys(files)]
    settings = {"output": output, "formats": formats.replace(",", " ").split(), "datasets": datasets}
    with _reporting():
        sys.exit(fit_files(settings, _cores(cores), strict))


@main.command()
@click.argument("directory", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Write it for this data file.",
)
def init(directory: Path, source: Path | None) -> None:
    """Write a commented starter config that runs."""
    from fitbook.cli.starter import write_starter

    with _reporting():
        written = write_starter(directory, source)
    click.echo(
        f"Wrote {' and '.join(map(str, written))}. Next: fitbook run"
        + (f" -d {shlex.quote(str(directory))}" if directory != Path() else "")
    )


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--encoding", help="Such as cp1250.  [default: inferred]")
@click.option("--delimiter", help="comma, semicolon, tab, bar, space, or one character.  [default: inferred]")
def show(file: Path, **keys: str | None) -> None:
    """List the tables and the sets of readings in FILE."""
    from fitbook.cli.showing import contents_lines
    from fitbook.words import printable

    with _reporting():
        for line in contents_lines(file, keys):
            click.echo(printable(line))


@main.command()
@click.argument("config", required=False)
@_folder_option
def check(config: str | None, directory: str | None) -> None:
    """Validate CONFIG against the data files and list every problem. Fits nothing."""
    from fitbook.cli.checking import check_config

    with _reporting():
        sys.exit(check_config(_enter(config, directory)))


@main.command()
@click.option("--r", type=click.FloatRange(-1, 1), help="A correlation.")
@click.option("--r2", type=click.FloatRange(0, 1), help="An R².")
@click.option("--n", type=int, required=True, help="The number of observations.")
@click.option("--predictors", type=click.IntRange(min=1), default=1, show_default=True)
def pvalue(r: float | None, r2: float | None, n: int, predictors: int) -> None:
    """The two-sided p-value of a published r or R²."""
    share = r2 if r is None else r * r
    if share is None or share != share or (r is not None and r2 is not None):
        raise click.UsageError("Give either --r or --r2.")
    if n < predictors + 2:
        raise click.UsageError(f"--n must be at least {predictors + 2}, or no residual degrees of freedom are left.")
    from fitbook.numerics.tails import r_squared_p_value

    click.echo(f"p = {r_squared_p_value(share, n, predictors):.6g}")


@main.command()
@click.option("-o", "--output", default="validation", show_default=True, type=click.Path(file_okay=False))
def validate(output: str) -> None:
    """Run the bundled reference cases, and write a record of expected against found."""
    from fitbook.cli.validating import validate_installation

    with _reporting():
        sys.exit(validate_installation(Path(output)))


@main.command()
def schema() -> None:
    """Print the JSON schema of the config, for editors."""
    from fitbook.validation.json_schema import json_schema

    click.echo(json_schema())
