"""An image with its label, and the names by which splits are known."""

import os
import re
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from featcomb_app.files import absolute
from featcomb_app.tasks.labels import Label, escape_undecodable
from featcomb_app.tasks.registry import CLASSES
from featcomb_app.tasks.task import Task

if TYPE_CHECKING:
    from featcomb_app.images.opening import ImageSource
    from featcomb_app.images.view import Crop

Purpose = Literal["train", "evaluate", "all"]

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SPLITS_FOR: dict[Purpose, tuple[str, ...]] = {
    "train": ("train", "val"),
    "evaluate": ("test",),
    "all": ("train", "val", "test"),
}
# Where sorting puts the images that belong in no class folder.
UNSURE_FOLDER = "_unsure"
UNFAMILIAR_FOLDER = "_unfamiliar"
UNTAGGED_FOLDER = "_untagged"


@dataclass(frozen=True)
class Example:
    source: "ImageSource"
    label: Label
    #: The POSIX path within its DATA. It is stored in models, so it tells nothing of the folders outside.
    name: str
    #: Images of one group (a patient, a batch) are not independent of each other.
    group: Hashable = None
    #: Where the defect is: an image that is not black there, or boxes in pixels of the upright image.
    mask: "ImageSource | tuple[Crop, ...] | None" = None
    #: ``train``, ``val`` or ``test``, where the data says.
    split: str | None = None

    @property
    def file(self) -> Path | None:
        """None for an image in memory."""
        return self.source if isinstance(self.source, Path) else None

    def __str__(self) -> str:
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else self.name


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How DATA is to be read."""

    task: Task = CLASSES
    #: The columns of a list that hold the labels.
    target: tuple[str, ...] = ()
    #: The target is a model's, not the user's, so data that lacks those columns is read as usual.
    target_is_remembered: bool = False
    #: A model's classes or tags. The data's labels are spelled as these are.
    known_labels: tuple[str, ...] = ()
    #: Folders that hold the images, and the masks, which a list names.
    images: Path | None = None
    masks: Path | None = None
    encoding: str | None = None
    group_by_subfolder: bool = False


def name_within(path: Path, folder: Path) -> str:
    """The POSIX path from `folder` down, or the bare name of a file that lies outside it."""
    path, folder = absolute(path), absolute(folder)
    name = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
    return escape_undecodable(name)


def restore_undecodable(text: str) -> str:
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), text)


@dataclass(frozen=True)
class Decision:
    """A correction that a person made. A model keeps these, so that the next round can add to them."""

    #: Relative to the folder that holds the first DATA, so that it stays true when that folder is moved.
    path: str
    label: str
    left_out: bool = False


@dataclass(frozen=True)
class Dataset:
    examples: list[Example]
    #: The columns that the labels came from, where they had to be named.
    target: tuple[str, ...] = ()
    #: For tags: all of them, also those that no image has.
    tags: tuple[str, ...] = ()
    decisions: tuple[Decision, ...] = ()


@dataclass(frozen=True)
class Part:
    """What one DATA holds, in all of its splits."""

    name: str
    examples: list[Example]
    is_list: bool = False
    target: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    #: Files that are to be in no DATA.
    left_out: tuple[Path, ...] = ()
    decisions: tuple[tuple[Path, Decision], ...] = ()
    #: The files of those decisions that a model has been trained on already.
    earlier: frozenset[Path] = frozenset()
