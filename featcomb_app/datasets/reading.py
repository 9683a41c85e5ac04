"""The labelled images that DATA arguments name: class folders, CSV lists and corrected label files."""

import logging
import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from featcomb_app.datasets.class_folders import read_class_folders
from featcomb_app.datasets.corrections import decided_rows, is_label_file
from featcomb_app.datasets.examples import Dataset, Example, Purpose, Reading
from featcomb_app.datasets.list_files import Row, Table, read_table
from featcomb_app.datasets.lists import listed_images, rows_for, split_values
from featcomb_app.errors import FeatcombError

logger = logging.getLogger(__name__)


def read_dataset(data: Sequence[Any], reading: Reading = Reading(), *, purpose: Purpose) -> Dataset:
    return Dataset(read_examples(data, reading, purpose=purpose), reading.target)


def read_examples(
    data: Sequence[str | os.PathLike[str]],
    reading: Reading = Reading(),
    *,
    purpose: Purpose,
) -> list[Example]:
    """The images of each DATA in turn, in path order. For the same file, the last DATA wins."""
    encoding, group_by_subfolder = reading.encoding, reading.group_by_subfolder
    if not data:
        raise FeatcombError("No data. Give a folder of class folders, or a CSV list.")

    def from_rows(file: Path, rows: list[Row]) -> list[Example]:
        listed = listed_images(file, rows, folders=[file.parent], group_by_subfolder=group_by_subfolder)
        return sorted(dict.fromkeys(image for image, _ in listed), key=lambda image: image.source.as_posix())

    parts: dict[int, list[Example]] = {}
    label_files: dict[int, Table] = {}
    for position, source in enumerate(map(Path, data)):
        if not os.path.exists(source):  # noqa: PTH110 - Path.exists raises where access is denied.
            raise FeatcombError(f"{source} does not exist. Give a folder of class folders, or a CSV list.")
        if source.is_dir():
            parts[position] = read_class_folders(
                source, purpose=purpose, group_by_subfolder=group_by_subfolder
            )
        elif is_label_file(table := _read_rows(source, encoding)):
            label_files[position] = table
        else:
            parts[position] = from_rows(source, rows_for(table, purpose))

    # Label files come last, as the rest of the data shows how their classes are spelled.
    known_classes = {image.label for part in parts.values() for image in part}
    for position, table in label_files.items():
        parts[position] = from_rows(table.file, decided_rows(table, known_classes))

    images = _merge([parts[position] for position in sorted(parts)])
    if not images:
        raise FeatcombError(
            f"{data[0]} holds only the model's own guesses. "
            "Correct the 'label' of wrong rows, and write yes under 'reviewed' for right ones."
        )
    return images


def read_splits(
    csv_path: str | os.PathLike[str], *, root: Path, encoding: str | None = None
) -> tuple[list[Example], dict[str, list[str]]]:
    """The images in the file's order and, for each column of splits, their train, val, test or blank."""
    table = _read_rows(Path(csv_path), encoding)
    listed = listed_images(table.file, table.rows, folders=[table.file.parent, root])
    rows = [row for _, row in listed]
    splits = {
        column: values
        for column in table.columns
        if column not in ("path", "label", "group") and (values := split_values(table.file, rows, column))
    }
    if not splits:
        raise FeatcombError(f"{table.file} has no column of splits. Add one that says train, val or test.")
    return [image for image, _ in listed], splits


def _read_rows(file: Path, encoding: str | None) -> Table:
    table = read_table(file, encoding)
    if not table.rows:
        raise FeatcombError(f"{file} has a header but no rows. List the images under it.")
    return table


def _merge(parts: list[list[Example]]) -> list[Example]:
    if len(parts) == 1:
        return parts[0]
    merged: list[tuple[Hashable, Example]] = []
    relabelled = 0
    for part in parts:
        earlier = dict(merged)
        later = []
        for image in part:
            identity = _file_identity(image.source)
            if (overridden := earlier.get(identity)) is not None:
                relabelled += overridden.label != image.label
                image = replace(image, group=image.group or overridden.group)
            later.append((identity, image))
        taken = {identity for identity, _ in later}
        merged = [entry for entry in merged if entry[0] not in taken] + later
    if relabelled:
        logger.info("%d image(s) take their label from later data instead of earlier.", relabelled)
    return [image for _, image in merged]


def _file_identity(path: Path) -> Hashable:
    """The same for any route to a file, also where names are not case-sensitive."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
