"""The record of a validation: every value as CSV, and a PDF to file."""

import csv
import hashlib
import io
import math
import platform
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, fields
from datetime import datetime
from pathlib import Path

from fitbook import __version__
from fitbook.reference.cases import CaseResult
from fitbook.reference.compare import ComparedValue
from fitbook.reference.verdict import Verdict
from fitbook.render.document import Block, Document, Listing, Paragraph, TableBlock
from fitbook.render.typesetter import Typesetter
from fitbook.versions import versions

PDF_NAME = "validation.pdf"
CSV_NAME = "validation.csv"
_MOST_MISMATCHES = 100  # of a case, in the PDF
_MOST_OUTPUT = 1500  # characters
_METHOD = (
    "Each case is a config with its data. It was copied to an empty folder and run with this installation's fitbook "
    "run. The tables that the run wrote were compared with answers that R gave for the same data, which are "
    "installed with fitbook.",
    "A tolerance is relative. Near zero it applies to the scale of the row, such as an estimate's standard error. For "
    "a p-value, the logarithm may differ by 20 tolerances, times −log p where that exceeds 1. Text must be equal. "
    '"Used" is the difference as a share of what is allowed, so a value matches up to 100%.',
    "This shows that the installation computes these cases correctly. It does not show that a model suits your data.",
)


def _csv(verdict: Verdict) -> bytes:
    text = io.StringIO()
    columns = ["case", *(field.name for field in fields(ComparedValue)), "result"]
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for case in verdict.cases:
        for each in case.comparisons:
            writer.writerow({"case": case.name, **asdict(each), "result": "match" if each.matches else "mismatch"})
    return text.getvalue().encode()


def _used(share: float) -> str:
    if math.isinf(share):
        return "differs"
    return "<0.1%" if 0 < share < 0.001 else f"{share:,.1%}"


def _value(text: str) -> str:
    try:
        return f"{float(text):.9g}"
    except ValueError:
        return {"": "empty", "-": "empty", "*": "not empty"}.get(text, text)


def _tally(title: str, parts: dict[str, list[ComparedValue]]) -> TableBlock:
    rows = []
    wrong = [sum(not each.matches for each in values) for values in parts.values()]
    for (name, values), mismatches in zip(parts.items(), wrong):
        most = _used(max(each.share_used for each in values))
        rows.append([name, f"{len(values):,}", f"{mismatches:,}", most, "Failed" if mismatches else "Passed"])
    headers = [title, "Values", "Mismatches", "Most used", "Result"]
    numeric = [False, True, True, True, False]
    return TableBlock(f"By {title.lower()}", headers, rows, numeric, marked=list(map(bool, wrong)))


def _values(caption: str, values: list[ComparedValue]) -> TableBlock:
    rows = [
        [
            " / ".join(filter(None, [each.dataset, each.group, each.model])),
            ", ".join(filter(None, [f"{each.table}: {each.column}", each.row])),
            _value(each.expected),
            _value(each.found),
            f"{float(each.tolerance):g}" if each.tolerance else "exact",
            _used(each.share_used),
        ]
        for each in values
    ]
    headers = ["Model", "Value", "Expected", "Found", "Tolerance", "Used"]
    numeric = [False, False, True, True, True, True]
    return TableBlock(caption, headers, rows, numeric, marked=[not each.matches for each in values])


def _closest_calls(values: Iterable[ComparedValue]) -> list[ComparedValue]:
    parts = defaultdict(list)
    for each in values:
        parts[each.dataset, each.model, each.table].append(each)
    return [max(parts[key], key=lambda each: each.share_used) for key in sorted(parts)]


def _mismatches(case: CaseResult) -> list[Block]:
    table = _values(f"Case {case.name}", case.mismatches[:_MOST_MISMATCHES])
    if len(case.mismatches) > _MOST_MISMATCHES:
        table.note = f"These are the first {_MOST_MISMATCHES} of {len(case.mismatches):,}. {CSV_NAME} has them all."
    return [table, Paragraph("The run printed:", "note"), Listing(case.output[-_MOST_OUTPUT:].strip())]


def _installation() -> Listing:
    computer = {"computer": platform.node(), "system": platform.platform()}
    return Listing("\n".join(f"{name:<16} {value}" for name, value in (computer | versions()).items()))


def _document(verdict: Verdict, digest: str) -> Document:
    when = datetime.now().astimezone().isoformat(" ", "seconds")
    document = Document(f"Validation of fitbook {__version__}", when)
    if not verdict.passed:
        document.status = "failed"
        document.badge = "failed"
    by_case = {case.name: case.comparisons for case in verdict.cases}
    by_family = defaultdict(list)
    for each in sorted(verdict.comparisons, key=lambda each: each.family.lower()):
        if each.family:
            by_family[each.family].append(each)

    document.add("Verdict", 1, [Paragraph(verdict.sentence, "lead"), _tally("Case", by_case)])
    document.add("Installation", 1, [_installation()])
    document.add("Method", 1, map(Paragraph, _METHOD))
    if failed := [case for case in verdict.cases if case.mismatches]:
        document.add("Mismatches", 1, [block for case in failed for block in _mismatches(case)])
    document.add("Families", 1, [_tally("Family", by_family)])
    scope = (
        "For each model and table, this is the value that used the most of its tolerance. Every value is in "
        f"{CSV_NAME}, whose SHA-256 is:"
    )
    tables = [_values(f"Case {name}", _closest_calls(values)) for name, values in by_case.items()]
    document.add("Expected and found", 1, [Paragraph(scope), Listing(digest), *tables])
    return document


def write_validation(folder: Path, verdict: Verdict) -> None:
    values = _csv(verdict)
    pdf = Typesetter(None).pdf(document=_document(verdict, hashlib.sha256(values).hexdigest()), paper="a4")
    (folder / CSV_NAME).write_bytes(values)
    (folder / PDF_NAME).write_bytes(pdf)
