"""Which columns of a list hold its images, its labels, its masks and its splits."""

import logging
from collections.abc import Callable

from featcomb_app.datasets import headers
from featcomb_app.datasets.examples import SPLIT_NAMES, Reading
from featcomb_app.datasets.find import is_named_as_image
from featcomb_app.datasets.good_class import sounds_good
from featcomb_app.datasets.headers import is_id_header, named
from featcomb_app.datasets.tables import Table
from featcomb_app.datasets.tags import is_yes_or_no
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import plain_name

logger = logging.getLogger(__name__)


def path_column(table: Table) -> str:
    """One that is named so, else one of file names, else the ids that differ most, else the first."""
    columns = [column for column in table.columns if column not in named(table.columns, headers.MASK_HEADERS)]
    found = named(columns, headers.PATH_HEADERS)
    files = [
        column
        for column in columns
        if mostly(table, column, is_named_as_image) or any(column in row.images for row in table.rows)
    ]
    if found := [column for column in found if column in files or column == "path"] or files or found:
        return found[0]
    others = [
        column
        for column in columns
        if plain_name(column) not in headers.RESERVED_HEADERS + headers.REMARK_HEADERS
    ]
    if ids := list(filter(is_id_header, others)):
        return max(ids, key=lambda column: len(set(table.filled(column))))
    return (others or table.columns)[0]


def mask_column(table: Table) -> str | None:
    """A column ``mask`` of yes and no is about faces."""
    columns = named(table.columns, headers.MASK_HEADERS)
    return next((column for column in columns if not mostly(table, column, is_yes_or_no)), None)


def target_columns(table: Table, reading: Reading) -> list[str] | None:
    """Those that `reading` names, or None if it names none or one is not there."""
    found = [
        [name] if name in table.columns else named(table.columns, (plain_name(name),))
        for name in reading.target
    ]
    return [columns[0] for columns in found] if found and all(found) else None


def label_columns(table: Table, reading: Reading) -> list[str]:
    """One column; for tags maybe several, and for anomalies maybe none."""
    if len(reading.target) > 1 and not reading.task.is_multilabel:
        raise FeatcombError("--target names several columns. Name one, or learn them all with --task tags.")
    if columns := target_columns(table, reading):
        return columns
    is_review = {"label", "reviewed"} <= set(table.columns)
    if reading.target and not reading.target_is_remembered and not is_review:
        lacking = [name for name in reading.target if not named(table.columns, (plain_name(name),))]
        raise FeatcombError(f"{table} has no column {_listed(lacking)}. It has {_listed(table.columns)}.")

    columns = usual_label_columns(table, reading) or _possible_label_columns(table, reading)
    if not columns and reading.task.is_supervised:
        raise FeatcombError(
            f"{table} has no column of labels, only {_listed(table.columns)}. Add one that is headed 'label' "
            "or named by --target. If all the images are good, use --task anomaly."
        )
    are_tags = reading.task.is_multilabel and all(mostly(table, column, is_yes_or_no) for column in columns)
    if len(columns) > 1 and not are_tags:
        raise FeatcombError(f"The labels of {table} could be in {_listed(columns)}. Choose with --target.")
    if columns and not named(columns, headers.LABEL_HEADERS):
        logger.info("%s: taking the labels from %s.", table, _listed(columns))
    return columns


def usual_label_columns(table: Table, reading: Reading) -> list[str]:
    """Those whose names say that they hold the labels."""
    task = reading.task
    columns = named(table.columns, task.headers) or named(table.columns, headers.LABEL_HEADERS)
    columns = [one for one in columns if mostly(table, one, task.could_be_label) or not table.filled(one)]
    combinations = {tuple(row.cells[column] for column in columns) for row in table.rows}
    say_the_same = all(len(set(cells)) == len(combinations) for cells in zip(*combinations, strict=True))
    return columns[:1] if say_the_same or columns[0] == "label" else columns


def _possible_label_columns(table: Table, reading: Reading) -> list[str]:
    taken = {path_column(table), mask_column(table), "group", "split", "reviewed", "confidence"}
    columns = [
        column
        for column in table.columns
        if column not in taken
        and plain_name(column) not in headers.REMARK_HEADERS + headers.PATH_HEADERS
        and table.filled(column)
    ]
    if not reading.task.is_supervised:  # Other columns are as likely to be a camera's name or a date.
        return [
            column
            for column in columns
            if any(map(sounds_good, table.filled(column))) or mostly(table, column, is_yes_or_no)
        ]
    columns = [column for column in columns if not is_id_header(column)] or columns
    return [column for column in columns if mostly(table, column, reading.task.could_be_label)] or columns


def split_values(table: Table, column: str) -> list[str] | None:
    """Each row's train, val, test or blank; None if the column holds something else."""
    cells = [row.cells.get(column, "").strip().lower() for row in table.rows]
    if not SPLIT_NAMES.keys() & cells:
        return None
    if column != "split" and not mostly(table, column, lambda cell: cell.lower() in SPLIT_NAMES):
        return None
    for row, cell in zip(table.rows, cells, strict=True):
        if cell and cell not in SPLIT_NAMES:
            raise FeatcombError(
                f"{table.place(row)}: {row.cells[column]!r} in the column {column!r} is not a split. "
                "Write train, val or test."
            )
    return [SPLIT_NAMES.get(cell, "") for cell in cells]


def mostly(table: Table, column: str, holds: Callable[[str], object]) -> bool:
    cells = table.filled(column)
    return 2 * sum(bool(holds(cell)) for cell in cells) > len(cells)


def _listed(columns: list[str]) -> str:
    return ", ".join(map(repr, columns))
