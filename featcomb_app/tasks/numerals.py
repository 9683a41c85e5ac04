"""Numbers as people write them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Sequence

from featcomb_app.errors import FeatcombError

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"})
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_FORMS = {
    decimal: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{grouping}]\d{{3}})+)([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?",
        re.ASCII | re.IGNORECASE,
    )
    for decimal, grouping in (".,", ",.")
}


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def is_number(cell: str) -> bool:
    return bool(_values(cell))


def read_numbers(cells: Sequence[tuple[str, str]], *, commas_are_decimal: bool = False) -> list[float]:
    """The value of each cell, given with its place. The other cells settle what ``1,234`` means.

    >>> read_numbers([("1,234", "line 2"), ("-0,5", "line 3")])
    [1.234, -0.5]
    """
    readings = [_values(cell) for cell, _ in cells]
    marks = {mark for values in readings if len(values) == 1 for mark in values}
    numbers = []
    for values, (cell, place) in zip(readings, cells, strict=True):
        if not values:
            raise FeatcombError(f"{place}: {cell!r} is not a number. Write a plain one, without a unit.")
        possible = set(values.values())
        if len(possible) > 1:
            if "." in cell and "," not in marks:
                possible = {values["."]}
            elif "," in cell and (len(marks) == 1 or (not marks and commas_are_decimal)):
                possible = {values[min(marks, default=",")]}
        if len(possible) > 1:
            raise FeatcombError(
                f"{place}: {cell!r} could be {min(possible):g} or {max(possible):g}. "
                "Write the column with one kind of decimal mark, and no mark between thousands."
            )
        numbers.append(possible.pop())
    return numbers


def _values(cell: str) -> dict[str, float]:
    """By each decimal mark with which the cell is a number."""
    text = _SPACED_THOUSANDS.sub("", " ".join(cell.split()).lstrip("'").replace("\u2212", "-"))
    values = {
        mark: float(text.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, form in _FORMS.items()
        if form.fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}
