"""The overview of a dataset whose models were fitted to each of several groups."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from fitbook.findings import GroupFindings, ModelFindings
from fitbook.render import numbers
from fitbook.render.attention import attention
from fitbook.render.calibration_tables import unknown_rows, unknowns_table
from fitbook.render.document import Block, Figure, Figures, Paragraph, Table
from fitbook.render.figures.chart import THIRD
from fitbook.render.figures.fits import fit_figure
from fitbook.render.figures.groups import forest_figure
from fitbook.render.labels import Labels
from fitbook.render.model_tables import ModelTables
from fitbook.render.overview import STATUSES
from fitbook.render.sentences import KeyEstimate, dose_unit, instead_of_number, key_estimates, unknowns_sentence
from fitbook.render.tabulate import ESTIMATE, R_SQUARED, confidence, tabulate, whole, words
from fitbook.tables import Row
from fitbook.words import count, listing


class AcrossGroups:
    """One model in all groups."""

    def __init__(self, name: str, groups: list[GroupFindings], by: str, labels: Labels, level: float) -> None:
        self.name, self.by, self.labels, self.level = name, by, labels, level
        self.models: dict[str, ModelFindings] = {
            g.name: model for g in groups for model in g.models if model.name == name
        }
        self.attention = {
            group: [item for item in attention(model, labels) if item.tone == "warn"]
            for group, model in self.models.items()
        }
        self.estimates: dict[str, dict[str, KeyEstimate]] = {}
        for group, model in self.models.items():
            for estimate in key_estimates(model, labels):
                self.estimates.setdefault(estimate.label, {})[group] = estimate

    def _range(self, label: str, found: dict[str, KeyEstimate]) -> Iterator[str]:
        usable = {group: item.row for group, item in found.items() if not item.row["flag"]}
        if ranked := sorted(usable, key=lambda group: usable[group]["estimate"]):
            unit = dose_unit(self.models[ranked[0]], self.labels) if found[ranked[0]].is_dose else ""
            low, high = (f"{numbers.estimate(usable[group])}{unit} ({group})" for group in (ranked[0], ranked[-1]))
            yield f"{label} runs from {low} to {high}." if len(ranked) > 1 else f"{label} is {low}."
        if flat := sum(item.row["flag"] == "no_effect" for item in found.values()):
            yield f"There is no dose effect in {count(flat, 'group')}."
        if unsupported := len(found) - len(usable) - flat:
            yield f"In {count(unsupported, 'group')} the data do not support a value."

    def sentence(self) -> str:
        statuses = Counter(model.status["status"] for model in self.models.values())
        trouble = listing(f"{statuses[status]:,} {status}" for status in STATUSES[:2] if statuses[status])
        size = count(len(self.models), "group") + (f", of which {trouble}" if trouble else "")
        parts = [f"Model {self.name} was fitted to each {self.by}: {size}."]
        if self.estimates:
            parts += self._range(*next(iter(self.estimates.items())))
        unknowns = [row for model in self.models.values() for row in model.rows("unknowns")]
        return " ".join(parts) + unknowns_sentence(unknowns)

    def warnings(self, named: bool) -> list[Paragraph]:
        """Each warning once, with the groups that have it."""
        groups: dict[str, list[str]] = {}
        for group, items in self.attention.items():
            for item in items if not self.models[group].passed_over else ():
                groups.setdefault(item.text, []).append(group)
        prefix = f"{self.name}, " if named else ""
        return [Paragraph(f"{prefix}{self.by} {listing(names, 4)}: {text}", "warn") for text, names in groups.items()]

    def unknowns(self) -> Table:
        tables = {group: ModelTables(model, self.labels, self.level) for group, model in self.models.items()}
        rows = [row | {"group": group} for group, own in tables.items() for row in unknown_rows(own)]
        return unknowns_table(next(iter(tables.values())), rows, self.by)

    def _figure(self, label: str, usable: dict[str, KeyEstimate]) -> Figure:
        names, axis = list(usable), label
        if is_dose := usable[names[0]].is_dose:
            names.sort(key=lambda group: usable[group].row["estimate"])
            unit = dose_unit(self.models[names[0]], self.labels).strip()
            axis += f" ({unit})" if unit else ""
        caption = f"{label} of model {self.name} for each {self.by}, with {numbers.percent(self.level)} intervals."
        if absent := len(self.models) - len(usable):
            caption += f" Left out, with no usable value: {count(absent, 'group')}."
        rows = [usable[group].row for group in names]
        logarithmic = is_dose and all(row["conf_low"] > 0 for row in rows)
        return forest_figure(f"{self.name}-{label}-by-group", names, rows, axis, caption, logarithmic)

    def figures(self) -> list[Figures]:
        figures = []
        for label, found in list(self.estimates.items())[:3]:
            if usable := {group: item for group, item in found.items() if not item.row["flag"]}:
                figures.append(Figures([self._figure(label, usable)]))
        return figures

    def small_multiples(self) -> list[Block]:
        drawn = {group: model.series.trends for group, model in self.models.items() if model.series}
        figures = [
            replace(
                fit_figure(self.models[group], trends[0], self.labels, self.level, THIRD, group),
                name=f"{group}-{self.name}-small",
            )
            for group, trends in drawn.items()
            if len(trends) == 1
        ]
        caption = Paragraph(f"Model {self.name} in each group, on its own axes. Crosses are flagged rows.", "note")
        return [Figures(figures, 3), caption] if figures else []

    def _row(self, group: str, found: dict[str, KeyEstimate]) -> Row:
        model = self.models[group]
        row: Row = {"group": group, "status": model.status["status"]}
        row["warnings"] = None if model.failed else len(self.attention[group])
        row |= {} if model.failed else {key: model.measures().get(key) for key in ("n", "r_squared")}
        if group in found and (own := found[group].row)["flag"] in ("", "at_bound"):
            return own | row
        return row | ({"remark": instead_of_number(own, model, self.labels)} if group in found else {})

    def table(self, links: dict[str, str]) -> Table:
        label, found = next(iter(self.estimates.items()), ("", {}))
        rows = sorted((self._row(group, found) for group in self.models), key=lambda row: STATUSES.index(row["status"]))
        columns = [words(self.by, "group"), words("Status", "status")]
        columns += [
            whole("n", "n"),
            ESTIMATE._replace(header=label),
            confidence(self.level),
            R_SQUARED,
            whole("Warnings", "warnings"),
        ]
        table = tabulate(
            f"Model {self.name} by {self.by}",
            rows,
            [*columns, words("Remark", "remark")],
            file="status",
            marked=lambda row: row["status"] != "ok",
        )
        table.links = [links[row["group"]] for row in rows[: len(table.rows)]]
        return table
