"""A folder as DATA: its class folders, or the list that it was published with."""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from featcomb_app.datasets.class_folders import folder_images, read_class_folders, split_folders
from featcomb_app.datasets.columns import target_columns, usual_label_columns
from featcomb_app.datasets.corrections import is_label_file
from featcomb_app.datasets.examples import SPLIT_NAMES, Example, Part, Reading, name_within
from featcomb_app.datasets.find import is_junk
from featcomb_app.datasets.lists import Listing, find_listed, read_list
from featcomb_app.datasets.locating import split_named_in
from featcomb_app.datasets.masks import is_mask_folder
from featcomb_app.datasets.tables import LIST_SUFFIXES, read_table
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import label_text

logger = logging.getLogger(__name__)


def read_folder(root: Path, reading: Reading) -> Part:
    images = folder_images(root, reading)
    names = {label_text(example.label) for example in images} - {""}
    names = set(filter(reading.task.could_be_label, names))
    # "images" beside "masks" is no pair of classes, where a list says otherwise.
    has_classes = sum(not is_mask_folder(Path(name)) for name in names) > 1
    listings, failures = _lists_in(root, reading)

    named = [listing for listing in listings if target_columns(listing.table, reading)]
    if named or not has_classes or (reading.target and not reading.target_is_remembered):
        chosen = named or listings
    else:
        chosen = [listing for listing in listings if _cuts_across(listing, images, reading)]
    if chosen:
        return _read_lists(root, chosen, reading)
    if failures and len(names) < 2 and reading.task.is_supervised and (reading.target or not names):
        raise failures[0]
    for listing in listings:
        logger.info("Using the folders' names as labels. To use %s instead, give it as DATA.", listing.table)
    return read_class_folders(root, images, reading)


def _lists_in(root: Path, reading: Reading) -> tuple[list[Listing], list[FeatcombError]]:
    """The lists of images in the folder and its splits, and why its other tables are none."""
    listings, failures = [], []
    for place in (root, *split_folders(root)):
        for file in sorted(file for file in place.iterdir() if file.suffix.lower() in LIST_SUFFIXES):
            if is_junk(file.name) or file.name.startswith("~$") or not file.is_file():
                continue
            try:
                if not is_label_file(table := read_table(file, reading.encoding)):
                    listings.append(find_listed(table, reading))
            except FeatcombError as error:
                failures.append(error)
    return listings, failures


def _cuts_across(listing: Listing, images: list[Example], reading: Reading) -> bool:
    """Whether the list labels most of the images, and the folders are just batches of them."""
    if not (columns := usual_label_columns(listing.table, reading)):
        return False
    folder_of = {example.file: example.label for example in images}
    pairs = [
        (folder_of[source], row.cells[columns[0]].strip())
        for row, source in zip(listing.table.rows, listing.sources, strict=True)
        if source in folder_of
    ]
    folders, labels = ({label_text(pair[side]).casefold() for pair in pairs} for side in (0, 1))
    is_hugging_face = listing.table.file is not None and listing.table.file.stem == "metadata"
    if len(set(pairs)) == len(folders) == len(labels):
        return False
    return is_hugging_face or (
        2 * len(pairs) > len(images) and (reading.task.is_multilabel or not folders & labels)
    )


def _read_lists(root: Path, listings: list[Listing], reading: Reading) -> Part:
    """One list, or one for each split."""
    by_split = defaultdict(list)
    for listing in listings:
        name = name_within(listing.table.file or root, root)
        by_split[split_named_in(name) if len(listings) > 1 or "/" in name else None].append(listing)
    if len(by_split) > 1:
        by_split.pop(None, None)
    parts = []
    for split, (listing, *others) in by_split.items():
        if others:
            raise FeatcombError(
                f"{root} holds several lists: {listing.table} and {others[0].table}. Name one."
            )
        if split == "test" and len(by_split) > 1 and len(listing.table.columns) == 1:
            continue  # A competition's, which keeps the answers back.
        logger.info("Reading %s.", listing.table)
        part = read_list(listing, reading)
        parts.append(replace(part, examples=[_placed(one, root, split) for one in part.examples]))
    examples = [example for part in parts for example in part.examples]
    if (
        len(by_split) == 1
        and "split" not in listings[0].table.columns
        and len({one.split for one in examples}) == 1
    ):
        examples = [replace(example, split=None) for example in examples]
    tags = tuple(tag for part in parts for tag in part.tags)
    left_out = tuple(file for part in parts for file in part.left_out)
    return replace(parts[0], examples=examples, tags=tags, left_out=left_out)


def _placed(example: Example, root: Path, split: str | None) -> Example:
    """Named from the root, and in the split of its row, its list or its folder."""
    name = name_within(Path(str(example)), root)
    if example.split is None:
        top = name.split("/")[0].lower()
        is_split = top in SPLIT_NAMES and top != label_text(example.label).lower()
        example = replace(example, split=split or (SPLIT_NAMES[top] if is_split else None))
    return replace(example, name=name)
