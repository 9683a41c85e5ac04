"""The image that a correction means, wherever its file was saved and wherever the project is now.

A page gives paths from its own folder, which its download does not record. So they are tried from the folders
around the command's DATA, the likeliest first.
"""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath

from featcomb_app.datasets.class_folders import split_around
from featcomb_app.datasets.find import subfolders
from featcomb_app.datasets.locating import file_at, slashed
from featcomb_app.errors import FeatcombError
from featcomb_app.files import absolute, same_content

logger = logging.getLogger(__name__)

_MOST_NEIGHBOURS = 200


class Project:
    """The folders around one command's DATA."""

    def __init__(self, data: Sequence[Path], images: Path | None) -> None:
        #: The DATA that are not corrections.
        self.data = list(map(absolute, data))
        self._images = [absolute(images)] if images else []
        self._folders = [path for path in self.data if path.is_dir()]
        homes, here = [path.parent for path in self.data], Path.cwd()
        if not homes or any(path.is_relative_to(here) for path in self.data):
            homes.append(here)
        self._homes = list(dict.fromkeys(homes))
        #: Decisions are stored with paths from here.
        self.home = self._homes[0]
        self._followed: set[Path] = set()

    def find(self, cell: str, saved_in: Path, place: str, *, starts_there: bool) -> Path | None:
        """With `starts_there`, paths were written from the folder that their file was `saved_in`."""
        tails, is_absolute = _tails(cell)
        literal = file_at(cell, [saved_in])
        if not (is_absolute or (literal and starts_there)) and (named := file_at(cell, self._images)):
            return named
        if literal and not (is_absolute or starts_there or self._holds(literal, self._homes)):
            _only(place, cell, [literal, *self._at(tails[0], self._homes)])
        found = literal or self._search(cell, tails, place)
        return found and self._copy_in_data(found)

    def _search(self, cell: str, tails: list[str], place: str) -> Path | None:
        for dropped, tail in enumerate(tails):
            # Folders are dropped from the front only where they have moved, not where one file has gone.
            if dropped and ("/" not in tail or self._has_folder(tails[dropped - 1])):
                break
            nearby = self._surroundings if not dropped else self._folders + self._images
            if dropped and any((home / tails[dropped - 1].split("/")[0]).is_dir() for home in self._homes):
                nearby = []  # That folder is still here, so DATA is not it under a new name.
            if files := self._at(tail, self._homes) or self._at(tail, nearby):
                if dropped and files[0].parent not in self._followed:
                    self._followed.add(files[0].parent)
                    logger.warning("%s: taking %s for %s, which is not there.", place, files[0], cell)
                return _only(place, cell, files)
        return None

    def _copy_in_data(self, file: Path) -> Path:
        """The same image in this copy of the project, where `file` lies in another."""
        if self._holds(file, self._folders):
            return file
        places = self._folders if self._holds(file, self._homes[:1]) else self._homes + self._folders
        for tail in _tails(absolute(file).as_posix())[0]:
            for copy in self._at(tail, places):
                is_other = copy != absolute(file) and same_content(copy, file)
                if is_other and split_around(copy) == split_around(absolute(file)):
                    return copy
        return file

    @cached_property
    def _surroundings(self) -> list[Path]:
        def around(folder: Path) -> Iterator[Path]:
            yield from (folder, *folder.parents[:2])
            inner = subfolders(folder)[:_MOST_NEIGHBOURS]
            yield from inner
            deeper = (two for one in inner if not self._holds(one, self._folders) for two in subfolders(one))
            yield from islice(deeper, _MOST_NEIGHBOURS)

        folders = [*self._folders, *(near for home in (*self._homes, Path.cwd()) for near in around(home))]
        return list(dict.fromkeys([*folders, *self._images, *(images.parent for images in self._images)]))

    def _has_folder(self, tail: str) -> bool:
        return any((home / tail).parent.is_dir() for home in self._homes)

    @staticmethod
    def _at(tail: str, folders: Sequence[Path]) -> list[Path]:
        return [file for folder in folders if (file := file_at(tail, [folder]))]

    @staticmethod
    def _holds(path: Path, folders: Sequence[Path]) -> bool:
        return any(map(absolute(path).is_relative_to, folders))


def _tails(cell: str) -> tuple[list[str], bool]:
    """The path from each of its folders down, the longest first; and whether it is absolute."""
    path = PurePosixPath(slashed(cell))
    is_absolute = path.is_absolute() or PureWindowsPath(path).is_absolute()
    parts = list(path.parts[is_absolute:])
    while ".." in parts:
        at = parts.index("..")
        del parts[max(at - 1, 0) : at + 1]
    return ["/".join(parts[start:]) for start in range(len(parts))] or [""], is_absolute


def _only(place: str, cell: str, files: list[Path]) -> Path:
    """The first, if the others are copies of it."""
    for other in files[1:]:
        if not same_content(files[0], other):
            raise FeatcombError(
                f"{place}: {cell!r} could be {files[0]} or {other}. "
                "Name the folder that the page or the label file was written in with --images."
            )
    return files[0]
