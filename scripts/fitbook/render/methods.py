"""The methods paragraph: exactly what was done, ready to paste."""

from collections.abc import Iterator

from fitbook import __version__
from fitbook.config.datasets import Dataset
from fitbook.config.model import ModelSpec
from fitbook.models.family import AnalysisName, Words
from fitbook.numerics.correlation import RESAMPLES
from fitbook.prepare.dataset import Origin
from fitbook.render.check_tables import CHECKS
from fitbook.render.model_tables import CONTRASTS
from fitbook.results.accounts import Reason
from fitbook.results.answers import GroupEffect
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Result
from fitbook.results.measures import RESIDUALS
from fitbook.wording import numbers
from fitbook.words import count, listing, sentence

_RULES = {
    "stepwise": "externally studentized residuals, taking out the most extreme rows step by step (overall 5% level)",
    "studentized": "externally studentized residuals (Bonferroni-corrected 5% level)",
    "chauvenet": "Chauvenet's criterion",
    "rout": "the ROUT method (Q = 1%; Motulsky and Brown 2006)",
}
_ERRORS = {"HC3": "HC3 standard errors", "quasi": "dispersion estimated from Pearson residuals"}


def _model(spec: ModelSpec, words: Words) -> str:
    details = [spec.formula]
    if spec.weights:
        details.append(f"weights {spec.weights}" + (", iterated with the fit" if spec.weighs_by_fit else ""))
    details += [f"{name} fixed at {numbers.plain(value)}" for name, value in spec.fixed.items()]
    details += [f"{name} kept between {' and '.join(map(numbers.plain, spec.limits(name)))}" for name in spec.bounds]
    details += [f"jointly for the levels of {spec.compare_by}"] if spec.compare_by else []
    details += [f"error variance ratio {numbers.plain(spec.variance_ratio)}"] if spec.variance_ratio != 1 else []
    details += [_ERRORS[spec.errors]] if spec.errors in _ERRORS else []
    return f"{words.model(spec) if callable(words.model) else words.model} ({'; '.join(details)})"


def _rows(dataset: Dataset, origin: Origin, models: list[ModelFindings]) -> Iterator[str]:
    spec = dataset.spec
    yield (
        f"The data were {count(origin.rows, 'row')} of {dataset.file_name}"
        + (f", of which those with {spec.filter} were analysed" if spec.filter else "")
        + "."
    )
    if spec.sources:
        yield f"They are from model {spec.sources.model}; flagged values and failed or rejected fits were left out."
    if spec.exclude:
        yield f"We excluded {listing((f'{item.target} ({item.reason})' for item in spec.exclude), 50)}."
    if missing := {row for model in models for row in model.ledger.rows(Reason.MISSING)}:
        yield f"Rows with a missing value were left out of the models that needed it ({count(len(missing), 'row')})."


def _has_several_terms(model: ModelFindings) -> bool:
    return sum(test.term != RESIDUALS for test in model.headline.anova) > 1


