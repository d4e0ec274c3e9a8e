"""Relative potency by equivalence, in sentences and a table."""

from fitbook.render.document import TableBlock
from fitbook.render.phrases import Phrases
from fitbook.render.tabulate import ESTIMATE, confidence, tabulate, words
from fitbook.results.equivalence import EQUIVALENCE_LEVEL, Equivalence, Similarity
from fitbook.results.findings import ModelFindings
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import remark
from fitbook.words import listing


def _bounds(test: Similarity) -> str:
    return " to ".join(map(numbers.plain, test.bounds))


def _evidence(test: Similarity, labels: Labels) -> str:
    if test.ratio.flag:
        return f"there is no usable ratio of {test.parameter} ({remark(test.ratio, labels)})"
    interval = f"{numbers.percent(EQUIVALENCE_LEVEL)} CI {numbers.interval(test.ratio)}"
    place = "within" if test.passed else "outside" if test.differs else "not wholly within"
    return f"the ratio of {test.parameter} is {numbers.estimate(test.ratio)} ({interval}), {place} {_bounds(test)}"


def equivalence_sentence(verdict: Equivalence, say: Phrases) -> str:
    evidence = listing(_evidence(test, say.labels) for test in verdict.tests if test.passed == verdict.passed)
    if not verdict.passed:
        so = ", so it has no relative potency" if verdict.potency else ""
        state = "not" if any(test.differs for test in verdict.tests) else "not shown to be"
        return f"The curve of {verdict.level} is {state} equivalent to that of {verdict.reference}{so}: {evidence}."
    if not verdict.potency:
        return f"The curves of {verdict.level} and {verdict.reference} are equivalent: {evidence}."
    potency = verdict.potency
    size = remark(potency, say.labels) if potency.flag else f"{say.interval(potency)}, from parallel curves"
    headline = f"The potency of {verdict.level} relative to {verdict.reference} is {size}."
    return f"{headline} The curves are equivalent: {evidence}."


def equivalence_table(model: ModelFindings, labels: Labels) -> TableBlock:
    verdicts = model.headline.equivalences
    columns = [
        words(labels.short(model.spec.compare_by or ""), lambda test: test.ratio.level),
        words("Parameter", lambda test: labels.coefficient(model, test.parameter)),
        ESTIMATE.titled("Ratio").of(lambda test: test.ratio),
        confidence(EQUIVALENCE_LEVEL).of(lambda test: test.ratio),
        words("Bounds", _bounds),
        words("Equivalent", lambda test: "yes" if test.passed else "no" if test.differs else "not shown"),
        words("Remark", lambda test: remark(test.ratio, labels)),
    ]
    caption = f"Equivalence to {verdicts[0].reference}" if verdicts else ""
    tests = [test for verdict in verdicts for test in verdict.tests]
    return tabulate(caption, tests, columns, file="quantities", marked=lambda test: not test.passed)
