"""Why a cell is not the number or date that its column calls for, and what to do about it."""

import re

from fitbook.words import fold, quote

NO_VALUE = ("", "NA", "NaN", "nan")
NEVER_CALCULATED = "=(never calculated)"  # stands in a workbook's cell for a formula that has no result
RECALCULATE = (
    "it holds a formula that was never calculated, so the file has no value for it. Open the workbook in Excel or "
    "LibreOffice, recalculate it (Ctrl+Alt+F9 or Ctrl+Shift+F9) and save it."
)
AMBIGUOUS_NUMBER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}( ?%)?$"
BELOW_BOUND = r"^[<≤]=? ?[+−-]?[\d.,]*\d([eE][+-]?\d+)? ?%?$"
ABOVE_BOUND = BELOW_BOUND.replace("<≤", ">≥")
LONG_INTEGER = r"^[+-]?\d{16,}$"
_NUMERIC_DATE = r"\d{1,2}[/.-]\d{1,2}[/.-]\d\d"
_MINUTES_AND_SECONDS = r"^[+−-]?\d+:[0-5]\d[.,]\d+$"
_NUMBER_OR_PERCENTAGE = r"^[+−-]?\d*[.,]?\d+\s?%?$"
_UNIT = r"^[$€£]\s?[+-]?[\d.,]+$|^[+-]?[\d.,]*\d\s?(%|[^\W\d]|°)\S*$"


def why_unreadable(text: str, column: str, kind: str, day_first: bool | None, mixed_percent: bool) -> str:
    shown = quote(text)
    if fold(text) == fold(column):
        return f"the header {shown} is repeated among the data. Delete that line, or split the file there."
    if kind == "factor":
        return f"{shown} is text, and a number is needed here. If it means no value, list it under missing."
    if kind != "number":
        if re.match(_NUMERIC_DATE, text) and day_first is None:
            return f"{shown} could be day/month or month/day. Set dates: day_first or dates: month_first."
        if kind == "time" and re.match(_MINUTES_AND_SECONDS, text):
            return f"{shown} looks like minutes:seconds. If the whole column is, set times: minutes_seconds."
        return f"{shown} is not a {kind} like the rest of the column. If it means no value, list it under missing."
    if mixed_percent and re.match(_NUMBER_OR_PERCENTAGE, text):
        return (
            f"{shown} is in a column that mixes percentages with bare numbers, so its scale is unclear. "
            "Write % in every cell or in none."
        )
    if re.match(AMBIGUOUS_NUMBER, text.replace("−", "-")):
        return f'{shown} could have a decimal mark or a thousands separator. Set decimal: "," or decimal: ".".'
    if re.match(LONG_INTEGER, text):
        return f"{shown} has more digits than can be computed with. Subtract the column's first value in the file."
    if re.match(BELOW_BOUND, text) or re.match(ABOVE_BOUND, text):
        return (
            f"{shown} is a bound, not a number. If it is the response of a linear model, set censored: true. "
            "Leaving such rows out would bias the fit."
        )
    if re.match(_UNIT, text):
        return f"{shown} has a unit or other text beside the number. Remove it, or list the column under factors."
    return (
        f"{shown} is not a number. If it means no value, add missing: [{shown}]; "
        "if the column is categorical, list it under factors."
    )
