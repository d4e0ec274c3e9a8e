"""Carry out a plan: through Snakemake or, for `fitbook fit`, directly."""

import shutil
from collections.abc import Sequence

from fitbook.config.yaml_text import read_yaml
from fitbook.pipeline import jobs
from fitbook.pipeline.plan import Plan
from fitbook.pipeline.rules import LAUNCHED
from fitbook.resources import WORKFLOW


def snakemake(arguments: Sequence[str], cores: int, config: str) -> int:
    """In this process, so that the jobs share its warm workers."""
    from snakemake.cli import main

    options = ["--snakefile", str(WORKFLOW / "Snakefile"), "--cores", str(cores)]
    arguments = list(arguments)
    # Of two --config options Snakemake keeps only the last.
    position = next((index + 1 for index, argument in enumerate(arguments) if argument in ("--config", "-C")), 0)
    arguments[position:position] = [config] if position else ["--config", config, "--nocolor"]
    try:
        main([*options, *arguments])
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 1
    return 0


def through_snakemake(plan: Plan, cores: int) -> int:
    # As flags: Snakemake announces a profile even when it is quiet, and cron mails whatever is printed.
    profile = read_yaml(WORKFLOW / "profiles/default/config.yaml")[0]
    flags = [f"--{key}" if value == "true" else f"--{key}={value}" for key, value in profile.items()]
    return snakemake([*flags, "--workflow-profile", "none", "--quiet", "all"], cores, f"{LAUNCHED}={plan.run.token}")


def directly(plan: Plan, cores: int) -> None:
    for batch in range(len(plan.batches)):
        for stage in jobs.STAGES:
            jobs.run_stage(plan.folder / str(batch) / stage, cores)
        for stage in jobs.STAGES[:-1]:
            shutil.rmtree(plan.folder / str(batch) / stage)
    jobs.run_summary(plan.folder)
