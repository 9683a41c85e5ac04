"""What a spreadsheet does to cells: it runs formulas, and rewrites whatever looks like a number or a date."""

import re
from collections import Counter
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

# Apostrophes already in front are skipped over, so that a name which looks guarded is guarded again.
# The review page uses this pattern too, so it must mean the same in JavaScript.
FORMULA = re.compile(r"'*(?:[\t\r\n]|[\s\x1c-\x1f\x85]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
# Spreadsheets save a tick box in their own language.
_YES = frozenset(
    {"yes", "y", "x", "1", "true", "t", "ok", "done", "reviewed", "checked", "present", "✓", "✔"}
    | {"ja", "oui", "si", "sí", "sim", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
)
_NO = frozenset(
    {"no", "n", "0", "false", "f", "absent", "nein", "nee", "non", "não", "falsch", "faux", "falso", "onwaar"}
)
_NUMBER = re.compile(r"[+-]?(\d{1,40}([.,]\d{0,20})?|[.,]\d{1,20})(e[+-]?\d{1,3})?", re.ASCII)
_MONTHS = (
    *("jan(uary)?|ene", "feb(ruary)?|févr?|fev", "mar(ch|s)?|mrz|mär|mrt", "apr(il)?|avr|abr", "ma[yig]|mei"),
    *("june?|juin|giu", "july?|juil|lug", "aug(ust)?|août|ago", "sep(t|tember)?|set"),
    *("oct(ober)?|okt|out|ott", "nov(ember)?", "dec(ember)?|dez|déc|dic"),
)
_REWRITTEN = re.compile(r"\d[.,]\d+E\+\d\d|\d\d?-[A-Z][a-z]{2}|[A-Z][a-z]{2}-\d\d")
_DIGITS_KEPT = 15


def as_text(cell: str) -> str:
    """
    >>> as_text("=1+1"), as_text("cat")
    ("'=1+1", 'cat')
    """
    return "'" + cell if FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`. A cell whose apostrophe a spreadsheet dropped is returned as it is."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def yes_or_no(cell: str) -> bool | None:
    mark = re.sub(r"[.,]0+$", "", cell.strip().casefold())  # As a data frame saves ones among blanks.
    return True if mark in _YES else False if mark in _NO else None


def saved_value(cell: str) -> str | Decimal:
    """What stays the same when a spreadsheet saves 007 as 7, 1.50 as 1,5, true as TRUE or '-a as -a."""
    text = cell.strip().lstrip("'").casefold()
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def could_become(name: str, cell: str) -> bool:
    """Whether a spreadsheet could have saved `name` as `cell`.

    >>> could_become("1-2", "2-Jan"), could_become("4006381333931", "4.00638E+12"), could_become("1-2", "2-1")
    (True, True, False)
    """
    before, after = saved_value(name), saved_value(cell)
    if before == after:
        return True
    if isinstance(before, Decimal) and isinstance(after, Decimal):
        digits = len(after.as_tuple().digits) if "e" in cell.lower() else _DIGITS_KEPT
        return any(
            Context(digits, way).create_decimal(before) == after for way in (ROUND_HALF_UP, ROUND_DOWN)
        )
    written, saved = _date_parts(name), _date_parts(cell)
    has_other_form = re.sub("[0-9]", "", name) != re.sub("[0-9]", "", cell)
    is_saved_date = saved.total() == 3 or any(map(str.isalpha, cell))
    return bool(written) and written <= saved and is_saved_date and has_other_form


def looks_rewritten(cell: str) -> bool:
    """In a form that only spreadsheets write, and from which the original can't be told."""
    return bool(_REWRITTEN.fullmatch(cell)) and ("+" in cell or bool(_date_parts(cell)))


def _date_parts(text: str) -> Counter[int]:
    """Day, month and year in any order, as the order goes by the country. Empty for what is no date."""
    parts = []
    for word in re.findall(r"[0-9]+|[^0-9\s./:-]+", text.lower()):
        months = (number for number, names in enumerate(_MONTHS, start=1) if re.fullmatch(names, word))
        parts.append(int(word) % 100 if re.fullmatch(r"[0-9]|(19|20)?[0-9]{2}", word) else next(months, -1))
    is_date = 2 <= len(parts) <= 3 and min(parts) >= 0 and not _NUMBER.fullmatch(text)
    return Counter(parts if is_date else [])
