"""Cells that a spreadsheet would run as formulas, kept as text by a leading apostrophe."""

import re

# Apostrophes already in front are skipped over, so that a name which looks guarded is guarded again.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def as_text(cell: str) -> str:
    """
    >>> as_text("=1+1"), as_text("cat")
    ("'=1+1", 'cat')
    """
    return "'" + cell if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`. A cell whose apostrophe a spreadsheet dropped is returned as it is."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
