"""A list that is ready to train on: one of each set of copies, no conflicts, and splits that no group
crosses.
"""

import csv
import io
import logging
import os
from pathlib import Path

import numpy as np

from featcomb_app.datasets.examples import Example, Tags, escape_undecodable, label_text
from featcomb_app.datasets.spreadsheet import as_text
from featcomb_app.errors import FeatcombError
from featcomb_app.files import check_writable, replacing
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.training.training_set import TrainingSet

logger = logging.getLogger(__name__)

#: Where the data has no splits, one group in this many is set aside for testing.
TEST_EVERY = 5
_PRECEDENCE = ("train", "val", "test")


def checked_clean_path(out: Path) -> Path:
    if out.suffix.lower() != ".csv":
        raise FeatcombError(f"The clean list is a CSV file, so {out} must end in .csv.")
    if out.exists():
        raise FeatcombError(f"{out} exists, and may hold your work. Choose another name, or delete it.")
    check_writable(out)
    return out


def write_clean_list(out: Path, images: TrainingSet, conflicts: set[int], seed: int) -> None:
    examples, target = images.examples, images.target
    largest: dict[int, int] = {}
    for row in sorted(range(len(examples)), key=lambda row: (-images.scans[row].side, str(examples[row]))):
        largest.setdefault(images.relations.copies[row], row)
    rows = sorted(set(largest.values()) - conflicts, key=lambda row: str(examples[row]))

    if any(example.split for example in examples):
        # A group that was split goes to training, where it can flatter no test.
        ranks = np.full(len(examples), len(_PRECEDENCE))
        np.minimum.at(
            ranks, target.groups, [_PRECEDENCE.index(example.split or "train") for example in examples]
        )
        splits = [_PRECEDENCE[rank] for rank in ranks[target.groups[rows]]]
    else:
        folds = stratified_folds(target.strata[rows], target.groups[rows], count=TEST_EVERY, seed=seed)
        # The largest groups are dealt first, and a class of one group must stay in training.
        lonely = np.isin(target.groups[rows], target.groups[~target.judged])
        splits = np.where((folds == TEST_EVERY - 1) & ~lonely, "test", "train").tolist()

    has_unknown = any(isinstance(one.label, Tags) and one.label.unknown for one in examples)
    has_masks, numbers = any(example.mask is not None for example in examples), dict[int, int]()
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(
        [
            "path",
            *(map(as_text, images.names) if has_unknown else ["label"]),
            "group",
            "split",
            *["mask"] * has_masks,
        ]
    )
    for row, split in zip(rows, splits, strict=True):
        example, group = examples[row], numbers.setdefault(target.groups[row], len(numbers) + 1)
        labels = _label_cells(example, images.names if has_unknown else None)
        writer.writerow(
            [_place(example.source, out), *labels, group, split, *[_place(example.mask, out)] * has_masks]
        )
    with replacing(out) as file:
        file.write(text.getvalue().encode("utf-8-sig"))
    logger.info(
        "Wrote %d of %d images to %s, %d of them to test on.",
        len(rows),
        len(examples),
        out,
        splits.count("test"),
    )


def _label_cells(example: Example, columns: list[str] | None) -> list[str]:
    """Tags need a column each where some are unknown."""
    label = example.label
    if columns and isinstance(label, Tags):
        return ["" if tag in label.unknown else str(int(tag in label.present)) for tag in columns]
    return [label_text(label) if isinstance(label, float) else as_text(label_text(label))]


def _place(source: object, out: Path) -> str:
    if source is None:
        return ""
    if isinstance(source, tuple):
        return ";".join(",".join(map(str, box)) for box in source)
    if not isinstance(source, str | os.PathLike):
        raise FeatcombError("A clean list names files, but some of these images are not files.")
    folder = Path(source).parent.resolve()
    home = out.parent.resolve()
    route = os.path.relpath(folder, home) if folder.anchor == home.anchor else folder
    return as_text(escape_undecodable(Path(route, Path(source).name).as_posix()))
