"""Labelled images from the rows of a list."""

import logging
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from featcomb_app.datasets.examples import (
    SPLIT_NAMES,
    SPLITS_FOR,
    Example,
    Purpose,
    clean_label,
    escape_undecodable,
    restore_undecodable,
)
from featcomb_app.datasets.list_files import Row, Table
from featcomb_app.errors import FeatcombError
from featcomb_app.images.formats import IMAGE_SUFFIXES

logger = logging.getLogger(__name__)


def listed_images(
    file: Path, rows: list[Row], *, folders: Sequence[Path], group_by_subfolder: bool = False
) -> list[tuple[Example, Row]]:
    """The usable rows with their images. A relative path is sought in each of `folders` in turn.

    A missing image stays in the list, to be named and counted with the other unreadable ones.
    """
    listed, skipped, any_found = [], [], False
    for row in rows:
        cell, label = row.cells["path"], row.cells["label"]
        found = _locate(cell, folders)
        # What is neither a file nor named like an image is a remark or a total.
        if not label.strip() or not (found or cell.strip().lower().endswith(IMAGE_SUFFIXES)):
            skipped.append(row)
            continue
        any_found = any_found or found is not None
        folder, path = found or (folders[0], folders[0] / cell.strip().replace("\\", "/"))
        group = row.cells.get("group", "").strip()
        if not group and group_by_subfolder and clean_label(path.parent.name) != clean_label(label):
            group = _subfolder(path, clean_label(label))
        image = Example(path, clean_label(label), _name(path, folder), clean_label(group) or None)
        listed.append((image, row))

    labelled = next((row for row in rows if row.cells["label"].strip()), None)
    if rows and labelled is None:
        raise FeatcombError(f"No row of {file} has a label. Fill in the label column.")
    if labelled and not any_found:
        raise FeatcombError(
            f"None of the images in {file} exists, "
            f"such as {labelled.cells['path']!r} on line {labelled.line}. "
            "Paths must be absolute, or relative to the folder of the list."
        )
    if skipped:
        logger.warning(
            "%s: skipped %d row(s) with no label or no image, such as %r on line %d.",
            *(file, len(skipped), skipped[0].cells["path"], skipped[0].line),
        )
    return listed


def split_values(file: Path, rows: list[Row], column: str) -> list[str] | None:
    """Each row's train, val, test or blank; None if the column holds something else."""
    cells = [row.cells[column].strip().lower() for row in rows]
    odd = [row for row, cell in zip(rows, cells, strict=True) if cell and cell not in SPLIT_NAMES]
    if sum(cell in SPLIT_NAMES for cell in cells) <= len(odd):
        return None
    if odd:
        raise FeatcombError(
            f"{file}, line {odd[0].line}: {odd[0].cells[column]!r} in the column {column!r} is not a split. "
            "Write train, val or test."
        )
    return [SPLIT_NAMES.get(cell, "") for cell in cells]


def rows_for(table: Table, purpose: Purpose) -> list[Row]:
    """A ``split`` column means what split folders mean."""
    if purpose == "all" or "split" not in table.columns:
        return table.rows
    if (splits := split_values(table.file, table.rows, "split")) is None:
        return table.rows
    wanted = " or ".join(SPLITS_FOR[purpose])
    rows = [row for row, split in zip(table.rows, splits, strict=True) if split in SPLITS_FOR[purpose]]
    if not rows:
        raise FeatcombError(
            f"No row of {table.file} has the split {wanted}. Remove the column to use them all."
        )
    logger.info(
        "%s holds splits: using the %d of %d rows marked %s.", table.file, len(rows), len(splits), wanted
    )
    return rows


def _locate(cell: str, folders: Sequence[Path]) -> tuple[Path, Path] | None:
    """The folder that the path starts from, and the file. The spelling as written has the first claim."""
    slashed = restore_undecodable(cell.strip()).replace("\\", "/")
    spellings = (cell, slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed))
    for folder in folders:
        for spelling in dict.fromkeys(spellings):
            if os.path.isfile(path := folder / spelling):  # noqa: PTH113 - Path.is_file raises on a long name.
                return folder, path
    return None


def _name(path: Path, folder: Path) -> str:
    path, folder = Path(os.path.abspath(path)), Path(os.path.abspath(folder))  # noqa: PTH100
    return escape_undecodable(
        path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
    )


def _subfolder(path: Path, label: str) -> str:
    """The folder just inside the class folder, or the image's own folder where there is no class folder."""
    folders = [clean_label(part) for part in reversed(path.parent.parts)]
    return folders[folders.index(label) - 1] if label in folders else path.parent.name