def _fits(dataset: Dataset, models: list[ModelFindings]) -> Iterator[str]:
    words = {model.scan.scan if model.scan else model.name: model.family.words for model in models}
    methods: dict[str, list[str]] = {}
    for name, spec in dataset.spec.models.items():
        if name in words:
            methods.setdefault(words[name].method, []).append(_model(spec, words[name]))
    each = f", separately for each {' and '.join(dataset.spec.by)}" if dataset.spec.by else ""
    for method, fitted in methods.items():
        yield f"We fitted {listing(fitted, 30)} by {method}{each}."
    if any(model.spec.equivalence for model in models):
        yield (
            "Curves counted as equivalent if the 90% Wald interval of each parameter's ratio to the reference's lay "
            "within its bounds; any relative potency is from parallel curves."
        )
    if types := {"I" * model.spec.anova for model in models if _has_several_terms(model)}:
        yield f"Terms were tested with type {listing(sorted(types))} tests."
    if any(isinstance(part, GroupEffect) and part.welch for model in models for part in model.answer):
        yield "The groups were compared overall by Welch's test."
    by_ranks = [AnalysisName.RANKS in model.family.analyses for model in models]
    if any(by_ranks):
        yield "Groups were compared by the Kruskal-Wallis test, and in pairs by Dunn's test with Holm's adjustment."
    if any(AnalysisName.AGREEMENT in model.family.analyses for model in models):
        yield "The limits of agreement are the mean difference ± 1.96 SD (Bland and Altman)."
    by_means = (model for model, ranked in zip(models, by_ranks) if not ranked)
    if contrasts := {CONTRASTS[row.method] for model in by_means for row in model.headline.contrasts}:
        yield f"Estimated marginal means were compared by the {listing(sorted(contrasts))} method."
    for model in {model.name: model for model in models if model.success or model.exposure}.values():
        yield f"In model {model.name} the outcome is: {model.headline.measures.outcome}."
    if dataset.spec.by and any(numbers.known(model.headline.measures.p_adjusted) for model in models):
        yield "P-values were also adjusted over the groups by the method of Benjamini and Hochberg."
    if any(model.comparison and numbers.known(model.comparison.weight) for model in models):
        yield "Models of one response were ranked by AICc on their common rows."
        if any(model.family.extension for model in models):
            yield "For that, those fitted by REML were fitted again by maximum likelihood."


def _screening(dataset: Dataset, models: list[ModelFindings]) -> Iterator[str]:
    outliers = dataset.spec.outliers
    if outliers.method == "none" or not any(model.family.outlier_rules for model in models):
        yield "Outliers were not screened."
        return
    flagged: dict[str, list[int]] = {}
    for model in models:
        flagged.setdefault(model.name, []).extend(outlier.row for outlier in model.outliers)
    found = [
        models[0].name_rows(sorted(rows), 20) + (f" in model {name}" if len(flagged) > 1 else "")
        for name, rows in flagged.items()
        if rows
    ]
    yield (f"Outliers were screened by {_RULES[outliers.method]}, which flagged {'; '.join(found) or 'no row'}.")
    if any(model.primary == "refit" for model in models):
        yield "Results are from the refit without flagged rows; the fit to all rows is reported beside it."
    elif found:
        yield "Flagged rows were kept; a refit without them is reported as a sensitivity analysis."


def _checks(models: list[ModelFindings]) -> Iterator[str]:
    checks = (check for model in models for check in model.headline.checks)
    applied = {check.check for check in checks if check.result in (Result.PASS, Result.WARN)}
    if names := [name for check, name in CHECKS.items() if check in applied]:
        yield f"We checked the fits with these diagnostics: {listing(names, 20)}."
        yield "A model's diagnostic tests share a level of 5%, by Holm's method."


def _intervals(dataset: Dataset, models: list[ModelFindings]) -> Iterator[str]:
    correlations = dataset.spec.correlations
    if correlations:
        yield f"{listing(map(sentence, correlations.methods))} correlations used pairwise complete rows."
    yield f"Intervals are at the {numbers.percent(dataset.settings.level)} level."
    if correlations and correlations.methods != ["pearson"]:
        yield f"For rank correlations they are percentile intervals of {RESAMPLES:,} bootstrap resamples."
    yield from filter(None, dict.fromkeys(model.family.words.intervals for model in models))
    if any(row.method == "fieller" and model.of_doses for model in models for row in model.headline.quantities):
        yield "For lethal doses they are Fieller's."
    if any(model.headline.unknowns for model in models):
        yield "Unknowns were estimated by inverting the prediction band for the mean of their replicates."


def methods_paragraph(dataset: Dataset, origin: Origin, models: list[ModelFindings]) -> str:
    fitted = [model for model in models if not model.failed]
    parts = [*_rows(dataset, origin, models), *_fits(dataset, fitted)]
    if fitted:
        parts += [*_screening(dataset, fitted), *_checks(fitted)]
    if fitted or dataset.spec.correlations:
        parts += _intervals(dataset, fitted)
    return " ".join([*parts, f"The analysis used fitbook {__version__}."])
