"""The section on a dataset's plates: their maps, and their controls."""

from fitbook.prepare.dataset import Origin
from fitbook.render.document import Block, Figures, Paragraph
from fitbook.render.figures.plate import plate_figure
from fitbook.render.tabulate import decimals, number, tabulate, whole, words
from fitbook.results.findings import ModelFindings
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.words import count

_MOST_MAPS = 12


def z_prime_sentence(origin: Origin) -> str:
    values = [plate.z_prime for plate in origin.controls if plate.z_prime is not None and numbers.known(plate.z_prime)]
    if len(values) < 2:
        return "".join(f"The controls give a Z′ of {numbers.readable(value, 2)}." for value in values)
    low, high = (numbers.readable(pick(values), 2) for pick in (min, max))
    return f"Over {len(values):,} sets of controls, Z′ runs from {low} to {high}."


def _controls_table(origin: Origin) -> Block:
    columns = [
        words("Plate", lambda row: row.plate),
        whole("Zero: n", lambda row: row.n_zero),
        number("Mean", lambda row: row.mean_zero),
        number("SD", lambda row: row.sd_zero),
        whole("Hundred: n", lambda row: row.n_hundred),
        number("Mean", lambda row: row.mean_hundred),
        number("SD", lambda row: row.sd_hundred),
        decimals("Z′", lambda row: row.z_prime, 2),
    ]
    note = "A Z′ of 0.5 or more is the usual mark of a good assay." if z_prime_sentence(origin) else ""
    return tabulate("Controls", origin.controls, columns, note, "plates")


def _maps(origin: Origin, models: list[ModelFindings], labels: Labels) -> list[Block]:
    if not (plates := origin.plates) or not origin.wells:
        return []
    flagged = {row for model in models for row in model.flagged_rows}
    # Of very many plates, those with something to see.
    notable = {int(origin.wells.plates[row - 1]) for row in (*flagged, *plates.rows.excluded)}
    chosen = sorted(sorted(range(len(plates)), key=lambda index: index not in notable)[:_MOST_MAPS])
    column = plates.rows.readings[0]
    figures = []
    for plate in map(plates.map, chosen):
        title = f"Plate {plate.name}" if len(plates) > 1 else "The plate"
        figures.append(plate_figure(plate, column, labels.full(column), flagged, title))
    note = f"{len(chosen)} of {count(len(plates), 'plate')} are drawn, first those with flagged or excluded wells."
    return [Figures(figures), *([Paragraph(note, "note")] if len(chosen) < len(plates) else [])]


def plate_blocks(origin: Origin, models: list[ModelFindings], labels: Labels) -> list[Block]:
    return [*_maps(origin, models, labels), *([_controls_table(origin)] if origin.controls else [])]
