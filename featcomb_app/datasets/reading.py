"""The labelled images that DATA arguments name: folders, lists, data frames and corrected label files."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from featcomb_app.datasets.columns import label_columns, path_column, split_values
from featcomb_app.datasets.corrections import is_label_file, read_corrections
from featcomb_app.datasets.examples import Dataset, Example, Part, Purpose, Reading
from featcomb_app.datasets.folders import read_folder
from featcomb_app.datasets.following import Project
from featcomb_app.datasets.lists import (
    find_listed,
    identity,
    listed_example,
    read_labels,
    read_list,
    without_joined_labels,
)
from featcomb_app.datasets.merging import merged
from featcomb_app.datasets.spelling import in_one_spelling, names_of
from featcomb_app.datasets.tables import Table, is_data_frame, read_table
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import label_text
from featcomb_app.tasks.numerals import is_number

logger = logging.getLogger(__name__)

_MANY_NUMBERS = 24


def read_dataset(data: Sequence[Any], reading: Reading = Reading(), *, purpose: Purpose) -> Dataset:
    """The images of each DATA in turn, in path order. For the same file, the last DATA gives the label."""
    sources = _checked(data, reading)
    parts: dict[int, Part] = {}
    label_files: dict[int, Table] = {}
    for position, source in enumerate(sources):
        if isinstance(source, Path) and source.is_dir():
            parts[position] = read_folder(source, reading)
        elif is_label_file(table := read_table(source, reading.encoding)):
            label_files[position] = table
        else:
            parts[position] = read_list(find_listed(table, reading), reading)
    target = next((part.target for part in parts.values() if part.target), ())
    if reading.target and not reading.target_is_remembered and parts and not target:
        raise FeatcombError(
            f"--target names a column, but {sources[0]} holds no list. Give the list as DATA."
        )
    parts = dict(zip(parts, in_one_spelling(list(parts.values()), reading.known_labels), strict=True))

    # Label files come last, as the rest of the data shows where their images are and how labels are spelled.
    places = [sources[position] for position in parts if isinstance(sources[position], Path)]
    project, known = Project(places, reading.images), {*reading.known_labels, *names_of(list(parts.values()))}
    for position, table in label_files.items():
        parts[position] = read_corrections(table, reading, project, known)
    ordered = [parts[position] for position in sorted(parts)]
    if reading.task.is_classifier:
        ordered = _without_joined_labels(ordered, reading)

    examples = merged(ordered, purpose, project.data)
    if not examples:
        if any(part.examples or part.left_out for part in ordered):
            raise FeatcombError(f"No image is left to {purpose} on: all are left out, or in another split.")
        raise FeatcombError(
            f"{ordered[0].name} holds only the model's own guesses. Correct the 'label' of wrong rows, "
            "and write yes under 'reviewed' for right ones. If the labels are your own, rename the columns "
            "'predicted' and 'status'."
        )
    if reading.task.is_classifier and purpose == "train":
        _point_to_numbers(examples, is_list=bool(target))
    decisions = {identity(file): decision for part in ordered for file, decision in part.decisions}
    tags = tuple(sorted(names_of(ordered))) if reading.task.is_multilabel else ()
    return Dataset(examples, () if target == ("label",) else target, tags, tuple(decisions.values()))


def read_splits(
    csv_path: str | os.PathLike[str], *, root: Path, encoding: str | None = None
) -> tuple[list[Example], dict[str, list[str]]]:
    """The images in the file's order and, for each column of splits, their train, val, test or blank."""
    table, reading = read_table(Path(csv_path), encoding), Reading()
    listing = find_listed(table, reading, also=[root])
    sources = {row.line: source for row, source in zip(table.rows, listing.sources, strict=True) if source}
    columns = label_columns(table, reading)
    labelled, _ = read_labels(table, [row for row in table.rows if row.line in sources], columns, reading)
    table = replace(table, rows=[row for row, _ in labelled])
    others = [column for column in table.columns if column not in (path_column(table), *columns, "group")]
    if not (splits := {column: values for column in others if (values := split_values(table, column))}):
        raise FeatcombError(f"{table} has no column of splits. Add one that says train, val or test.")
    return [
        listed_example(row, sources[row.line], label, table.folder, reading) for row, label in labelled
    ], splits


def _checked(data: Any, reading: Reading) -> list[Any]:
    """Paths and data frames."""
    sources = list(data) if isinstance(data, Sequence) and not isinstance(data, str | bytes) else [data]
    if not sources:
        raise FeatcombError("No data. Give a folder of class folders, or a list.")
    for source in sources:
        if not (is_data_frame(source) or isinstance(source, str | os.PathLike)):
            raise FeatcombError(
                f"DATA must be a folder, a list or a data frame, not a {type(source).__name__}."
            )
        if not is_data_frame(source) and not os.path.exists(source):  # noqa: PTH110 - Path.exists may raise.
            raise FeatcombError(f"{source} does not exist. Give a folder of class folders, or a list.")
    for option, folder in (("--images", reading.images), ("--masks", reading.masks)):
        if folder and not folder.is_dir():
            raise FeatcombError(f"{option} names {folder}, which is not a folder.")
    return [source if is_data_frame(source) else Path(source) for source in sources]


def _without_joined_labels(parts: list[Part], reading: Reading) -> list[Part]:
    classes = {*reading.known_labels, *names_of([part for part in parts if not part.is_list])}
    labels = names_of(parts)
    return [without_joined_labels(part, classes, labels) if part.is_list else part for part in parts]


def _point_to_numbers(examples: list[Example], *, is_list: bool) -> None:
    labels = {label_text(example.label) for example in examples}
    if len(labels) < _MANY_NUMBERS or sum(map(is_number, labels)) < 0.9 * len(labels):
        return
    found = f"The labels are {len(labels)} different numbers"
    if is_list and len(examples) < 2 * len(labels):
        raise FeatcombError(f"{found}, with too few images each to be classes. Use --task number.")
    logger.warning("%s. If they are amounts, and not names, use --task number.", found)
