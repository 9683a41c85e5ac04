"""A list that is ready to train on: one of each set of copies, no conflicts, and no group in two splits."""

import logging
import os
from pathlib import Path

import numpy as np

from featcomb_app.datasets.label_rows import Cells, csv_file
from featcomb_app.errors import FeatcombError
from featcomb_app.files import check_writable, replacing
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.tasks.labels import Label, names_in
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
        largest.setdefault(images.grouping.duplicates.copies[row], row)
    rows = sorted(set(largest.values()) - conflicts, key=lambda row: str(examples[row]))

    if any(example.split for example in examples):
        # A group that was split goes to training, where it can bias no test.
        ranks = np.full(len(examples), len(_PRECEDENCE))
        np.minimum.at(ranks, target.groups, [_PRECEDENCE.index(one.split or "train") for one in examples])
        splits = [_PRECEDENCE[rank] for rank in ranks[target.groups[rows]]]
    else:
        folds = stratified_folds(target.strata[rows], target.groups[rows], count=TEST_EVERY, seed=seed)
        # The largest groups are dealt first, and a class of one group must stay in training.
        lonely = np.isin(target.groups[rows], target.groups[~target.scorable])
        splits = np.where((folds == TEST_EVERY - 1) & ~lonely, "test", "train").tolist()

    # Tags need a column each where some are unknown.
    has_unknown = any(names_in(one.label) != names_in(one.label, unknown_too=True) for one in examples)
    tags, has_masks = images.names if has_unknown else [], any(one.mask is not None for one in examples)
    numbers, lines = dict[int, int](), list[Cells]()
    for row, split in zip(rows, splits, strict=True):
        example, group = examples[row], numbers.setdefault(target.groups[row], len(numbers) + 1)
        cells = {
            "path": _place(example.source, out),
            "label": example.label,
            "mask": _place(example.mask, out),
        }
        lines.append({**cells, "group": group, "split": split, **_tag_cells(example.label, tags)})
    with replacing(out) as file:
        file.write(csv_file(["path", *(tags or ["label"]), "group", "split", *["mask"] * has_masks], lines))
    tested = splits.count("test")
    logger.info("Wrote %d of %d images to %s, %d of them to test on.", len(rows), len(examples), out, tested)


def _tag_cells(label: Label, tags: list[str]) -> dict[str, int | None]:
    present, present_or_unknown = names_in(label), names_in(label, unknown_too=True)
    return {tag: 1 if tag in present else None if tag in present_or_unknown else 0 for tag in tags}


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
    return Path(route, Path(source).name).as_posix()
