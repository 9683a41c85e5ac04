"""Copying or linking labelled images into one folder a class."""

import filecmp
import functools
import hashlib
import itertools
import os
import re
import shutil
import tempfile
from pathlib import Path

from featcomb_app.errors import FeatcombError
from featcomb_app.files import check_writable_folder, explaining_write_errors
from featcomb_app.model.prediction import Prediction

UNSURE_FOLDER = "_unsure"
UNFAMILIAR_FOLDER = "_unfamiliar"

_LONGEST_NAME_BYTES = 200
# One character of whatever some system forbids, hides, drops or gives a meaning of its own.
_UNSAFE = re.compile(
    r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|%(?=[0-9A-F]{2})|\A\.|[. ]\Z'
    rf"|\A(?=(?:(?:CON|PRN|AUX|NUL|COM\d|LPT\d) *(?:\.|\Z)|(?:{UNSURE_FOLDER}|{UNFAMILIAR_FOLDER})\Z)).",
    re.IGNORECASE,
)


class Sorter:
    """Making one checks the destination. Placing an image twice leaves one copy, so a run can be resumed."""

    def __init__(self, root: Path, *, link: bool) -> None:
        check_writable_folder(root)
        self._root = root.resolve()
        self._link = link
        if link:
            with (
                explaining_write_errors(root, "If links can't be made there, leave out --link."),
                tempfile.TemporaryDirectory(prefix=".featcomb-", dir=root) as trial,
            ):
                Path(trial, "link").symlink_to("target")

    def place(self, prediction: Prediction, relative_path: str) -> None:
        """Inside its class folder an image keeps its `relative_path`, so equal file names don't meet."""
        if prediction.status == "error":
            return
        if prediction.status == "unfamiliar":
            folder = self._root / UNFAMILIAR_FOLDER
        elif prediction.status == "unsure":
            folder = self._root / UNSURE_FOLDER / folder_name(prediction.label)
        else:
            folder = self._root / folder_name(prediction.label)
        source, wanted = Path(prediction.path), folder / relative_path

        with explaining_write_errors(wanted, "Mend that, then run again with --resume."):
            if not Path(os.path.realpath(wanted.parent)).is_relative_to(self._root):
                raise FeatcombError(
                    f"{wanted.parent} is a link that leads out of {self._root}. "
                    "Remove the link, then run again with --resume."
                )
            wanted.parent.mkdir(parents=True, exist_ok=True)
            if (destination := _free_name(source, wanted)) is None:
                return
            if self._link:
                destination.symlink_to(source.resolve())
            else:
                _copy(source, destination)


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


def _free_name(source: Path, wanted: Path) -> Path | None:
    """None if the image is there already."""
    numbers = itertools.count(2)
    candidate = wanted
    while os.path.lexists(candidate):
        if candidate.is_file() and filecmp.cmp(source, candidate, shallow=False):
            return None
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
