"""What needs all of a dataset's groups at once."""

from fitbook.config.datasets import Dataset
from fitbook.diagnose.ledger import account_ungrouped
from fitbook.diagnose.multiplicity import adjust_findings
from fitbook.errors import Failure
from fitbook.prepare.dataset import Origin
from fitbook.results.accounts import Ledger
from fitbook.results.findings import GroupFindings
from fitbook.results.tidy import DatasetFindings


def ungrouped_ledger(dataset: Dataset, origin: Origin) -> Ledger | None:
    return account_ungrouped(origin.ungrouped, dataset.spec.by) if origin.ungrouped else None


def diagnose_dataset(
    dataset: Dataset, origin: Origin, groups: list[GroupFindings], failure: Failure | None = None
) -> DatasetFindings:
    if failure:
        return DatasetFindings(failure=failure)
    if dataset.spec.by:
        adjust_findings(groups)
    return DatasetFindings(groups, ungrouped_ledger(dataset, origin))
