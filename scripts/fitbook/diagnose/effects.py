"""What to say of a sum of terms: one statement for each term that no other contains."""

import math
from collections.abc import Iterator
from dataclasses import replace

from fitbook.expressions.formula import term_label
from fitbook.expressions.nodes import Node, is_call, names
from fitbook.infer.course import course
from fitbook.infer.hypotheses import loss_without, term_test
from fitbook.infer.own_scale import add_ratios
from fitbook.models.design import Design
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.results import answers
from fitbook.results.answers import Effect, Statement
from fitbook.results.estimates import Contrast, Estimate, ResponseScale
from fitbook.results.findings import FitFindings
from fitbook.results.measures import TermTest

_MOST_IN_FULL = 5
_LARGEST_LOG_RATIO = math.log(1000)
_FEW = 3  # with no more effects than this, even the unclear ones are given in full
_BLOCKS = 8  # a factor with more levels, beside other terms, is likely to be there only to be adjusted for


def top_terms(design: Design, tests: list[TermTest]) -> list[list[int]]:
    """The terms, gathered by the columns that they use, without those whose columns are only part of another's.

    x and I(x^2) are one effect, and neither x nor g has one of its own beside x:g.
    """
    blocks: dict[frozenset[str], list[int]] = {}
    for index, term in enumerate(design.formula.terms):
        if len(term) > 1 and not tests[index].df:
            continue  # an interaction that is wholly aliased hides nothing
        blocks.setdefault(frozenset(name for variable in term for name in names(variable)), []).append(index)
    return [terms for columns, terms in blocks.items() if not any(columns < other for other in blocks)]


