"""Telling what a person decided in a label file from what the model guessed."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal

from featcomb_app.datasets.examples import clean_label
from featcomb_app.datasets.list_files import Row, Table
from featcomb_app.errors import FeatcombError

logger = logging.getLogger(__name__)

# Spreadsheets save a tick box in their own language.
_YES = frozenset(
    {"yes", "y", "x", "1", "true", "ok", "done", "reviewed", "checked", "✓", "✔"}
    | {"ja", "oui", "si", "sí", "sim", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
)
_NO = frozenset({"", "no", "n", "0", "false", "nein", "non", "falsch", "faux", "falso", "onwaar"})
_NUMBER = re.compile(r"[+-]?(\d{1,20}([.,]\d{0,20})?|[.,]\d{1,20})(e[+-]?\d{1,3})?", re.ASCII)


def is_label_file(table: Table) -> bool:
    """Also when the ``predicted`` column was deleted: the labels are guesses still."""
    return "predicted" in table.columns or {"confidence", "status"} <= set(table.columns)


def decided_rows(table: Table, known_classes: Collection[str]) -> list[Row]:
    """The rows that were changed or marked reviewed, each class spelled as the other data spells it."""
    rows = [row for row in table.rows if row.cells["label"].strip() and (_is_changed(row) or _is_ticked(row))]
    logger.info(
        "%s: took %d row(s) that were changed or marked reviewed, and left out %d.",
        table.file,
        len(rows),
        len(table.rows) - len(rows),
    )
    if not rows and known_classes:
        logger.warning("%s adds nothing. Correct a row's label, or write yes under 'reviewed'.", table.file)
    if unclear := [row for row in table.rows if _mark(row) not in _YES | _NO and not _is_changed(row)]:
        logger.warning(
            "%s: left out %d row(s) with an unclear 'reviewed', such as %r on line %d. Write yes to confirm.",
            *(table.file, len(unclear), unclear[0].cells["reviewed"], unclear[0].line),
        )

    guessed = {clean_label(row.cells.get("predicted", "")) for row in table.rows} - {""}
    spellings = _spellings(table, {clean_label(row.cells["label"]) for row in rows}, known_classes or guessed)
    if known_classes:
        for label in sorted(set(spellings.values()).difference(known_classes)):
            logger.warning(
                "%s: %r is a class that the other data lacks. Check its spelling.", table.file, label
            )
    return [
        replace(row, cells=row.cells | {"label": spellings[clean_label(row.cells["label"])]}) for row in rows
    ]


def _spellings(table: Table, labels: set[str], classes: Collection[str]) -> dict[str, str]:
    lookalikes = defaultdict(list)
    for name in sorted(classes):
        lookalikes[_spreadsheet_value(name)].append(name)
    spellings = {}
    for label in sorted(labels):
        matches = [] if label in classes else lookalikes[_spreadsheet_value(label)]
        if len(matches) > 1:
            raise FeatcombError(
                f"{table.file}: the label {label!r} could be {' or '.join(map(repr, matches))}. "
                "Format the column as text and write the name in full."
            )
        if matches:
            logger.info("%s: reading the label %r as the class %r.", table.file, label, matches[0])
        spellings[label] = matches[0] if matches else label
    return spellings


def _is_changed(row: Row) -> bool:
    predicted = row.cells.get("predicted", "")
    if not predicted.strip():  # Only an unreadable image never had a guess.
        return row.cells.get("status", "").strip().lower() == "error"
    return _spreadsheet_value(row.cells["label"]) != _spreadsheet_value(predicted)


def _is_ticked(row: Row) -> bool:
    return _mark(row) in _YES


def _mark(row: Row) -> str:
    mark = clean_label(row.cells.get("reviewed", "")).strip().casefold()
    return mark.removesuffix(".0")  # As a data frame saves a column of ones and blanks.


def _spreadsheet_value(cell: str) -> str | Decimal:
    """What stays the same when a spreadsheet saves 007 as 7, 1.50 as 1,5, true as TRUE or '-a as -a."""
    text = clean_label(cell).lstrip("'").casefold()
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text
