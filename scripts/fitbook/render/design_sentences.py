"""Variance components, precision, bounds, ranks and the agreement of two methods, in plain sentences."""

from fitbook.expressions.nodes import Call
from fitbook.render.phrases import Phrases
from fitbook.results import answers
from fitbook.results.estimates import Estimate
from fitbook.results.variances import Variance
from fitbook.wording import numbers
from fitbook.words import count, listing

_MOST_PAIRS = 3


def _sd(row: Variance, say: Phrases) -> str:
    unit = say.labels.unit(row.unit_of)
    if not row.sd:
        limit = f" (at most {numbers.significant(row.conf_high, 2)})" if numbers.known(row.conf_high) else ""
        return f"0{unit}{limit}"
    return numbers.significant(row.sd) + unit


def _origin(row: Variance, rows: list[Variance], say: Phrases) -> str:
    """Under a random slope, the levels' spread depends on where it is taken."""
    parts = dict.fromkeys(part for other in rows if other.grouping == row.grouping for part in other.parts)
    places = (
        f"in the first level of {say.labels.predictors(part.args[0])}"
        if isinstance(part, Call) and part.function == "["
        else f"at {say.labels.of(part)} = 0"
        for part in parts
    )
    return f" ({listing(dict.fromkeys(places))})" if parts else ""


def _source(row: Variance, rows: list[Variance], say: Phrases) -> str:
    share = f" ({numbers.fixed(100 * row.share, 0)}% of the variance)" if numbers.known(row.share) and row.sd else ""
    if not row.grouping:
        return f"{_sd(row, say)} in the residuals{share}"
    grouping = say.labels.grouping(row.grouping)
    if row.parts:
        return f"{_sd(row, say)} in the effect of {say.labels.product(row.parts)} from one {grouping} to another"
    return f"{_sd(row, say)} between the {row.levels:,} levels of {grouping}{share}{_origin(row, rows, say)}"


def _components(statement: answers.Components, say: Phrases) -> str:
    sources = [_source(row, statement.variances, say) for row in statement.variances]
    weighted = ", for a row of weight 1" if say.model.spec.weights else ""
    return f"The random variation in {say.labels.response(say.model)} has an SD of {listing(sources)}{weighted}."


def _precision(statement: answers.Precision, say: Phrases) -> str:
    if statement.cvs and say.scale.transformed:
        within, total = (f"a CV of {say.interval(cv, suffix='%')}" for cv in statement.cvs)
    else:
        within, total = (f"an SD of {say.interval(sd, say.labels.unit(sd.unit_of))}" for sd in statement.sds)
        if statement.cvs:
            within += f", a CV of {numbers.significant(statement.cvs[0].estimate, 2)}%"
            total += f", a CV of {numbers.significant(statement.cvs[1].estimate, 2)}%"
    return f"Repeatability is {within}. Intermediate precision, from all sources together, is {total}."


def _serial_correlation(statement: answers.SerialCorrelation, say: Phrases) -> str:
    return f"The tests allow for a correlation of {say.interval(statement.phi)} between neighbouring rows' errors."


def _bounds(statement: answers.Bounds) -> str:
    if not statement.rows:
        return "No value is a bound."
    taken = "is only a bound, and counts as such" if statement.rows == 1 else "are only bounds, and count as such"
    return f"Of these, {statement.rows:,} {taken}."


def _ranked_groups(statement: answers.RankedGroups, say: Phrases) -> str:
    test = statement.test
    verb = "differs" if statement.clear else "shows no clear overall difference"
    evidence = f"Kruskal-Wallis {say.test(test)}; n = {say.model.headline.measures.n:,}"
    text = f"By its ranks, {say.subject} {verb} between the levels of {say.labels.effect(test.term)} ({evidence})"
    low, high = statement.medians[0], statement.medians[-1]
    if low.estimate != high.estimate:
        ends = [f"{numbers.short(each.estimate)}{say.unit} for {each.level}" for each in (low, high)]
        text += f": the median runs from {ends[0]} to {ends[1]}"
    if statement.pairs == 1 or not (statement.clear or statement.differing):
        return f"{text}."
    if not statement.differing:
        return f"{text}. No single pair differs clearly, allowing for the number of pairs."
    told = [
        f"{each.first} is {'higher' if each.estimate > 0 else 'lower'} than {each.second} "
        f"({numbers.p_clause(each.p_value)})"
        for each in statement.differing
    ]
    tally = f"{len(told):,} of the {count(statement.pairs, 'pair')} {'differs' if len(told) == 1 else 'differ'} clearly"
    which = f": {listing(told)}" if len(told) <= _MOST_PAIRS else f". Most clearly, {told[0]}"
    return f"{text}. By Dunn's test, {tally}{which}."


def _against_identity(name: str, row: Estimate, differs: bool | None, ideal: int, kind: str, say: Phrases) -> str:
    if differs is None:
        return f"The {name} is {numbers.significant(row.estimate)}, and these rows set it no limits."
    value = say.interval(row, say.labels.unit(row.unit_of))
    if differs:
        return f"The {name} is {value}, which differs from {ideal}: there is a {kind} bias."
    return f"The {name} is {value}, so there is no clear {kind} bias."


def _agreement(statement: answers.Agreement, say: Phrases) -> str:
    spec = say.model.spec
    limits = f"{numbers.estimate(statement.low)} and {numbers.estimate(statement.high)}"
    if say.scale.log_unit:
        other = say.labels.short(spec.predictors[0])
        text = f"On average {say.subject} reads {say.interval(statement.bias)} times {other}, and 95% of single ratios"
    else:
        unit = say.labels.unit(spec.response)
        difference = f"{say.labels.of(spec.response)} − {say.labels.of(spec.right)}"
        text = f"On average {difference} is {say.interval(statement.bias, unit)}, and 95% of single differences"
        limits += unit
    parts = [
        f"{text} should lie between {limits} ({say.size}).",
        _against_identity("slope", statement.slope, statement.proportional, 1, "proportional", say),
    ]
    if statement.proportional:
        parts.append("So the average holds only for samples at levels like these.")
    if not say.scale.transformed:  # the intercept of logarithms depends on the unit
        parts.append(_against_identity("intercept", statement.intercept, statement.constant, 0, "constant", say))
    return " ".join(parts)


def design_sentence(statement: answers.OfDesign, say: Phrases) -> str:
    match statement:
        case answers.Components():
            return _components(statement, say)
        case answers.Precision():
            return _precision(statement, say)
        case answers.SerialCorrelation():
            return _serial_correlation(statement, say)
        case answers.Bounds():
            return _bounds(statement)
        case answers.RankedGroups():
            return _ranked_groups(statement, say)
    return _agreement(statement, say)
