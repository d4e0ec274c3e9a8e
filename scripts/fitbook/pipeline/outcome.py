"""How the last run ended, from its record."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fitbook.words import count, listing, printable

_MOST_LINES = 20


@dataclass
class Outcome:
    root: Path

    def __post_init__(self) -> None:
        self.datasets: list[dict[str, Any]] = json.loads((self.root / "run.json").read_bytes())["datasets"]

    @property
    def exit_status(self) -> int:
        return int(any(dataset["status"] != "ok" for dataset in self.datasets))

    def problems(self) -> list[str]:
        lines = [
            printable(f"{d['status']}: {d['name']}: {problem}") for d in self.datasets for problem in d["problems"]
        ]
        return lines[:_MOST_LINES] + (
            [f"{len(lines) - _MOST_LINES:,} more: see {self.root}/tables/status.csv"]
            if len(lines) > _MOST_LINES
            else []
        )

    def summary(self, redone: int | None = None) -> str:
        tally = Counter(dataset["status"] for dataset in self.datasets)
        statuses = listing(f"{tally[status]:,} {status}" for status in ("ok", "rejected", "failed") if tally[status])
        size = count(len(self.datasets), "dataset")
        if redone is not None and redone < len(self.datasets):
            size += f" ({len(self.datasets) - redone:,} unchanged)"
        place = self.root / ("index.html" if (self.root / "index.html").exists() else "tables")
        return f"{size}: {statuses}. See {place}"
