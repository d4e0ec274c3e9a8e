"""What needs a person's attention in a model, and what to try."""

from collections.abc import Iterator

from fitbook.config.families import SIGMOIDS
from fitbook.findings import ModelFindings
from fitbook.render.document import Paragraph
from fitbook.render.labels import Labels
from fitbook.render.sentences import instead_of_number
from fitbook.words import count, listing, name_rows, sentence

_CHANGES = {
    "sign": "{} changes sign",
    "gained": "{} becomes significant",
    "lost": "{} is no longer significant",
    "interval": "{} moves outside its first interval",
    "support": "what the data can say about {} changes",
}
# Checks of one fault, of which the first that fails speaks for all.
_ALIKE = (("lack_of_fit", "runs", "reset"), ("breusch_pagan", "levene"))


def refit_verdict(model: ModelFindings, labels: Labels) -> str:
    rows = [row["row"] for row in model.rows("outliers")]
    flagged = sentence(f"{name_rows(rows, 8)} {'was' if len(rows) == 1 else 'were'} flagged as outlying.")
    if not model.rows("models", "refit"):
        return flagged
    them = "it" if len(rows) == 1 else "them"
    if not model.changes:
        return f"{flagged} Refitting without {them} does not change the conclusion."
    changes = (
        _CHANGES[kind].format(f"the estimate for {labels.coefficient(model, term)}") for term, kind in model.changes
    )
    return f"{flagged} Refitting without {them} changes the conclusion: {listing(changes, 3)}."


def _estimates(model: ModelFindings, labels: Labels) -> Iterator[str]:
    def flagged(flag: str) -> str:
        return listing(
            labels.coefficient(model, row["term"]) for row in model.rows("coefficients") if row["flag"] == flag
        )

    if terms := flagged("aliased"):
        yield f"Aliased, and so not estimated: {terms}. Remove terms that repeat others, or fill the empty cells."
    if terms := flagged("at_bound"):
        yield f"Stuck at a bound: {terms}. Widen the bound, or fix the parameter if the limit is real."
    for row in model.rows("quantities"):
        name = row["quantity"].replace(":", " of ", 1)
        if row["flag"] == "no_effect" and name.startswith("ED50"):
            yield (
                f"There is no dose effect{' for ' + row['level'] if row['level'] else ''}. "
                "Test higher doses if you expected one."
            )
        elif row["flag"] and name.startswith("ED50") and model.spec.family in SIGMOIDS:
            yield (
                f"The {name} is {instead_of_number(row, model, labels)}. Add doses that reach both plateaus, "
                "or fix a known plateau."
            )
        elif row["flag"] and name == "LLOQ":
            yield "No two neighbouring standards are recovered within tolerance. Check the standards, or try weights."
    if outside := [row for row in model.rows("unknowns") if row["flag"]]:
        names = listing((row["sample"] or row["point"] for row in outside), 6)
        yield (
            f"{count(len(outside), 'unknown')} could not be read within the standards (sample {names}). "
            "Dilute, or extend the standards."
        )


def attention(model: ModelFindings, labels: Labels) -> list[Paragraph]:
    """Most serious first. Notes are for information and do not count as warnings."""
    status = model.status
    if status["status"] == "failed":
        return [Paragraph(f"Failed. {status['message']}", "bad")]
    items = [Paragraph(f"Rejected. {status['message']}", "bad")] if status["status"] == "rejected" else []
    warnings = list(_estimates(model, labels))
    if model.rows("outliers"):
        verdict = refit_verdict(model, labels)
        if model.changes or not model.rows("models", "refit"):
            warnings.append(f"{verdict} Check the records; list a confirmed error under exclude.")
        else:
            items.append(Paragraph(verdict, "note"))
    failed = [row for row in model.rows("checks") if row["result"] == "warn"]
    if any(row["flag"] == "no_effect" for row in model.rows("coefficients")) and not model.spec.compare_by:
        failed = []  # they judge a curve that is not reported
    repeats = [row for alike in _ALIKE for row in [row for row in failed if row["check"] in alike][1:]]
    if overlapping := [labels.effect(row["term"]) for row in failed if row["check"] == "vif"]:
        warnings.append(
            f"{listing(overlapping, 5)} largely repeat other terms, so their own estimates are unstable. "
            "Drop or combine some."
        )
    warnings += [f"{row['verdict']} {row['advice']}" for row in failed if row not in repeats and row["check"] != "vif"]
    items += [Paragraph(text, "warn") for text in warnings]
    if missing := [row["row"] for row in model.rows("dropped") if row["reason"] == "missing"]:
        items.append(
            Paragraph(f"{count(len(missing), 'row')} with a missing value left out: {name_rows(missing, 8)}.", "note")
        )
    items += [Paragraph(note, "note") for note in model.notes]
    return sorted(items, key=lambda item: ["bad", "warn", "note"].index(item.tone))


def checks_sentence(model: ModelFindings) -> str:
    results = [row["result"] for row in model.rows("checks")]
    if concerns := results.count("warn"):
        return (
            f"{concerns} of {len(results) - results.count('skipped') - results.count('info')} checks "
            f"{'raises' if concerns == 1 else 'raise'} a concern, so read this with care."
        )
    if not model.measures()["equation"] or results.count("pass") < 3:
        return ""
    return f"All {results.count('pass')} checks that apply were passed."
