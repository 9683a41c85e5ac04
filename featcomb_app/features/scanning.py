"""The first pass over each image: whether it is readable, and the digests that identify its pixels."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Pixels
from extractors.frame import displayable
from featcomb_app.duplicates.fingerprints import fingerprint
from featcomb_app.errors import FeatcombError, UnreadableImageError
from featcomb_app.features.cache import Cache
from featcomb_app.features.conditions import measure
from featcomb_app.images.decode import decode, decode_with_side
from featcomb_app.images.opening import ImageSource
from featcomb_app.images.view import View
from featcomb_app.parallel.workers import Workers

#: Decoded images are kept for the next step while they fit in this.
KEPT_BYTES = 400_000_000


@dataclass(frozen=True)
class Scan:
    source: ImageSource
    #: Of the decoded pixels, so that neither a file's name nor its format affects any choice.
    digest: bytes
    fingerprint: NDArray[np.uint8]
    conditions: Floats
    is_colour: bool
    #: The mean side of the region that is looked at, before it was scaled.
    side: float
    kept: Pixels | None

    @property
    def _shown(self) -> str:
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else "An image"

    def pixels(self, view: View) -> Pixels:
        if self.kept is not None:
            return self.kept
        try:
            pixels = decode(self.source, view)
        except UnreadableImageError as error:
            raise FeatcombError(f"{self._shown} can no longer be read: {error}. Run again.") from error
        if _digest(pixels) != self.digest:
            raise FeatcombError(f"{self._shown} changed while it was in use. Run again.")
        return pixels


def scan(
    sources: Sequence[ImageSource], view: View, workers: Workers, cache: Cache | None, *, keep: bool = True
) -> list[Scan | str]:
    """For each image its scan or, if it is unreadable, the cause."""
    keep = keep and workers.is_local and len(sources) * view.size**2 * (view.channels or 3) <= KEPT_BYTES
    located: list[ImageSource] = [
        Path(source).absolute() if isinstance(source, str | os.PathLike) else source for source in sources
    ]
    work = partial(_scan_batch, view, cache, keep)
    return list(workers.stream(work, located, "Reading images", len(sources)))


def _scan_batch(view: View, cache: Cache | None, keep: bool, sources: list[ImageSource]) -> list[Scan | str]:
    return [_scan(source, view, cache, keep) for source in sources]


def _scan(source: ImageSource, view: View, cache: Cache | None, keep: bool) -> Scan | str:
    key = cache and _file_key(source, view)
    if cache and key and (entry := cache.get(key)):
        digest, colour, side = entry["digest"].tobytes(), bool(entry["is_colour"]), float(entry["side"])
        return Scan(source, digest, entry["fingerprint"], entry["conditions"], colour, side, None)
    try:
        pixels, side = decode_with_side(source, view)
    except UnreadableImageError as error:
        return str(error)
    thumbnail, conditions = fingerprint(displayable(pixels), side), measure(pixels, side)
    found = Scan(
        source, _digest(pixels), thumbnail, conditions, pixels.ndim == 3, side, pixels if keep else None
    )
    if cache and key and key == _file_key(source, view):
        names = ("fingerprint", "conditions", "is_colour", "side")
        entry = {name: np.array(getattr(found, name)) for name in names}
        cache.put(key, entry | {"digest": np.frombuffer(found.digest, np.uint8)})
    return found


def _file_key(source: ImageSource, view: View) -> str | None:
    try:
        if not isinstance(source, Path) or not source.is_file():
            return None
        with source.open("rb") as file:
            return f"{view} {hashlib.file_digest(file, 'sha256').hexdigest()}"
    except OSError:
        return None  # Decoding names the cause.


def _digest(pixels: Pixels) -> bytes:
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(pixels.data)
    return digest.digest()
