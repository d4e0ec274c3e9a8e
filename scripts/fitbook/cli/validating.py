"""`fitbook validate`."""

import tempfile
from pathlib import Path

import click

from fitbook.reference.cases import CaseResult, bundled_cases, run_case
from fitbook.reference.record import CSV_NAME, PDF_NAME, write_validation
from fitbook.reference.verdict import Verdict
from fitbook.words import printable


def _run(case: Path) -> CaseResult:
    with tempfile.TemporaryDirectory(prefix="fitbook-validate-") as work:
        result = run_case(case, Path(work))
    total = len(result.comparisons)
    click.echo(f"{result.name}: {total - len(result.mismatches):,} of {total:,} values match")
    return result


def validate_installation(output: Path) -> int:
    output.mkdir(parents=True, exist_ok=True)  # first, so that a wrong folder costs no wait
    verdict = Verdict([_run(case) for case in bundled_cases()])
    write_validation(output, verdict)
    click.echo(verdict.sentence)
    click.echo(printable(f"Wrote {output / PDF_NAME} and {output / CSV_NAME}."))
    return 0 if verdict.passed else 1
