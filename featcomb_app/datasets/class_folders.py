"""Labelled images from a folder of class folders, or from splits that each hold class folders."""

import logging
from pathlib import Path

from featcomb_app.datasets.examples import (
    SPLIT_NAMES,
    SPLITS_FOR,
    Example,
    Purpose,
    clean_label,
    escape_undecodable,
)
from featcomb_app.datasets.find import find_images, list_folder
from featcomb_app.errors import FeatcombError

logger = logging.getLogger(__name__)


def read_class_folders(root: Path, *, purpose: Purpose, group_by_subfolder: bool) -> list[Example]:
    places = _choose_splits(root, purpose) or [root]
    images = [image for place in places for image in _read_classes(root, place, group_by_subfolder)]

    loose = [place / name for place in places for name in list_folder(place) if not name.endswith("/")]
    if loose and not images:
        raise FeatcombError(
            f"The images in {loose[0].parent} are in no class folder. "
            "Put them in one folder a class, or list them in a CSV file of paths and labels."
        )
    if not images:
        raise FeatcombError(f"No images in {root}. It should hold one folder of images a class.")
    if loose:
        logger.warning("Skipped %d image(s) in no class folder, such as %s.", len(loose), loose[0])
    return images


def _subfolders(folder: Path) -> list[Path]:
    return [folder / name for name in list_folder(folder) if name.endswith("/")]


def _choose_splits(root: Path, purpose: Purpose) -> list[Path]:
    """The split folders that serve the purpose; none if `root` holds classes."""
    folders = _subfolders(root)
    splits = [folder for folder in folders if folder.name.lower() in SPLIT_NAMES]
    others = [folder for folder in folders if folder not in splits]
    # "train" beside "bus" and "car" is a class, and so is "test" beside "control".
    if not splits or (others and (len(splits) < 2 or not any(map(_subfolders, splits)))):
        return []

    chosen = [folder for folder in splits if SPLIT_NAMES[folder.name.lower()] in SPLITS_FOR[purpose]]
    if not chosen:
        raise FeatcombError(
            f"{root} holds splits, but no {SPLITS_FOR[purpose][0]} folder. "
            f"To {purpose} on another split anyway, name it: {splits[-1]}"
        )
    logger.info("%s holds splits: using %s.", root, " and ".join(f"{folder.name}/" for folder in chosen))
    for folder in others:
        logger.warning("Skipped %s: it lies beside the splits, and is not one.", folder)
    return chosen


def _read_classes(root: Path, place: Path, group_by_subfolder: bool) -> list[Example]:
    images: list[Example] = []
    for folder in _subfolders(place):
        if place.resolve().is_relative_to(folder.resolve()):
            logger.warning("Skipped the link %s: it leads back to a folder that holds it.", folder)
            continue
        label, count_before = clean_label(folder.name), len(images)
        root_depth, class_depth = len(root.parts), len(folder.parts)
        for path in find_images(folder, exclude=[place]):  # No link may lead into another class.
            is_grouped = group_by_subfolder and len(path.parts) > class_depth + 1
            group = clean_label(path.parts[class_depth]) if is_grouped else None
            images.append(Example(path, label, escape_undecodable("/".join(path.parts[root_depth:])), group))
        if len(images) == count_before:
            logger.warning("Skipped the class folder %s: it is empty of images.", folder)
    return images
