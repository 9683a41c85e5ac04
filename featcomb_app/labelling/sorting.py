"""Copying or linking labelled images into one folder a class."""

import functools
import hashlib
import itertools
import json
import os
import re
import shutil
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from featcomb_app.datasets.examples import UNFAMILIAR_FOLDER, UNSURE_FOLDER, UNTAGGED_FOLDER
from featcomb_app.datasets.find import subfolders
from featcomb_app.errors import FeatcombError
from featcomb_app.files import (
    check_writable_folder,
    explaining_write_errors,
    real,
    same_content,
    temporary_name,
)
from featcomb_app.labelling.tally import label_names
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.task import Task

#: In the sorted folder: a line for each file that sorting has put there or taken away.
RECORD = ".featcomb-sorted"

_LONGEST_NAME_BYTES = 200
# One character of whatever some system forbids, hides, drops or gives a meaning of its own.
_UNSAFE = re.compile(
    r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|%(?=[0-9A-F]{2})|\A\.|[. ]\Z'
    rf"|\A(?=(?:(?:CON|PRN|AUX|NUL|COM\d|LPT\d) *(?:\.|\Z)"
    rf"|(?:{UNSURE_FOLDER}|{UNFAMILIAR_FOLDER}|{UNTAGGED_FOLDER})\Z)).",
    re.IGNORECASE,
)


class Sorter:
    """Making one checks the destination. Placing an image again leaves it under its new label alone."""

    def __init__(self, root: Path, task: Task, *, link: bool) -> None:
        check_writable_folder(root)
        self._root, self._link, self._task = root.resolve(), link, task
        if link:
            with explaining_write_errors(root, "If links can't be made there, leave out --link."):
                (trial := temporary_name(root)).symlink_to("target")
                trial.unlink()
        with explaining_write_errors(root / RECORD):
            self._earlier = _read_record(self._root / RECORD)

    def place(self, prediction: Prediction, relative_path: str) -> None:
        """Inside its class folder an image keeps its `relative_path`, so equal file names don't meet."""
        if prediction.status == "error":
            return
        names = list(map(folder_name, label_names(prediction, self._task))) or [UNTAGGED_FOLDER]
        if prediction.status == "unfamiliar":
            names = [UNFAMILIAR_FOLDER]
        start = self._root / UNSURE_FOLDER if prediction.status == "unsure" else self._root
        source, earlier = Path(prediction.path), self._earlier.get(relative_path, set())

        with explaining_write_errors(
            start / names[0] / relative_path, "Mend that, then run again with --resume."
        ):
            placed = [self._root / name for name in sorted(earlier)]
            if self._was_moved_by_hand(source, relative_path, placed):
                return
            wanted = [self._put(source, relative_path, start / name / relative_path) for name in names]
            for path in placed:
                if not any(_is_same_place(path, other) for other in wanted):
                    self._take_away(source, relative_path, path)

    def _put(self, source: Path, relative_path: str, wanted: Path) -> Path:
        if not real(wanted.parent).is_relative_to(self._root):
            raise FeatcombError(
                f"{wanted.parent} is a link that leads out of {self._root}. "
                "Remove the link, then run again with --resume."
            )
        wanted.parent.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(destination := _name_for(source, wanted)):
            self._record(relative_path, destination, is_there=True)  # First, in case of a crash.
            if self._link:
                destination.symlink_to(source.resolve())
            else:
                _copy(source, destination)
        return destination

    def _take_away(self, source: Path, relative_path: str, path: Path) -> None:
        """Only a dead link, or what is still a mere copy of the source: nothing can be lost with it."""
        is_spare = same_content(source, path) and (path.is_symlink() or real(source) != real(path))
        is_dead = path.is_symlink() and not path.exists()
        if not (is_spare or is_dead) or _is_same_place(path, source):
            return
        if real(path.parent).is_relative_to(self._root):
            path.unlink()
            self._record(relative_path, path, is_there=False)
            with suppress(OSError):  # At the first folder that is not empty.
                for folder in path.relative_to(self._root).parents[:-1]:
                    (self._root / folder).rmdir()

    def _was_moved_by_hand(self, source: Path, relative_path: str, placed: list[Path]) -> bool:
        """A person who has dragged an image to another class has corrected it."""
        if all(map(os.path.lexists, placed)):
            return False
        folders = [folder for folder in subfolders(self._root) if folder.name != UNFAMILIAR_FOLDER]
        others = (folder / name for folder in folders for name in {relative_path, source.name})
        return any(path not in placed and same_content(source, path) for path in others)

    def _record(self, relative_path: str, path: Path, *, is_there: bool) -> None:
        line = json.dumps([relative_path, path.relative_to(self._root).as_posix(), is_there])
        with (self._root / RECORD).open("a", encoding="ascii") as record:
            record.write("\n" + line)  # A line that a kill cut short does not spoil the next.


def _read_record(path: Path) -> dict[str, set[str]]:
    """For each image's path within its own folder, the places where it was put."""
    placed: dict[str, set[str]] = defaultdict(set)
    with suppress(FileNotFoundError), path.open("rb") as record:
        for line in record:
            with suppress(ValueError, TypeError):
                image, place, is_there = json.loads(line)
                if ".." not in Path(place).parts and not Path(place).anchor:
                    (placed[image].add if is_there else placed[image].discard)(place)
    return placed


def _is_same_place(first: Path, second: Path) -> bool:
    """Also where names ignore case. Links are not followed."""
    try:
        return os.path.samestat(first.lstat(), second.lstat())
    except OSError:
        return False


@functools.lru_cache(maxsize=4096)
def folder_name(label: str) -> str:
    """A name that is one ordinary folder on every system.

    >>> folder_name("café au lait"), folder_name("../up")
    ('café au lait', '%2E.%2Fup')
    """
    name = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", label) or "%00"
    if len(encoded := name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    return f"{encoded[:_LONGEST_NAME_BYTES].decode(errors='ignore')}-{_digest(encoded)}"


def _name_for(source: Path, wanted: Path) -> Path:
    """The first that is free, or that holds the image already."""
    numbers = itertools.count(2)
    candidate = wanted
    while os.path.lexists(candidate) and not same_content(source, candidate):
        candidate = wanted.with_stem(f"{wanted.stem} ({next(numbers)})")
    return candidate


def _copy(source: Path, destination: Path) -> None:
    # Named after its source, so that resuming clears away what a kill left.
    temporary = destination.with_name(f".featcomb-{_digest(os.fsencode(source.resolve()))}.tmp")
    temporary.unlink(missing_ok=True)
    try:
        shutil.copy2(source, temporary)
        temporary.rename(destination)
    finally:
        temporary.unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()
