"""The effect of a term, in words: its direction, its size and its interval."""

from fitbook.expressions.nodes import is_logical
from fitbook.expressions.parser import parse
from fitbook.render.phrases import Phrases
from fitbook.results import answers
from fitbook.results.estimates import Contrast
from fitbook.wording import numbers
from fitbook.words import listing, sentence

_MOST_PAIRS = 3
_MOST_SIMPLE_EFFECTS = 4
_MOST_NAMED = 6


def _line(effect: answers.LinearEffect, say: Phrases) -> str:
    slope = effect.slope
    step, units = say.step(effect.variable)
    kind = say.slope_kind(slope, units)
    predictor = say.labels.predictors(effect.variable)
    size = say.slope(slope, units, effect.test.p_value)
    if not effect.clear:
        return f"{say.subject} shows no clear trend with {predictor}: the {kind} is {size} {step}."
    verb = "rises" if say.is_upward(slope) else "falls"
    if kind in ("slope", "change"):
        verb = {"rises": "is higher", "falls": "is lower"}[verb] if is_logical(effect.variable) else verb
        return f"{say.subject} {verb} by {say.slope(slope, units, effect.test.p_value, unsigned=True)} {step}."
    if slope.back and not effect.course and not slope.flag and say.ratio_name != "odds ratio":
        return f"{say.subject} is multiplied by {size} {step}."
    opening = say.course(effect.course) if effect.course else f"{verb} with {say.labels.of(effect.variable)}"
    return f"{say.subject} {opening}: the {kind} is {size} {step}."


def _curved(effect: answers.CurvedEffect, say: Phrases) -> str:
    if effect.clear:
        return f"{say.subject} {say.course(effect.course)} ({say.test(effect.test)})."
    predictor = say.labels.short(effect.course.predictor)
    return f"{say.subject} shows no clear relation to {predictor} ({say.test(effect.test)})."


def _direction(contrast: Contrast, say: Phrases) -> str:
    return "higher" if say.is_upward(contrast) else "lower"


def _kind_of_mean(say: Phrases) -> str:
    if say.model.distribution.discrete:
        return ""
    return "geometric mean" if say.scale.log_unit else "back-transformed mean" if say.scale.transformed else "mean"


def _two_groups(effect: answers.GroupEffect, contrast: Contrast, say: Phrases) -> str:
    factor = say.labels.effect(effect.test.term)
    second = f"the control, {contrast.second}" if effect.control else contrast.second
    if effect.differing:
        text = f"{say.subject} is {_direction(contrast, say)} for {factor} {contrast.first} than for {second}:"
    else:
        text = f"{say.subject} shows no clear difference between {factor} {contrast.first} and {second}:"
    means = [effect.means.get(level) for level in (contrast.first, contrast.second)]
    if (
        means[0]
        and means[1]
        and not any(mean.runs_off and len(say.model.spec.predictors) > 1 for mean in means if mean)
    ):
        kind = _kind_of_mean(say)
        text += f" {kind + 's ' if kind else ''}{say.value(means[0])} against {say.value(means[1])},"
    return f"{text} {say.difference(contrast)}."


def _against_control(effect: answers.GroupEffect, say: Phrases) -> str:
    control = effect.means.get(effect.control)
    level = f" ({_kind_of_mean(say)} {say.value(control)})".replace("( ", "(") if control else ""
    text = f"Each {say.labels.effect(effect.test.term)} was compared with the control, {effect.control}{level}."
    for contrast in effect.differing[:_MOST_PAIRS]:
        text += f" {say.subject} is {_direction(contrast, say)} for {contrast.first}: {say.difference(contrast)}."
    if further := [f"{each.first} ({_direction(each, say)})" for each in effect.differing[_MOST_PAIRS:]]:
        text += f" It also differs for {listing(further, _MOST_NAMED)}."
    others = [contrast for contrast in effect.contrasts if not any(contrast is each for each in effect.differing)]
    if len(others) > _MOST_PAIRS:
        return f"{text} There is no clear difference for {listing((each.first for each in others), _MOST_NAMED)}."
    sized = "; nor for ".join(f"{each.first}, with {say.difference(each)}" for each in others)
    return f"{text} There is no clear difference in {say.subject} for {sized}." if others else text


def _pairs(effect: answers.GroupEffect, say: Phrases) -> str:
    differing = effect.differing
    if not differing:
        return (
            " No single pair differs clearly, allowing for the number of pairs."
            if effect.clear and effect.contrasts
            else ""
        )
    sized = [
        f"{each.first} is {_direction(each, say)} than {each.second}, with {say.difference(each)}" for each in differing
    ]
    verb = "differs" if len(differing) == 1 else "differ"
    tally = f"{len(differing):,} of the {len(effect.contrasts):,} pairs {verb} clearly"
    if len(differing) <= _MOST_PAIRS:
        return f" {tally}: {'; '.join(sized)}."
    groups: dict[str, list[str]] = {}
    for level, mean in reversed(effect.means.items()):
        groups.setdefault(mean.letters, []).append(level)
    if effect.test.df < len(effect.means) <= 2 * _MOST_NAMED and all(len(letters) == 1 for letters in groups):
        tally += f", in the order {' > '.join(', '.join(levels) for levels in groups.values())}"
    return f" {tally}. Most clearly, {sized[0]}."


