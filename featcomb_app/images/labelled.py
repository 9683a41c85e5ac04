"""An image with its class, and the names by which classes and splits are known."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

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
class LabelledImage:
    path: Path
    label: str
    #: The POSIX path within its DATA. It is stored in models, so it tells nothing of the folders outside.
    name: str
    #: Images of one group (a patient, a batch) are not independent of each other.
    group: str | None = None


def clean_label(text: str) -> str:
    """One spelling for a name that macOS and Windows store differently."""
    return unicodedata.normalize("NFC", escape_undecodable(text.strip() or text))


def escape_undecodable(text: str) -> str:
    """A file name may hold bytes that aren't UTF-8, which no model or label file can store."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def restore_undecodable(text: str) -> str:
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), text)
