"""Labelled images from the rows of a list."""

import logging
import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from featcomb_app.datasets.columns import label_columns, mask_column, path_column, split_values
from featcomb_app.datasets.examples import Example, Part, Reading, name_within
from featcomb_app.datasets.find import images_in, is_named_as_image
from featcomb_app.datasets.label_rows import LEAVE_OUT
from featcomb_app.datasets.locating import file_at, locate, slashed
from featcomb_app.datasets.masks import with_masks
from featcomb_app.datasets.spreadsheet import looks_rewritten
from featcomb_app.datasets.tables import Row, Table
from featcomb_app.datasets.tags import merge_tags, read_tags
from featcomb_app.errors import FeatcombError
from featcomb_app.files import file_identity
from featcomb_app.tasks.labels import Label, clean_label, label_text, plain_name
from featcomb_app.tasks.numerals import is_missing
from featcomb_app.tasks.tags import joined_parts
from featcomb_app.tasks.task import Task

logger = logging.getLogger(__name__)

_BOXES = re.compile(r"[\d\s,;|.()\[\]-]+")


@dataclass(frozen=True)
class Listing:
    """A list, with each row's image: None where the row is a remark, a total or an id that fits no file."""

    table: Table
    sources: list[Any]
    #: Where its relative paths start.
    folders: list[Path]


def find_listed(table: Table, reading: Reading, also: Sequence[Path] = ()) -> Listing:
    """A missing image stays in the list, to be named and counted with the other unreadable ones."""
    column, folders = path_column(table), [*filter(None, [reading.images]), table.folder, *also]
    files = locate(table, column, folders)
    if not any(files) and not any(column in row.images for row in table.rows):
        row = next((row for row in table.rows if row.cells[column].strip()), table.rows[0])
        cause = "A spreadsheet has rounded the ids. " if looks_rewritten(row.cells[column]) else ""
        raise FeatcombError(
            f"None of the images in {table} exists, such as {row.cells[column]!r} under {column!r} on line "
            f"{row.line}. {cause}Head the column of paths or ids 'path', and name their folder with --images."
        )

    def source(row: Row, file: Path | None) -> Any:
        cell = row.cells[column]
        as_written = folders[0] / slashed(cell) if is_named_as_image(cell) else None
        return row.images.get(column, file or as_written)

    return Listing(table, list(map(source, table.rows, files)), folders)


def read_list(listing: Listing, reading: Reading) -> Part:
    table, columns = listing.table, label_columns(listing.table, reading)
    sources = dict(zip((row.line for row in table.rows), listing.sources, strict=True))
    rows = [row for row in table.rows if sources[row.line] is not None]
    _warn_of(table, [row for row in table.rows if sources[row.line] is None], "that name no image")
    if "reviewed" in table.columns and not reading.task.is_multilabel:  # Of decisions, the last one holds.
        rows = list({identity(sources[row.line]): row for row in rows}.values())
    left_out = tuple(sources[row.line] for row in rows if is_left_out(row))

    labelled, tags = read_labels(table, [row for row in rows if not is_left_out(row)], columns, reading)
    if not labelled and not left_out:
        raise FeatcombError(f"No row of {table} has a label. Fill in the label column.")
    splits = dict(zip(sources, split_values(table, "split") or [], strict=False))
    masks = mask_column(table)
    masks = None if masks in columns else masks
    mask_folders = [*filter(None, [reading.masks]), *listing.folders]
    examples = [
        replace(
            listed_example(row, sources[row.line], label, listing.folders[0], reading),
            mask=read_mask(table, row, masks, mask_folders),
            split=splits.get(row.line),
        )
        for row, label in labelled
    ]
    if reading.task.is_multilabel:
        examples = merge_tags(examples, lambda example: identity(example.source))
    examples = list({(identity(one.source), one.label, one.split): one for one in examples}.values())
    if all(example.file for example in examples):
        examples.sort(key=lambda example: Path(str(example)).as_posix())
    if reading.masks or not masks:
        places = sorted({example.file.parent for example in examples if example.file})
        beside = (path for place in places if place.is_dir() for path in images_in(place))
        if not any(example.mask is not None for example in examples):
            examples = with_masks(examples, listing.folders[0], reading.masks, beside)
    return Part(str(table), examples, True, tuple(columns), tags, left_out)