class Effects:
    def __init__(self, fit: Fit[Design], found: FitFindings, scale: ResponseScale, level: float) -> None:
        self.fit = fit
        self.design = fit.model
        self.found = found
        self.scale = scale
        self.alpha = 1 - level  # so that the words agree with the intervals beside them

    def _test(self, terms: list[int]) -> TermTest:
        """Of dropping these terms from the whole model."""
        row = self.found.anova[terms[-1]]
        if len(terms) == 1 and (self.fit.spec.anova != 1 or terms[0] == len(self.design.formula.terms) - 1):
            return row
        return term_test(self.fit, row.term, loss_without(self.fit, terms))

    def _is_clear(self, test: TermTest) -> bool:
        return test.p_value < self.alpha or (self.fit.untestable and test.df > 0)

    def _contrasts(self, term: str) -> list[Contrast]:
        return [contrast for contrast in self.found.contrasts if contrast.term == term]

    def _groups(self, test: TermTest) -> Effect:
        own = (mean for mean in self.found.means if mean.term == test.term and not math.isnan(mean.own.estimate))
        effect = answers.GroupEffect(
            test, self._is_clear(test), {m.level: m for m in sorted(own, key=lambda m: m.own.estimate)}
        )
        effect.contrasts = self._contrasts(test.term)
        clear = (contrast for contrast in effect.contrasts if contrast.p_value < self.alpha)
        effect.differing = sorted(clear, key=lambda contrast: -abs(contrast.statistic))
        if effect.contrasts and self.fit.spec.contrasts == "dunnett":
            effect.control = effect.contrasts[0].second
        if self.fit.spec.contrasts == "games_howell":
            effect.welch = next((check for check in self.found.checks if check.check is CheckName.WELCH), None)
            effect.clear = effect.welch.p_value < self.alpha if effect.welch else bool(effect.differing)
        return effect

    def _is_beyond_ratios(self, slope: Estimate) -> bool:
        """Where a unit is far more than the data span, as a mole is, the ratio for one unit says nothing."""
        return abs(slope.estimate * (self.scale.log_unit or 0)) > _LARGEST_LOG_RATIO

    def _line(self, test: TermTest, variable: Node, column: int) -> Effect:
        slope = replace(self.found.coefficients[column])
        add_ratios(self.scale, [slope])
        on_own_scale = self.fit.link.is_log or (
            not self.fit.link.scale and (self.scale.log_unit or not self.scale.transformed)
        )
        columns = names(variable)
        if self._is_beyond_ratios(slope):
            slope.back = None
            on_own_scale = False
        path = None if on_own_scale or len(columns) > 1 else course(self.fit, self.scale, columns[0])
        # Rounding error in an exact fit is no trend.
        moves = not self.fit.untestable or test.sum_sq > 1e-20 * self.found.measures.ss_total
        in_offset = any(set(columns) & set(names(offset)) for offset in self.design.formula.offsets)
        return answers.LinearEffect(
            test,
            self._is_clear(test) and moves,
            variable,
            slope,
            None if in_offset else path,
            in_offset and not self.fit.is_rate,
        )

    def _interaction(self, test: TermTest, variables: tuple[Node, ...]) -> Effect:
        def levels(variable: Node) -> int:
            return len(self.design.levels[self.design.factors[variable]]) if variable in self.design.factors else 0

        terms = [set(term) for term in self.design.formula.terms]
        lacking = [variable for variable in variables if len(variables) == 2 and {variable} not in terms]
        # A number's slopes, or the factor of fewest levels, tell it in the fewest words.
        varied = min(lacking or variables, key=levels)
        others = [term_label((variable,)) for variable in variables if variable != varied]
        name = term_label((varied,))
        found = answers.Interaction(test, self._is_clear(test), name, others, bool(lacking))
        if len(others) == 1:
            found.slopes = [slope for slope in self.found.slopes if slope.term == f"{name} | {others[0]}"]
            if any(map(self._is_beyond_ratios, found.slopes)):
                found.slopes = [replace(slope, back=None) for slope in found.slopes]
            found.contrasts = self._contrasts(f"{name} | {others[0]}")
            # Beside a number, a factor's levels are compared at that number's mean.
            found.converse = [] if lacking else self._contrasts(others[0] if found.slopes else f"{others[0]} | {name}")
        return found

    def _effect(self, terms: list[int]) -> Effect:
        test = self._test(terms)
        variables = self.design.formula.terms[terms[-1]]
        columns = {name for variable in variables for name in names(variable)}
        own = self.design.columns_of(terms)
        if test.df > 1 and any(c.check is CheckName.HC3_ROWS and c.found for c in self.found.checks):
            return Effect(TermTest(test.term, test.df), False)
        if not test.df:
            return Effect(test, False)
        if len(variables) > 1 and len(columns) > 1:
            return self._interaction(test, variables)
        if len(terms) == 1 and variables[0] in self.design.factors:
            return self._groups(test)
        if len(own) == 1 and len(variables) == 1 and not is_call(variables[0], "poly", "ns"):
            return self._line(test, variables[0], own[0])
        if (
            len(columns) == 1
            and not columns & self.design.levels.keys()
            and (path := course(self.fit, self.scale, *columns))
        ):
            return answers.CurvedEffect(test, self._is_clear(test), path)
        return Effect(test, self._is_clear(test))

    def statements(self) -> Iterator[Statement]:
        def is_blocking(effect: Effect) -> bool:
            return isinstance(effect, answers.GroupEffect) and len(effect.means) > _BLOCKS and not effect.control

        effects = [self._effect(terms) for terms in top_terms(self.design, self.found.anova)]
        if len(effects) > _FEW:
            effects.sort(key=lambda effect: not (effect.clear or isinstance(effect, answers.Interaction)))
        effects.sort(key=is_blocking)
        unclear = []
        for place, effect in enumerate(effects):
            if effect.clear or len(effects) <= _FEW or isinstance(effect, answers.Interaction):
                yield effect if place < _MOST_IN_FULL else Effect(effect.test, effect.clear)
            elif not math.isnan(effect.test.p_value):
                unclear.append(effect.test)
        if unclear:
            yield answers.Unclear(unclear)
        yield answers.Overall(adjusted=len(effects) > 1)
