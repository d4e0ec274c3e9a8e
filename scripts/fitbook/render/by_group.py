"""The overview of a dataset whose models were fitted to each of several groups."""

from collections import Counter
from dataclasses import replace
from statistics import median

from fitbook.findings import GroupFindings, ModelFindings
from fitbook.render import numbers
from fitbook.render.attention import attention
from fitbook.render.calibration_tables import unknown_rows, unknowns_table
from fitbook.render.document import Block, Figures, Paragraph, Table
from fitbook.render.figures.chart import THIRD
from fitbook.render.figures.fits import fit_figure
from fitbook.render.figures.groups import forest_figure
from fitbook.render.labels import Labels
from fitbook.render.model_tables import ModelTables
from fitbook.render.overview import STATUSES
from fitbook.render.sentences import KeyEstimate, dose_unit, instead_of_number, key_estimates, unknowns_sentence
from fitbook.render.tabulate import ESTIMATE, confidence, number, tabulate, whole, words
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

    def sentence(self) -> str:
        statuses = Counter(model.status["status"] for model in self.models.values())
        trouble = listing(f"{statuses[status]:,} {status}" for status in STATUSES[:2] if statuses[status])
        text = (
            f"Model {self.name} was fitted to each {self.by}: "
            f"{count(len(self.models), 'group')}{f', of which {trouble}' if trouble else ''}."
        )
        for label, found in list(self.estimates.items())[:1]:
            usable = {group: item.row for group, item in found.items() if not item.row["flag"]}
            if usable:
                low, high = (pick(usable, key=lambda group: usable[group]["estimate"]) for pick in (min, max))
                unit = dose_unit(self.models[low], self.labels) if found[low].is_dose else ""
                text += (
                    f" {label} runs from {numbers.estimate(usable[low])}{unit} ({low}) to "
                    f"{numbers.estimate(usable[high])}{unit} ({high})"
                )
                text += (
                    (
                        ", with a median of "
                        f"{numbers.significant(median(row['estimate'] for row in usable.values()))}{unit}"
                    )
                    if len(usable) > 4
                    else ""
                ) + "."
            if flags := Counter(item.row["flag"] for item in found.values() if item.row["flag"]):
                flat = flags.pop("no_effect", 0)
                text += f" There is no dose effect in {count(flat, 'group')}." if flat else ""
                text += f" In {count(flags.total(), 'group')} the data do not support a value." if flags else ""
        return text + unknowns_sentence([row for model in self.models.values() for row in model.rows("unknowns")])

    def warnings(self, named: bool) -> list[Paragraph]:
        """Each warning once, with the groups that have it."""
        groups: dict[str, list[str]] = {}
        for group, items in self.attention.items():
            for item in items if not self.models[group].passed_over else ():
                groups.setdefault(item.text, []).append(group)
        prefix = f"{self.name}, " if named else ""
        return [Paragraph(f"{prefix}{listing(names, 4)}: {text}", "warn") for text, names in groups.items()]

    def unknowns(self) -> Table:
        tables = {group: ModelTables(model, self.labels, self.level) for group, model in self.models.items()}
        rows = [row | {"group": group} for group, own in tables.items() for row in unknown_rows(own)]
        return unknowns_table(next(iter(tables.values())), rows, self.by)

    def figures(self) -> list[Figures]:
        figures = []
        for label, found in list(self.estimates.items())[:3]:
            usable = [(group, item.row) for group, item in found.items() if not item.row["flag"]]
            if usable:
                is_dose, model = found[usable[0][0]].is_dose, self.models[usable[0][0]]
                usable.sort(key=lambda pair: pair[1]["estimate"] * is_dose)
                unit = dose_unit(model, self.labels).strip() if is_dose else ""
                caption = (
                    f"{label} of model {self.name} for each {self.by}, with {numbers.percent(self.level)} intervals."
                )
                caption += (
                    f" Left out, with no usable value: {count(len(self.models) - len(usable), 'group')}."
                    if len(usable) < len(self.models)
                    else ""
                )
                names, rows = zip(*usable)
                on_log_axis = is_dose and all(row["conf_low"] > 0 for row in rows)
                figures.append(
                    Figures(
                        [
                            forest_figure(
                                f"{self.name}-{label}-by-group",
                                names,
                                rows,
                                label + (f" ({unit})" if unit else ""),
                                caption,
                                on_log_axis,
                            )
                        ]
                    )
                )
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
            number("R²", "r_squared", numbers.share),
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
