"""The images of a folder that is to be labelled, and the labels that its subfolders already give."""

import logging
import re
from functools import cache
from hashlib import blake2b
from pathlib import Path

from featcomb_app.datasets.class_folders import folder_images
from featcomb_app.datasets.examples import Example, Reading
from featcomb_app.datasets.find import find_images
from featcomb_app.datasets.masks import find_masks
from featcomb_app.errors import FeatcombError
from featcomb_app.files import real
from featcomb_app.tasks.labels import label_text
from featcomb_app.tasks.task import Task

logger = logging.getLogger(__name__)

# Dates, a camera's own folders, and numbered batches.
_BATCH = re.compile(
    r"(19|20)\d\d([-_. ]?\d\d){0,2}(\D.*)?|\d{3}(canon|nikon|apple|gopro|olymp|msdcf|media|_\w+)"
    r"|(batch|day|week|run|lot|cam|camera|session|shift|scan|part|plate|folder)[-_ ]?\d+",
    re.IGNORECASE,
)


def shuffled_images(folder: Path, *, confined: bool) -> list[Path]:
    """In an order that is as good as random, and that stays when the folder moves or grows.

    Masks are left out and, if ``confined``, so are links that lead out of the folder.
    """
    paths, root, real_folder = list(find_images(folder)), real(folder), cache(real)
    if confined:
        places = (real(path) if path.is_symlink() else real_folder(path.parent) for path in paths)
        is_inside = cache(lambda place: place.is_relative_to(root))
        inside = [path for path, place in zip(paths, places, strict=True) if is_inside(place)]
        if len(inside) < len(paths):
            logger.warning("Skipped %d link(s) that lead out of %s.", len(paths) - len(inside), folder)
        paths = inside
    masks, start = find_masks(paths, folder), len(folder.parts)
    if masks:
        logger.info("Left out %d mask(s), such as %s.", len(masks), next(iter(masks)))
    if not (photos := [path for path in paths if path not in masks]):
        raise FeatcombError(f"No images in {folder} or the folders inside it.")
    return sorted(photos, key=lambda path: blake2b(ascii(path.parts[start:]).encode()).digest())


def labels_of_subfolders(folder: Path, task: Task) -> dict[Path, Example]:
    """None, unless there are several subfolders and their names could be labels."""
    found = {one.file: one for one in folder_images(folder, Reading()) if one.label and one.file}
    names = {label_text(one.label) for one in found.values()}
    are_batches = task.has_names and all(map(_BATCH.fullmatch, names))
    return found if len(names) > 1 and all(map(task.could_be_label, names)) and not are_batches else {}
