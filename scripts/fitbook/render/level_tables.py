"""The tables of a model's means, contrasts and separate slopes."""

from fitbook.models.family import AnalysisName
from fitbook.render.document import TableBlock
from fitbook.render.model_tables import CONTRASTS, ModelTables
from fitbook.render.phrases import Phrases, ratio_name
from fitbook.render.tabulate import ERROR, ESTIMATE, P_VALUE, SIZE, TableColumn, confidence, tabulate, words
from fitbook.results.estimates import Flag
from fitbook.words import listing, sentence


def _name(tables: ModelTables, term: str) -> str:
    return " within each ".join(map(tables.labels.effect, tables.labels.sides(term)))


def _held(tables: ModelTables, term: str) -> str:
    """What the other predictors are held at."""
    say = Phrases(tables.model, tables.labels, tables.level)
    own = tables.labels.columns(term)
    held = [f"{tables.labels.short(n)} = {say.place(n, x)}" for n, x in tables.model.held.items() if n not in own]
    factors = [name for name in tables.spec.predictors if name not in (*own, *tables.model.kinds)]
    parts = [f"At {listing(held, 6)}, the mean{'s' if len(held) > 1 else ''} of the data."] if held else []
    parts += [f"The levels of {listing(map(tables.labels.short, factors), 6)} count equally."] if factors else []
    return " ".join(parts)


def _ratios(tables: ModelTables) -> list[TableColumn]:
    return [
        column.of(lambda row: row.back)
        for column in (ESTIMATE.titled(sentence(ratio_name(tables.model))), confidence(tables.level))
    ]


def means_table(tables: ModelTables, term: str) -> TableBlock:
    model = tables.model
    rows = [mean for mean in tables.fit.means if mean.term == term]
    name = _name(tables, term)
    header = tables.labels.response(model) if model.distribution.discrete or model.scale.transformed else "Mean"
    columns = [words(name, lambda row: row.level), SIZE, ESTIMATE.titled(header), ERROR, confidence(tables.level)]
    if model.scale.transformed:
        back = ESTIMATE.titled("Geometric mean" if model.scale.log_unit else "Back-transformed")
        columns = [*columns[:4], *(column.of(lambda row: row.back) for column in (back, confidence(tables.level)))]
    columns += [words("Group", lambda row: row.letters), tables.remark]
    note = _held(tables, term)
    caption = f"{'Adjusted means' if note else 'Means'} of {name}"
    if any(row.flag is Flag.ALIASED for row in rows):
        note += " An empty cell leaves some means undefined."
    return tabulate(caption, rows, columns, note.strip(), "means")


def contrasts_table(tables: ModelTables, term: str) -> TableBlock:
    model = tables.model
    rows = [contrast for contrast in tables.fit.contrasts if contrast.term == term]
    sides = tables.labels.sides(term)
    columns = [
        words(tables.labels.effect(sides[-1]), lambda row: row.within),
        words("Contrast", lambda row: row.contrast),
    ]
    if by_ranks := AnalysisName.RANKS in model.family.analyses:
        columns += [ESTIMATE.titled("Difference in mean rank"), ERROR]
    elif model.scale.log_unit:
        columns += _ratios(tables)
    else:
        on = model.link.scale or (tables.labels.of(model.spec.response) if model.scale.transformed else "")
        columns += [ESTIMATE.titled(f"Difference in {on}" if on else "Difference"), ERROR, confidence(tables.level)]
    columns += [*tables.own_df, tables.ratio, P_VALUE, tables.remark]
    together = f"within each {tables.labels.effect(sides[-1])}" if len(sides) > 1 else "together"
    notes = [f"{'The' if by_ranks else 'Intervals and'} p-values hold for all the comparisons {together}."]
    if any(test.term == term and test.in_interaction for test in tables.fit.anova):
        notes += ["The factor is part of an interaction, so these may hold nowhere else.", _held(tables, term)]
    caption = f"{CONTRASTS.get(model.spec.contrasts)} comparisons of {_name(tables, term)}"
    return tabulate(caption, rows, columns, " ".join(filter(None, notes)), "contrasts")


def slopes_table(tables: ModelTables, term: str) -> TableBlock:
    rows = [slope for slope in tables.fit.slopes if slope.term == term]
    varied, other = map(tables.labels.effect, tables.labels.sides(term))
    columns = [words(other, lambda row: row.level), ESTIMATE.titled("Slope"), ERROR, confidence(tables.level)]
    columns += [*_ratios(tables), P_VALUE, tables.remark]
    note = f"For each unit of {varied}."
    if set(tables.labels.columns(term)) <= tables.model.kinds.keys():
        note += f" The values of {other} are its quartiles."
    return tabulate(f"Slopes on {varied}, by {other}", rows, columns, f"{note} {_held(tables, term)}".strip(), "slopes")
