"""An image with its label, and the names by which classes and splits are known."""

import os
import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from featcomb_app.presets import Task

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


@dataclass(frozen=True)
class Tags:
    """What is known of one image's tags. A tag that is in neither set is absent."""

    present: frozenset[str]
    unknown: frozenset[str] = frozenset()


#: A class, a number or tags.
Label = str | float | Tags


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

    def __str__(self) -> str:
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else self.name


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How DATA is to be read."""

    task: Task = "classes"
    #: The columns of a list that hold the labels.
    target: tuple[str, ...] = ()
    #: Folders that hold the images, and the masks, which a list names.
    images: Path | None = None
    masks: Path | None = None
    encoding: str | None = None
    group_by_subfolder: bool = False


def clean_label(text: str) -> str:
    """One spelling for a name that macOS and Windows store differently."""
    return unicodedata.normalize("NFC", escape_undecodable(text.strip() or text))


def escape_undecodable(text: str) -> str:
    """A file name may hold bytes that aren't UTF-8, which no model or label file can store."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def restore_undecodable(text: str) -> str:
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), text)


@dataclass(frozen=True)
class Decision:
    """A correction that a person made. A model keeps these, so that the next round can add to them."""

    #: Relative, as the corrections gave it.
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
