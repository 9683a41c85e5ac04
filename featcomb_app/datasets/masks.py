"""Telling masks from photos, by name and by content, and pairing each with its photo."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from featcomb_app.datasets.examples import SPLIT_NAMES, Example
from featcomb_app.datasets.find import find_images, subfolders
from featcomb_app.datasets.mask_content import is_mask_of
from featcomb_app.errors import FeatcombError
from featcomb_app.files import absolute
from featcomb_app.tasks.labels import plain_name

logger = logging.getLogger(__name__)

_MASK = r"masks?|labels?|gt|ground[ _-]?truths?|segs?|segmentations?(?:class)?|annotations?|anno"
_PHOTO = r"images?|imgs?|photos?|jpegimages"
_MASK_AFFIX = re.compile(
    rf"[ _.-](?:{_MASK})(?:[ _-]?\d)?$|^(?:{_MASK})[ _.-]|(?<=\d)(?:{_MASK})$|^mask(?=\d)"
)
_PHOTO_AFFIX = re.compile(rf"[ _.-](?:{_PHOTO})$|^(?:{_PHOTO})[ _.-]?(?=.)")
_MASK_WORD = re.compile(rf"(?<![a-z])(?:{_MASK})(?![a-z])")
_PHOTO_WORD = re.compile(rf"(?<![a-z])(?:{_PHOTO})(?![a-z])")
#: The files of a folder that are named alike are one kind of thing, so only this many are opened.
_MOST_OPENED = 5


def is_mask_folder(folder: Path) -> bool:
    return bool(_MASK_WORD.search(folder.name.lower()))


def with_masks(
    examples: list[Example], root: Path, given: Path | None, beside: Iterable[Path] = ()
) -> list[Example]:
    """The photos, each with its mask: from `given`, or else from `beside` it or near `root`."""
    files = {absolute(example.file): example.file for example in examples if example.file}
    if given:
        masks = {absolute(path): path for path in find_images(given)}
        found = _pair([path for path in files if path not in masks], masks, absolute(given))
        if not any(found.values()):
            raise FeatcombError(f"No mask in {given} is named after an image. Give each its image's name.")
    else:
        masks = {absolute(path): path for path in (*beside, *_in_mask_folders(files, root))} | files
        found = find_masks(list(masks), absolute(root))
    mask_of = {photo: masks[mask] for mask, photo in reversed(found.items()) if photo in files}
    if mask_of or found.keys() & files.keys():
        logger.info(
            "Found %d mask(s), such as %s, and the images of %d. Masks are not learned as images.",
            *(len(found), masks[next(iter(found))], len(mask_of)),
        )
    return [
        replace(example, mask=mask_of[path]) if path in mask_of and example.mask is None else example
        for example in examples
        if (path := example.file and absolute(example.file)) not in found
    ]


def find_masks(files: Sequence[Path], root: Path) -> dict[Path, Path | None]:
    """The masks among the files, each with its photo if that can be told."""
    kinds: dict[tuple[Path, str, bool], list[Path]] = defaultdict(list)
    twins = defaultdict(list)
    for path in files:
        kinds[path.parent, path.suffix, bool(_MASK_AFFIX.search(path.stem.lower()))].append(path)
        twins[path.parent, path.stem].append(path)
    by_name: dict[str, list[Path]] = {}
    found: dict[Path, Path | None] = {}
    for (folder, _, has_affix), alike in kinds.items():
        is_named = has_affix or any(map(_MASK_WORD.search, _folders_below(folder, root)))
        if is_named:
            by_name = by_name or _by_name(files)
            photos = {path: _photos_of(path, by_name, root) for path in alike}
        else:
            photos = {path: [one for one in twins[folder, path.stem] if one != path] for path in alike}
        pairs = [(path, matches[0]) for path, matches in photos.items() if matches]
        sample = pairs[:: len(pairs) // _MOST_OPENED + 1]
        # Only where the names leave no doubt may the photo be as plain as a mask.
        votes = [
            is_mask_of(mask, photo, is_named=has_affix or (is_named and _is_in_photo_folder(photo)))
            for mask, photo in sample
        ]
        if 2 * sum(votes) > len(votes):
            found |= {path: _only(matches) for path, matches in photos.items() if matches or is_named}
    return {mask: photo for mask, photo in found.items() if photo not in found}


def _pair(photos: Sequence[Path], masks: Iterable[Path], folder: Path) -> dict[Path, Path | None]:
    by_name = _by_name(photos)
    return {mask: _only(_best(mask, by_name[_bare_name(mask)], folder)) for mask in masks}


def _photos_of(mask: Path, by_name: dict[str, list[Path]], root: Path) -> list[Path]:
    namesakes = by_name[_bare_name(mask)]
    unmarked = [path for path in namesakes if path != mask and not _MASK_AFFIX.search(path.stem.lower())]
    marks = _mask_words(mask.parent, root)
    photos = [
        path for path in unmarked if path.parent == mask.parent or _mask_words(path.parent, root) < marks
    ]
    return _best(mask, photos, root)


def _best(mask: Path, photos: list[Path], root: Path) -> list[Path]:
    """Those in the mask's own class and split. Where only some images have masks, the test images do."""
    wanted = _telling_words(mask.parent, root)

    def rank(photo: Path) -> tuple[bool, bool]:
        return photo.parent == mask.parent, "test" in _telling_words(photo.parent, root)

    photos = [photo for photo in photos if wanted <= _telling_words(photo.parent, Path(photo.anchor))]
    best = max(map(rank, photos), default=None)
    return [photo for photo in photos if rank(photo) == best]


