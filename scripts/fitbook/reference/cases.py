"""Find the reference cases, and run one as a user would. A case is a folder with config.yaml, data and expected/."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from fitbook.reference.compare import ComparedValue, compare, exactly, expects_rejection
from fitbook.resources import REFERENCE_CASES


@dataclass(frozen=True)
class CaseResult:
    name: str
    comparisons: list[ComparedValue]
    output: str  # what the run printed

    @property
    def mismatches(self) -> list[ComparedValue]:
        return [each for each in self.comparisons if not each.matches]


def bundled_cases() -> list[Path]:
    return sorted(expected.parent for expected in REFERENCE_CASES.glob("*/expected"))


def _copy_inputs(case: Path, work: Path) -> None:
    """Contents alone: an installation may be read-only, and the copy must not be."""
    for path in case.rglob("*"):
        relative = path.relative_to(case)
        if path.is_file() and relative.parts[0] not in ("expected", "results", ".snakemake"):
            (work / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, work / relative)


def run_case(case: Path, work: Path) -> CaseResult:
    """Runs it in the empty folder `work`."""
    _copy_inputs(case, work)
    run = subprocess.run(
        [sys.executable, "-m", "fitbook", "run", "config.yaml"],
        cwd=work,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    status = exactly("run", "exit status", int(expects_rejection(case / "expected")), run.returncode)
    return CaseResult(case.name, [status, *compare(case / "expected", work / "results")], run.stdout)
