"""Finding the image files under a folder."""

import heapq
import logging
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from featcomb_app.errors import FeatcombError
from featcomb_app.files import absolute, real
from featcomb_app.images.formats import IMAGE_SUFFIXES, SIGNATURE_LENGTH, format_of

logger = logging.getLogger(__name__)

_RUN_LENGTH = 4096
_JUNK_NAMES = {
    "__macosx",
    "__pycache__",
    "thumbs.db",
    "@eadir",
    "$recycle.bin",
    "system volume information",
    "lost+found",
}


def find_images(folder: Path, *, exclude: Iterable[Path] = ()) -> Iterator[Path]:
    """Image files at any depth, in the order of their POSIX paths, apart from those in the `exclude` folders.

    A file counts if it has an image's extension or begins as an image does. Links are followed, unless they
    lead back up the tree, or into a folder that is read anyway or excluded. So excluding a folder that
    holds `folder` only stops links to its other parts.
    """
    if not folder.is_dir():
        raise FeatcombError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}.")
    root = real(folder)
    excluded = {real(path) for path in exclude}
    entered = {root}
    # The folder may itself be a link, and a link inside it may lead back to where that one lies.
    above = {real(parent) for parent in absolute(folder).parents} | set(root.parents)

    def leads_somewhere_new(link: Path, target: Path) -> bool:
        if target in above or real(link.parent).is_relative_to(target):
            logger.warning("Skipped the link %s: it leads back to a folder that holds it.", link)
            return False
        for place in (target, *target.parents):
            if place in entered or place in excluded:
                logger.info("Did not follow the link %s, which leads into %s.", link, place)
                return False
            if is_junk(place.name):
                break
        entered.add(target)
        return True

    def walk(directory: Path, real_directory: Path, names: Iterator[str]) -> Iterator[Path]:
        for name in names:
            path = directory / name
            if not name.endswith("/"):
                yield path
                continue
            if (target := real(path)) != real_directory / name:
                if not leads_somewhere_new(path, target):
                    continue
            elif target in excluded or target in entered:
                continue
            try:
                inner_names = list_folder(path)
            except FeatcombError as error:
                logger.warning("%s It is skipped.", error)
                continue
            yield from walk(path, target, inner_names)

    yield from walk(folder, root, list_folder(folder))


def list_folder(folder: Path) -> Iterator[str]:
    """The sorted names of the images and folders directly inside. A folder's name ends in a slash."""
    try:
        with os.scandir(folder) as entries:
            names = filter(None, map(_listed_name, entries))
            # Sorted runs, each in one string, take a sixth of the memory of a list of names.
            runs = list(iter(lambda: "\0".join(sorted(islice(names, _RUN_LENGTH))), ""))
    except OSError as error:
        raise FeatcombError(f"Can't read the folder {folder}: {error.strerror}.") from error
    return heapq.merge(*((name[0] for name in re.finditer("[^\0]+", run)) for run in runs))


def images_in(folder: Path) -> list[Path]:
    """Those directly inside."""
    return [folder / name for name in list_folder(folder) if not name.endswith("/")]


def subfolders(folder: Path) -> list[Path]:
    """Opens no file, and finds none in a folder that can't be read: for looking around."""
    _, names, _ = next(os.walk(folder), ("", [], []))
    return [folder / name for name in sorted(names, key=lambda name: name + "/") if not is_junk(name)]


def is_named_as_image(name: str) -> bool:
    return name.strip().lower().endswith(IMAGE_SUFFIXES)


def is_junk(name: str) -> bool:
    return name.startswith(".") or name.lower() in _JUNK_NAMES


def _listed_name(entry: os.DirEntry[str]) -> str | None:
    if is_junk(entry.name):
        return None
    try:
        if entry.is_dir():
            return entry.name + "/"
        if not entry.is_file():
            entry.stat()  # Raises for a broken link. Pipes and devices pass, and would block if opened.
            return None
        if is_named_as_image(entry.name):
            return entry.name
        with open(entry, "rb", buffering=0) as file:  # noqa: PTH123
            return entry.name if format_of(file.read(SIGNATURE_LENGTH)) else None
    except OSError as error:
        if is_named_as_image(entry.name):  # The decoder will name it, with its cause.
            return entry.name
        logger.warning("Skipped %s: %s.", entry.path, error.strerror)
        return None
