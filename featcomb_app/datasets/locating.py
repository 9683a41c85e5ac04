"""The file that each row of a list means, by its path or by its id."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from featcomb_app.datasets.examples import SPLIT_NAMES, restore_undecodable
from featcomb_app.datasets.find import find_images, images_in, is_named_as_image
from featcomb_app.datasets.masks import find_masks
from featcomb_app.datasets.tables import Row, Table
from featcomb_app.errors import FeatcombError
from featcomb_app.files import absolute, file_identity

_DIGITS = re.compile(r"[0-9]+")


def slashed(cell: str) -> str:
    return restore_undecodable(cell.strip()).replace("\\", "/")


def file_at(cell: str, folders: Iterable[Path]) -> Path | None:
    """In the first folder that has it. The spelling as written has the first claim."""
    text = slashed(cell)
    spellings = (cell, text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    for folder in folders:
        for spelling in dict.fromkeys(spellings):
            if os.path.isfile(path := folder / spelling):  # noqa: PTH113 - Path.is_file raises on a long name.
                return path
    return None


def split_named_in(name: str) -> str | None:
    """
    >>> split_named_in("Train_labels"), split_named_in("contest")
    ('train', None)
    """
    splits = {SPLIT_NAMES[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLIT_NAMES}
    return splits.pop() if len(splits) == 1 else None


def locate(table: Table, column: str, folders: Sequence[Path]) -> list[Path | None]:
    """Each row's file. Paths start from one of the `folders`; ids are sought anywhere under the first."""
    cells = [row.cells[column] for row in table.rows]
    found = [file_at(cell, folders) if cell.strip() else None for cell in cells]
    lacking = [at for at, path in enumerate(found) if path is None and cells[at].strip()]
    if not lacking:
        return found
    places = sorted({path.parent for path in found if path})
    # Where most paths hold, the others are missing files, and a look-alike must not stand in for one.
    are_paths = len(found) - found.count(None) >= len(lacking)
    files = [path for place in places for path in images_in(place)] if are_paths else find_images(folders[0])
    index = _Index(list(files), folders[0])
    spellings: list[Callable[[str], list[Path]]] = [index.by_name, index.by_stem]
    if not are_paths:
        spellings += [index.by_other_suffix, index.by_unpadded, index.by_affix]
    for spelling in spellings:
        if spelling in (index.by_other_suffix, index.by_affix) and 2 * len(lacking) <= len(cells):
            continue
        for at in lacking:
            found[at] = index.choose(table, table.rows[at], cells[at], spelling)
        lacking = [at for at in lacking if found[at] is None]
    return found


class _Index:
    """Images by the ways in which a list may shorten their names."""

    def __init__(self, files: list[Path], root: Path) -> None:
        self._files, self._root = files, root
        self._names = self._under(lambda path: [_folded(path.name)])
        self._stems = self._under(lambda path: {_stem(path), _stem(path).split(".")[0]})

    def by_name(self, name: str) -> list[Path]:
        return self._names.get(name, [])

    def by_stem(self, name: str) -> list[Path]:
        files = self._stems.get(name, [])
        return [path for path in files if _stem(path) == name] or files

    def by_other_suffix(self, name: str) -> list[Path]:
        return self.by_stem(_without_suffix(name))

    def by_unpadded(self, name: str) -> list[Path]:
        return self._unpadded.get(_unpadded(name), [])

    def by_affix(self, name: str) -> list[Path]:
        return self._without_affix.get(_unpadded(name), [])

    def choose(self, table: Table, row: Row, cell: str, spelling: Callable[[str], list[Path]]) -> Path | None:
        *folders, name = _folded(slashed(cell)).split("/")
        files = spelling(name)
        if folders := [folder for folder in folders if folder not in ("", ".", "..")]:
            depths = [_shared_depth(folders, path) for path in files]
            files = [path for path, depth in zip(files, depths, strict=True) if depth == max(1, *depths)]
        if len(files) > 1:
            files = [path for path in files if absolute(path) not in self._masks]
            files = list({file_identity(path): path for path in reversed(files)}.values())[::-1]
        split = split_named_in(row.cells.get("split") or (table.file.stem if table.file else ""))
        if len(files) > 1 and split:
            files = [path for path in files if split in map(split_named_in, path.parts[-3:-1])] or files
        if len(files) > 1:
            raise FeatcombError(
                f"{table.place(row)}: {cell!r} fits both {files[0]} and {files[1]}. "
                "Name the folder of the images with --images, or write paths in full."
            )
        return files[0] if files else None

    def _under(self, keys: Callable[[Path], Iterable[str]]) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for path in self._files:
            for key in keys(path):
                files[key].append(path)
        return files

    @cached_property
    def _masks(self) -> dict[Path, Path | None]:
        return find_masks(list(map(absolute, self._files)), absolute(self._root))

    @cached_property
    def _unpadded(self) -> dict[str, list[Path]]:
        return self._under(lambda path: [_unpadded(_stem(path))])

    @cached_property
    def _without_affix(self) -> dict[str, list[Path]]:
        """By what is left of a name without the start and the end that it shares with others."""
        stems = {path: _unpadded(_stem(path)) for path in self._files}
        numbers = defaultdict(list)
        for stem in stems.values():
            numbers[_DIGITS.sub("0", stem)].append(_DIGITS.findall(stem))
        varying = {
            pattern: [at for at, column in enumerate(zip(*rows, strict=True)) if len(set(column)) > 1]
            for pattern, rows in numbers.items()
        }
        starts = defaultdict(set)
        for stem in stems.values():
            for end in re.finditer("[ _-]", stem):
                starts[stem[: end.end()]].add(stem)

        def rests(path: Path) -> Iterator[str]:
            stem = stems[path]
            runs, places = list(_DIGITS.finditer(stem)), varying[_DIGITS.sub("0", stem)]
            if places:
                yield stem[runs[places[0]].start() : runs[places[-1]].end()]
            for end in re.finditer("[ _-]", stem):
                if 2 * len(starts[stem[: end.end()]]) >= len(stems):
                    yield stem[end.end() :]

        return self._under(lambda path: set(rests(path)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _stem(path: Path) -> str:
    return _without_suffix(_folded(path.name))


def _without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if is_named_as_image(name) else name


def _unpadded(name: str) -> str:
    """Also without the ``.0`` that a data frame gives whole numbers among blanks."""
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", re.sub(r"^([0-9]+)[.,]0+$", r"\1", _without_suffix(name)))


def _shared_depth(folders: list[str], path: Path) -> int:
    """How many of the folders, from the innermost, the file lies in."""
    pairs = list(zip(reversed(folders), reversed(absolute(path).parent.parts), strict=False))
    return next((depth for depth, (wanted, name) in enumerate(pairs) if wanted != _folded(name)), len(pairs))
