"""What the Snakefile's rules call. `workflow` is Snakemake's object of that name."""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

from fitbook.config.globs import has_wildcard, names_own_table
from fitbook.config.schema import Config
from fitbook.errors import ConfigError
from fitbook.pipeline import jobs, workers
from fitbook.pipeline.outcome import RunOutcome
from fitbook.pipeline.plan import WORK, BatchSize, Plan, Run, run_at, run_folders
from fitbook.pipeline.stopping import stop_on_signal
from fitbook.publish.output import Output
from fitbook.resources import DEFAULT_CONFIG
from fitbook.tables import COLUMNS, PREPARED
from fitbook.validation.validate import read_config, validate

# The config keys through which `fitbook run` speaks to the Snakefile.
LAUNCHED = "fitbook_run"  # the run that it has planned
CONFIG_PATH = "fitbook_config"  # percent-encoded, since Snakemake reads the value as YAML and passes it through shells
STRICT = "fitbook_strict"
INPUTS = "inputs"  # through which a parent workflow lists the files that it makes for a glob
_SCHEDULER = "snakemake.scheduling.job_scheduler"


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        print(error.with_hint, file=sys.stderr)
        raise SystemExit(2) from None


class Rules:
    work = str(WORK)
    tables = rf"(datasets/[^/]+/)?tables/({'|'.join([*COLUMNS, PREPARED])})\.csv"

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow = workflow
        self.given = config
        self.launched = config.get(LAUNCHED)
        self.is_module = len(workflow.modifier_stack) > 1
        self.prefix = Path(workflow.modifier.path_modifier.prefix or "")
        self.plan: Plan | None = None
        self.token: str | None = self.launched

    @cached_property
    def _config(self) -> tuple[Config, Path]:
        """With its file. That is read again here: Snakemake's own loader turns `no` into false and drops repeats."""
        keys = dict(self.given if self.is_module else self.workflow.config_settings.config or {})
        keys.pop(STRICT, None)
        if self.is_module:
            keys.pop(INPUTS, None)
        if CONFIG_PATH in keys:
            keys["configfile"] = os.fsdecode(unquote_to_bytes(keys.pop(CONFIG_PATH)))
        files = [] if self.is_module else self.workflow.config_settings.configfiles
        if len(files) > 1:
            raise ConfigError("fitbook takes one config file.")
        if "datasets" in keys and not files:
            source = Path(str(self.workflow.main_snakefile))
            config = validate(keys, source="config")
        else:
            source = Path(keys.pop("configfile", files[0] if files else DEFAULT_CONFIG))
            config = read_config(source, keys)
        return config.model_copy(update={"output": str(self.prefix / config.output)}), source

    def _forced_outputs(self) -> list[str]:
        """The work files of fitbook's rules that --forceall or --forcerun names. A parent's rules do not count."""
        settings = self.workflow.dag_settings
        rules = [rule for rule in self.workflow.rules if settings.forceall or rule.name in settings.forcerun]
        return [str(output) for rule in rules for output in rule.output if f"{WORK}/{{run" in str(output)]

    def _start(self) -> str:
        workflow = self.workflow
        config, source = self._config
        earlier = run_folders(self.prefix / WORK, Output(Path(config.output)))
        if not workflow.is_main_process:
            # A parent's job that Snakemake has spawned reads the Snakefile again, while the run holds the lock.
            return earlier[0].name if earlier else "run-0"
        dry = workflow.executor_plugin is None or workflow.dryrun or workflow.touch
        forced = self._forced_outputs() if workflow.dag_settings else []
        self.plan = plan = Plan(
            config,
            source,
            self.prefix / WORK,
            force=any("{batch" in output for output in forced),
            dry=dry,
            strict=STRICT in self.given,
            retries=0 if dry or STRICT in self.given else workflow.execution_settings.retries,
        )
        finished = [folder for folder in earlier if (folder / "reports").is_dir() and not forced]
        if finished and plan.nothing_to_do() and run_at(finished[0]).fingerprint == plan.run.fingerprint:
            return finished[0].name
        if not dry:
            plan.begin()
            stop_on_signal(plan.folder)
            if workflow.execution_settings.use_threads and workflow.executor_plugin.common_settings.local_exec:
                workers.warm_up(min(plan.busy_workers, self.threads(None)))
        return plan.run.token

    def made_by_parent(self) -> list[str]:
        """The data files that a parent workflow lists, and those of the config that one of its rules can make."""
        if not self.is_module:
            return []
        with _refusing():
            config, _ = self._config
        listed = self.given.get(INPUTS, [])
        named = [path for spec in config.datasets for path in (spec.path, *spec.side_files) if path]
        # A path into the results is refused when the run is planned.
        literal = [path for path in named if not has_wildcard(path) and not names_own_table(path, Path(config.output))]
        made = [
            path
            for path in map(os.path.normpath, literal)
            if any(rule.is_producer(path) for rule in self.workflow.rules)
        ]
        return list(dict.fromkeys([*([listed] if isinstance(listed, str) else map(str, listed)), *made]))

    def target(self, checkpoints: Any) -> str:
        """Plans the run on first use: only now is it known whether the run is dry or forced."""
        if not self.token and self.workflow.is_main_process and self.made_by_parent():
            checkpoints.await_data.get()  # until the files are made this raises, and Snakemake asks again later
        with _refusing():
            self.token = self.token or self._start()
        return f"{WORK}/{self.token}/{'reports' if self.launched else 'passed'}"

    @property
    def results(self) -> str:
        """The output folder, with any prefix of the module."""
        with _refusing():
            return os.path.normpath(self._config[0].output)

    def behind_tables(self, checkpoints: Any) -> list[str]:
        """A table from an earlier run would satisfy Snakemake, were the plan of this one not newer."""
        target = self.target(checkpoints)
        plan = f"{WORK}/{self.token}/run.pickle"
        return [target, plan] if (self.prefix / plan).exists() else [target]

    def _run(self, token: str) -> Run:
        return self.plan.run if self.plan and self.plan.run.token == token else run_at(self.prefix / WORK / token)

    def sources(self, wildcards: Any) -> list[str]:
        """The batches that must be published before this one can read its datasets' sources."""
        earlier = self._run(wildcards.run).earlier[int(wildcards.batch)]
        return [f"{WORK}/{wildcards.run}/{batch}/render" for batch in earlier]

    def rendered(self, wildcards: Any) -> list[str]:
        return [f"{WORK}/{wildcards.run}/{batch}/render" for batch in range(len(self._run(wildcards.run).batches))]

    def _size(self, wildcards: Any) -> BatchSize:
        run = self._run(wildcards.run)
        if (batch := wildcards.get("batch")) is not None:
            return run.batches[int(batch)]
        return BatchSize(run.datasets // 50, 0, run.datasets / 100)

    def memory(self, wildcards: Any, attempt: int, threads: int) -> int:
        return self._size(wildcards).memory_mb * attempt * threads

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return self._size(wildcards).minutes * attempt

    def attempt(self, wildcards: Any, attempt: int) -> int:
        return attempt

    def threads(self, wildcards: Any) -> int:
        """Locally a job takes every core and shares out its datasets. On a cluster it asks for one."""
        plugin = self.workflow.executor_plugin
        local = plugin is not None and plugin.common_settings.local_exec and not self.workflow.remote_exec
        return self.workflow.resource_settings.cores or 1 if local else 1

    @contextmanager
    def _telling_why(self) -> Iterator[None]:
        """`fitbook run` silences Snakemake, its error messages included."""
        try:
            yield
        except Exception as error:
            if self.launched:
                print(error, file=sys.stderr)
            raise

    def stage(self, target: str, threads: int, attempt: int, log: Any) -> None:
        with self._telling_why():
            jobs.run_stage(Path(target), threads, attempt, Path(str(log)))

    def summarize(self, gallery: str, log: Any) -> None:
        folder = Path(gallery).parent
        with self._telling_why():
            jobs.run_summary(folder, Path(gallery))
        Path(str(log)).write_text(RunOutcome(run_at(folder).output).summary() + "\n", "utf-8")

    def judge(self, marker: str, log: Any, error: type[Exception]) -> None:
        outcome = RunOutcome(run_at(Path(marker).parent).output)
        text = "\n".join([*outcome.complaints(), outcome.summary()])
        Path(str(log)).write_text(text + "\n", "utf-8")
        if outcome.exit_status:
            raise error(text)
        print(text, file=sys.stderr)
        Path(marker).touch()

    def cancel_timers(self) -> None:
        """Those of the scheduler's rate limiter, which would hold up the exit for a second."""
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer) and thread.function.__module__ == _SCHEDULER:
                thread.cancel()
