"""Labelled images from a folder of class folders, or from splits that each hold class folders."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from featcomb_app.datasets.examples import (
    SPLIT_NAMES,
    UNFAMILIAR_FOLDER,
    UNSURE_FOLDER,
    Example,
    Part,
    Reading,
)
from featcomb_app.datasets.find import find_images, images_in, subfolders
from featcomb_app.datasets.masks import is_mask_folder, with_masks
from featcomb_app.datasets.tags import merge_copies
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import Label, clean_label, escape_undecodable, label_text, plain_name

logger = logging.getLogger(__name__)

_UNLABELLED = frozenset({"unlabelled", "unlabeled", "unsorted", "tolabel", "tosort"})


def split_folders(root: Path) -> list[Path]:
    """None if `root` holds classes."""
    folders = [folder for folder in subfolders(root) if not _holds_no_class(folder)]
    splits = [folder for folder in folders if folder.name.lower() in SPLIT_NAMES]
    others = [folder for folder in folders if folder not in splits and not is_mask_folder(folder)]
    if not splits or not others or (len(splits) > 1 and any(map(subfolders, splits))):
        return splits
    # "train" beside "bus" and "car" is a class, and so is "test" beside "control".
    is_training = SPLIT_NAMES[splits[0].name.lower()] == "train"
    if not is_training or len(subfolders(splits[0])) < 2 or images_in(splits[0]):
        return []
    return splits if len(others) == 1 and len(subfolders(others[0])) < 2 else []


def split_around(path: Path, chosen: Sequence[Path] = ()) -> str | None:
    """The split that a file's folders put it in: ``test/`` is one where it lies beside ``train/``."""
    for folder in path.parents:
        if any(place.is_relative_to(folder) for place in chosen):  # The user named it, whatever it is called.
            break
        if (
            folder.name.lower() in SPLIT_NAMES
            and len(splits := split_folders(folder.parent)) > 1
            and folder in splits
        ):
            return SPLIT_NAMES[folder.name.lower()]
    return None


def folder_images(root: Path, reading: Reading) -> list[Example]:
    """The photos of every split, labelled with their folders' names. One in no class folder has a blank."""
    examples: list[Example] = []
    for place in split_folders(root) or [root]:
        split = None if place == root else SPLIT_NAMES[place.name.lower()]
        for folder in (place, *subfolders(place)):
            is_class = folder != place
            if is_class and (_holds_no_class(folder) or place.resolve().is_relative_to(folder.resolve())):
                continue
            label, root_depth, class_depth = clean_label(folder.name), len(root.parts), len(folder.parts)
            # No link may lead into another class.
            for path in find_images(folder, exclude=[place]) if is_class else images_in(place):
                is_grouped = reading.group_by_subfolder and len(path.parts) > class_depth + 1
                group = clean_label(path.parts[class_depth]) if is_grouped else None
                name = escape_undecodable("/".join(path.parts[root_depth:]))
                examples.append(Example(path, label if is_class else "", name, group, split=split))
    return examples


def read_class_folders(root: Path, images: list[Example], reading: Reading) -> Part:
    """`images` are those of `folder_images`."""
    _name_what_is_skipped(root, images)
    examples = with_masks(images, root, reading.masks)
    if default_label := reading.task.default_label:
        examples = _with_loose_labelled(examples, default_label)
    loose = [example for example in examples if not example.label]
    examples = [example for example in examples if example.label]
    if loose and not examples:
        raise FeatcombError(
            f"The images in {Path(str(loose[0])).parent} are in no class folder. Put them in one folder a "
            "class, or list them with their labels in a CSV file. If all are good, use --task anomaly."
        )
    if not examples:
        raise FeatcombError(f"No images in {root}. It should hold one folder of images a class.")
    if loose:
        logger.warning("Skipped %d image(s) in no class folder, such as %s.", len(loose), loose[0])

    names = list(dict.fromkeys(label_text(example.label) for example in examples))
    labels = reading.task.parse([(name, f"A folder in {root}") for name in names])
    label_of: dict[Label, Label] = dict(zip(names, labels, strict=True))
    examples = [replace(example, label=label_of[example.label]) for example in examples]
    return Part(str(root), merge_copies(examples) if reading.task.is_multilabel else examples)


def _with_loose_labelled(examples: list[Example], label: str) -> list[Example]:
    """In each split but the test, unless they are a few strays beside class folders."""
    flat = {
        split
        for split in {example.split for example in examples} - {"test"}
        if sum(-1 if example.label else 1 for example in examples if example.split == split) > 0
    }
    return [replace(one, label=label) if not one.label and one.split in flat else one for one in examples]


def _holds_no_class(folder: Path) -> bool:
    if plain_name(folder.name) not in _UNLABELLED:
        return folder.name in (UNSURE_FOLDER, UNFAMILIAR_FOLDER)
    # Bottles may be "labelled" or "unlabelled".
    opposite = plain_name(folder.name).removeprefix("un")
    siblings = (other for other in subfolders(folder.parent) if other != folder)
    return not any(plain_name(other.name) == opposite and images_in(other) for other in siblings)


def _name_what_is_skipped(root: Path, images: list[Example]) -> None:
    splits, filled = split_folders(root), {(example.split, example.label) for example in images}
    for folder in subfolders(root) if splits else []:
        if folder not in splits and not is_mask_folder(folder):
            logger.warning("Skipped %s: it lies beside the splits, and is not one.", folder)
    for place in splits or [root]:
        for folder in subfolders(place):
            split = SPLIT_NAMES[place.name.lower()] if splits else None
            if _holds_no_class(folder):
                logger.warning("Skipped %s: its images have no sure label.", folder)
            elif (split, clean_label(folder.name)) not in filled:
                logger.warning("Skipped the class folder %s: it holds no images of its own.", folder)
            elif not splits and folder.name.lower() in SPLIT_NAMES and len(subfolders(folder)) > 1:
                logger.warning("Taking %s as a class. If it holds the classes, give it as DATA.", folder)