def _groups(effect: answers.GroupEffect, say: Phrases) -> str:
    if len(effect.contrasts) == effect.test.df == 1:
        return _two_groups(effect, effect.contrasts[0], say)
    if effect.control:
        return _against_control(effect, say)
    test = say.test(effect.test)
    if welch := effect.welch:
        test = f"Welch's F = {numbers.statistic(welch.statistic)}, {numbers.p_clause(welch.p_value)}"
    verb = "differs" if effect.clear else "shows no clear overall difference"
    text = f"{say.subject} {verb} between the levels of {say.labels.effect(effect.test.term)} ({test})"
    means = list(effect.means.values())
    if len(means) == effect.test.df + 1 and means[0].own.estimate != means[-1].own.estimate:
        low, high = (f"{say.value(mean)} for {mean.level}" for mean in (means[0], means[-1]))
        kind = _kind_of_mean(say)
        text += f": {f'the {kind}' if kind else 'it'} runs from {low} to {high}"
    return f"{text}.{_pairs(effect, say)}"


def _slopes(effect: answers.Interaction, say: Phrases) -> str:
    other = say.labels.effect(effect.others[0])
    slopes = [slope for slope in effect.slopes if slope.printable]
    step, units = say.step(parse(effect.varied))
    if len(slopes) > _MOST_SIMPLE_EFFECTS:
        step += f", at the extremes of {len(slopes):,} levels"
        ordered = sorted((slope for slope in slopes if not slope.flag), key=lambda slope: slope.estimate)
        slopes = ordered[:1] + ordered[1:][-1:]
    sized = [
        f"for {other} {each.level}, the {say.slope_kind(each, units)} is {say.slope(each, units)}" for each in slopes
    ]
    return f" {sentence(step)}: {'; '.join(sized)}." if sized else ""


def _simple_effects(contrasts: list[Contrast], varied: str, other: str, most: int, say: Phrases) -> str:
    """`varied` within the levels of `other` or, if that is a number, at its mean."""
    contrasts = [contrast for contrast in contrasts if contrast.printable]
    (column, *_), name = say.labels.columns(other), say.labels.effect(other)
    at_mean = ""
    if column in say.model.held and not any(contrast.within for contrast in contrasts):
        at_mean = f"the mean {say.labels.short(column)} of {say.place(column, say.model.held[column])}"
    text = ""
    if len(contrasts) > most:
        clear = [contrast for contrast in contrasts if contrast.p_value < 1 - say.level]
        tally = f"{len(clear):,} of the {len(contrasts):,} comparisons of {say.labels.effect(varied)}"
        where = f"At {at_mean}" if at_mean else f"Within the levels of {name}"
        text = f" {where}, {tally} {'is' if len(clear) == 1 else 'are'} clear."
        contrasts = sorted(clear, key=lambda contrast: contrast.p_value)[:1]
    for each in contrasts:
        where = f"At {at_mean}" if at_mean else f"For {name} {each.within}"
        text += f" {where}, {each.first} against {each.second} gives {say.difference(each)}."
    return text


def _interaction(effect: answers.Interaction, say: Phrases) -> str:
    varied = say.labels.effect(effect.varied)
    others = listing(map(say.labels.effect, effect.others))
    test = say.test(effect.test)
    subject = say.subject[0].lower() + say.subject[1:] if say.model.family.words.response_prefix else say.subject
    if effect.nested:
        verb = "varies" if effect.clear else "does not vary clearly"
        text = f"Allowing for {others}, {subject} {verb} with {varied} ({test})."
    elif effect.clear:
        jointly = " together" if len(effect.others) > 1 else ""
        text = f"The effect of {varied} on {subject} depends on {others}{jointly} ({test})."
    else:
        text = f"There is no clear sign that the effect of {varied} on {subject} depends on {others} ({test})."
    text += _slopes(effect, say) if effect.slopes else ""
    text += _simple_effects(effect.contrasts, effect.varied, effect.others[0], _MOST_SIMPLE_EFFECTS, say)
    return text + _simple_effects(effect.converse, effect.others[0], effect.varied, 2, say)


def effect_sentence(effect: answers.Effect, say: Phrases) -> str:
    match effect:
        case answers.LinearEffect():
            return ("Apart from the offset, " if effect.beside_offset else "") + _line(effect, say)
        case answers.CurvedEffect():
            return _curved(effect, say)
        case answers.GroupEffect():
            return _groups(effect, say)
        case answers.Interaction():
            return _interaction(effect, say)
    term = say.labels.effect(effect.test.term)
    if not effect.test.df:
        return f"The effect of {term} cannot be told apart from those of the other terms."
    if not effect.clear and not numbers.known(effect.test.p_value):
        return f"These rows allow no valid test of {term}."
    verb = "varies with" if effect.clear else "shows no clear relation to"
    return f"{say.subject} {verb} {term} ({say.test(effect.test)})."