def _only(photos: list[Path]) -> Path | None:
    return photos[0] if len(photos) == 1 else None


def _by_name(files: Iterable[Path]) -> dict[str, list[Path]]:
    by_name = defaultdict(list)
    for path in files:
        by_name[_bare_name(path)].append(path)
    return by_name


def _bare_name(path: Path) -> str:
    name = _MASK_AFFIX.sub("", path.stem.lower())
    return _PHOTO_AFFIX.sub("", re.sub(r"\.(jpe?g|png|bmp|tiff?)$", "", name))


def _folders_below(folder: Path, root: Path) -> list[str]:
    """The names from where the folder's path parts from the root's."""
    shared = next((parent for parent in (root, *root.parents) if folder.is_relative_to(parent)), None)
    return [name.lower() for name in (folder.relative_to(shared) if shared else folder).parts]


@lru_cache(maxsize=4096)
def _mask_words(folder: Path, root: Path) -> int:
    return sum(bool(_MASK_WORD.search(name)) for name in _folders_below(folder, root))


@lru_cache(maxsize=4096)
def _telling_words(folder: Path, root: Path) -> frozenset[str]:
    """The folders' names, less the words that only say what kind of file they hold."""
    names = (
        plain_name(_PHOTO_WORD.sub("", _MASK_WORD.sub("", name))) for name in _folders_below(folder, root)
    )
    return frozenset(SPLIT_NAMES.get(name, name) for name in names if name)


def _is_in_photo_folder(photo: Path) -> bool:
    return any(_PHOTO_WORD.fullmatch(name.lower()) for name in photo.parts[-3:-1])


def _in_mask_folders(files: Iterable[Path], root: Path) -> list[Path]:
    """The images in mask folders beside the files' folders, up to `root`, or beside it if it is a split."""
    top, folders = absolute(root), {path.parent for path in files}
    if top.name.lower() in SPLIT_NAMES or _PHOTO_WORD.fullmatch(top.name.lower()):
        top = top.parent
    holding = {
        place for folder in folders for place in (folder, *folder.parents) if place.is_relative_to(top)
    }
    near = {inner for place in holding for inner in subfolders(place) if is_mask_folder(inner)}
    return [path for folder in sorted(near - holding) for path in find_images(folder)]
