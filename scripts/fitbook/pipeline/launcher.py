"""Carry out a plan: through Snakemake or, for `fitbook fit`, directly."""

import shutil
from collections.abc import Sequence

from fitbook.config.yaml_text import read_yaml
from fitbook.pipeline import jobs
from fitbook.pipeline.environment import prepare_for_snakemake
from fitbook.pipeline.plan import Plan
from fitbook.pipeline.rules import LAUNCHED
from fitbook.resources import WORKFLOW


def _profile_as_flags() -> list[str]:
    """Snakemake would look for a profile in the working directory, and announce it even when it is quiet."""
    profile = read_yaml(WORKFLOW / "profiles/default/config.yaml")[0]
    flags = [f"--{key}" if value == "true" else f"--{key}={value}" for key, value in profile.items()]
    return [*flags, "--workflow-profile", "none"]


def snakemake(arguments: Sequence[str], local_cores: int, settings: Sequence[str]) -> int:
    """In this process, so that the jobs share its warm workers. `settings` are given as --config."""
    prepare_for_snakemake()
    from snakemake.cli import args_to_api, parse_args
    from snakemake.exceptions import print_exception

    arguments = list(arguments)
    # Of two --config options Snakemake keeps only the last.
    position = next((index + 1 for index, argument in enumerate(arguments) if argument in ("--config", "-C")), 0)
    arguments[position:position] = settings if position else ["--config", *settings, "--nocolor"]
    try:
        parser, options = parse_args(["--snakefile", str(WORKFLOW / "Snakefile"), *_profile_as_flags(), *arguments])
        # On a cluster, --cores would cap each job's threads at what the login node has.
        if options.cores is None and options.executor in (None, "local", "dryrun", "touch"):
            options.cores = local_cores
        return 0 if args_to_api(options, parser) else 1
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 1
    except Exception as error:
        print_exception(error)
        return 1


def through_snakemake(plan: Plan, cores: int) -> int:
    return snakemake(["--quiet", "all"], cores, [f"{LAUNCHED}={plan.run.token}"])


def directly(plan: Plan, cores: int) -> None:
    for batch in range(len(plan.batches)):
        for stage in jobs.STAGES:
            jobs.run_stage(plan.folder / str(batch) / stage, cores)
        for stage in jobs.STAGES[:-1]:
            shutil.rmtree(plan.folder / str(batch) / stage)
    jobs.run_summary(plan.folder)
