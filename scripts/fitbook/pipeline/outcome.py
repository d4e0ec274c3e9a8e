"""How the last run ended, from its record."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from fitbook.errors import FitbookError
from fitbook.publish.logs import read_hints
from fitbook.publish.output import Output
from fitbook.publish.run_record import RUN_RECORD, read_run_record
from fitbook.words import count, listing, printable

_MOST_LINES = 20
_LAPSED = "Its input has changed since it was acknowledged. To acknowledge it again, change the reason."


def _capped(lines: list[str], where: str) -> list[str]:
    more = [f"{len(lines) - _MOST_LINES:,} more: see {where}"] if len(lines) > _MOST_LINES else []
    return [*map(printable, lines[:_MOST_LINES]), *more]


@dataclass
class RunOutcome:
    output: Output

    def __post_init__(self) -> None:
        record = read_run_record(self.output.root / RUN_RECORD)
        if record is None:
            raise FitbookError(f"{self.output.root / RUN_RECORD} was changed during the run. Run it again.")
        self.datasets: list[dict[str, Any]] = record["datasets"]
        self.unacknowledged = [dataset for dataset in self.datasets if not dataset.get("acknowledged")]

    @property
    def exit_status(self) -> int:
        return int(any(dataset["status"] != "ok" for dataset in self.unacknowledged))

    def _problems(self, dataset: dict[str, Any]) -> list[str]:
        name, problems = dataset["name"], dataset["problems"]
        if name.endswith("/"):  # a folder that could not be listed
            problems = [f"{problem} It is {dataset['path']}." for problem in problems]
        elif problems:
            problems = read_hints(self.output, name) or problems
        if dataset.get("lapsed"):
            problems = [*problems, _LAPSED]
        return [f"{dataset['status']}: {name}: {problem}" for problem in problems]

    def complaints(self) -> list[str]:
        """The lines for standard error. What was kept aside is told once."""
        problems = [line for dataset in self.unacknowledged for line in self._problems(dataset)]
        return [
            *_capped(self.output.take_notices(), f"kept/ and removed/ in {self.output.private}"),
            *_capped(problems, f"{self.output.root}/tables/status.csv"),
        ]

    def summary(self, redone: int | None = None) -> str:
        tally = Counter(dataset["status"] for dataset in self.datasets)
        statuses = listing(f"{tally[status]:,} {status}" for status in ("ok", "rejected", "failed") if tally[status])
        if acknowledged := len(self.datasets) - len(self.unacknowledged):
            statuses += f" ({acknowledged:,} acknowledged)"
        size = count(len(self.datasets), "dataset")
        if redone is not None and redone < len(self.datasets):
            size += f" ({len(self.datasets) - redone:,} unchanged)"
        place = self.output.root / ("index.html" if (self.output.root / "index.html").exists() else "tables")
        return f"{size}: {statuses}. See {place}"
