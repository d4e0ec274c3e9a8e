"""Whether an installation passes: every value matches, and no family went untried."""

from dataclasses import dataclass

from fitbook.families import FAMILIES
from fitbook.reference.cases import CaseResult
from fitbook.reference.compare import ComparedValue
from fitbook.words import count, listing


@dataclass(frozen=True)
class Verdict:
    cases: list[CaseResult]

    @property
    def comparisons(self) -> list[ComparedValue]:
        return [each for case in self.cases for each in case.comparisons]

    @property
    def untried(self) -> list[str]:
        """Without this, an installation that has lost its cases would pass."""
        tried = {each.family for each in self.comparisons if each.tolerance}
        return [name for name in FAMILIES if name not in tried]

    @property
    def passed(self) -> bool:
        return not self.untried and not any(case.mismatches for case in self.cases)

    @property
    def sentence(self) -> str:
        values = f"{count(len(self.comparisons), 'value')} of {count(len(self.cases), 'case')}"
        if self.passed:
            return f"Passed. All {values} match, and they cover all {len(FAMILIES)} families."
        wrong = sum(len(case.mismatches) for case in self.cases)
        untried = f" Nothing was compared for {listing(self.untried, 8)}." if self.untried else ""
        return f"Failed. Mismatches: {wrong:,} among the {values}.{untried}"