def read_labels(
    table: Table, rows: list[Row], columns: list[str], reading: Reading
) -> tuple[list[tuple[Row, Label]], tuple[str, ...]]:
    """The rows that have a label, with it; and the tags that have a column of their own."""
    task = reading.task
    if task.is_multilabel:
        labels, tags = read_tags(table, rows, columns)
        return list(zip(rows, labels, strict=True)), tags
    if task.default_label and not (columns and table.filled(columns[0])):
        logger.info("%s has no labels: taking all its images as %s.", table, task.default_label)
        return [(row, task.default_label) for row in rows], ()
    return read_column(table, rows, columns[0], task), ()


def read_column(
    table: Table, rows: list[Row], column: str, task: Task, known: Collection[str] = ()
) -> list[tuple[Row, Label]]:
    _warn_of(table, [row for row in rows if task.is_blank(row.cells[column])], "with no label", column)
    rows = [row for row in rows if not task.is_blank(row.cells[column])]
    cells = [(row.cells[column], table.place(row)) for row in rows]
    return list(zip(rows, task.parse(cells, known, table.delimiter), strict=True))


def without_joined_labels(part: Part, classes: set[str], all_labels: set[str]) -> Part:
    """A cell such as ``A, B``, made of other labels, is no class, unless it is one of the `classes`."""
    labels = {label_text(example.label) for example in part.examples}
    names = {name.casefold() for name in classes | all_labels}
    known = {label: [one.casefold() in names for one in joined_parts(label)] for label in labels - classes}
    known = {label: parts for label, parts in known.items() if len(parts) > 1}
    if not any(map(all, known.values())):
        return part
    joined = {label for label, parts in known.items() if any(parts)}
    kept = [example for example in part.examples if example.label not in joined]
    logger.warning(
        "%s: left out %d row(s) with several labels, such as %r. --task tags learns them.",
        *(part.name, len(part.examples) - len(kept), min(joined)),
    )
    return replace(part, examples=kept)


def listed_example(row: Row, source: Any, label: Label, folder: Path, reading: Reading) -> Example:
    group = clean_label(row.cells.get("group", "").strip())
    if not isinstance(source, Path):
        return Example(source, label, f"row {row.line}", group or None)
    if not group and reading.group_by_subfolder:
        # The folder just inside the class folder, or the image's own where there is no class folder.
        folders = [clean_label(part) for part in reversed(source.parent.parts)]
        depth = folders.index(label) if label in folders else 1
        group = folders[depth - 1] if depth and folders else ""
    return Example(source, label, name_within(source, folder), group or None)


def read_mask(table: Table, row: Row, column: str | None, folders: Sequence[Path]) -> Any:
    if column is None or is_missing(cell := row.cells[column]):
        return row.images.get(column or "")
    if not _BOXES.fullmatch(cell):
        if (file := file_at(cell, folders)) is None:
            raise FeatcombError(
                f"{table.place(row)}: the mask {cell!r} does not exist. Name the masks' folder with --masks, "
                "or leave the cell blank."
            )
        return file
    numbers = [round(float(number)) for number in re.findall(r"-?\d{1,9}(?:\.\d+)?", cell)]
    boxes = tuple(tuple(numbers[start : start + 4]) for start in range(0, len(numbers), 4))
    is_whole = ";" not in cell or len(boxes) == len(list(filter(str.strip, cell.split(";"))))
    if not is_whole or any(len(box) < 4 or min(box) < 0 or min(box[2:]) < 1 for box in boxes):
        raise FeatcombError(
            f"{table.place(row)}: the mask {cell!r} is no file and no boxes. Write X,Y,W,H;X,Y,W,H in pixels."
        )
    return boxes or None


def is_left_out(row: Row) -> bool:
    return plain_name(row.cells.get("reviewed", "")) == plain_name(LEAVE_OUT)


def identity(source: Any) -> Hashable:
    return file_identity(source) if isinstance(source, Path) else id(source)


def _warn_of(table: Table, rows: list[Row], cause: str, column: str | None = None) -> None:
    if rows:
        cells = rows[0].cells
        shown = (cells[column].strip() if column else "") or cells[path_column(table)]
        logger.warning(
            "%s: skipped %d row(s) %s, such as %r on line %d.", table, len(rows), cause, shown, rows[0].line
        )
