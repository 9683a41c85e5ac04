"""A fixed number of bytes that stand for an image: a small gray thumbnail and a smaller colour one."""

import hashlib
import zlib
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Pixels

#: One image a row.
Fingerprints = NDArray[np.uint8]
#: The same bytes, seen as the fields of ``LAYOUT``.
Records = NDArray[np.void]

SIDE = 48
CHROMA_SIDE = 8
#: Sides are kept in one byte.
LARGE = 255

LAYOUT = np.dtype(
    [
        # Stretched from ``darkest`` to ``brightest``, which keeps the faint grain of a dull surface.
        ("gray", np.uint8, (SIDE, SIDE)),
        ("darkest", np.uint8),
        ("brightest", np.uint8),
        ("chroma", np.uint8, (CHROMA_SIDE, CHROMA_SIDE, 2)),
        # Width over height, in sixteenths of an octave.
        ("aspect", np.int8),
        # Tells apart frames that differ by less than a thumbnail shows.
        ("checksum", "<u4"),
        ("source_side", np.uint8),
    ]
)
FINGERPRINT_LENGTH = LAYOUT.itemsize


def fingerprint(pixels: Pixels, source_side: float = LARGE) -> Fingerprints:
    """``FINGERPRINT_LENGTH`` bytes for a gray or RGB image, whose source had this mean side."""
    result = np.zeros((1, FINGERPRINT_LENGTH), np.uint8)
    record = fields(result)
    gray = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    height, width = gray.shape
    # A plain mean of each cell would alias, and the detail would change with the slightest shift.
    thumbnail = smoothing(height, SIDE, 0.45) @ gray.astype(np.float32) @ smoothing(width, SIDE, 0.45).T
    darkest, brightest = np.floor(thumbnail.min() + 0.001), np.ceil(thumbnail.max() - 0.001)
    record["gray"] = np.rint((thumbnail - darkest) * (255 / max(brightest - darkest, 1))).clip(0, 255)
    record["darkest"], record["brightest"] = darkest, brightest
    record["chroma"] = 128
    if pixels.ndim == 3:
        small = cv2.resize(pixels, (CHROMA_SIDE, CHROMA_SIDE), interpolation=cv2.INTER_AREA)
        record["chroma"] = cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb)[..., 1:]
    record["source_side"] = min(source_side, LARGE)
    record["aspect"] = np.clip(round(16 * np.log2(width / height)), -127, 127)
    record["checksum"] = zlib.crc32(gray.tobytes())
    return result[0]


def fields(fingerprints: Fingerprints) -> Records:
    return np.ascontiguousarray(fingerprints, np.uint8).reshape(-1, FINGERPRINT_LENGTH).view(LAYOUT)[:, 0]


def pixel_keys(records: Records) -> NDArray[np.bytes_]:
    """Equal for images of equal pixels, whatever the size of their sources."""
    return np.array([hashlib.sha256(record.tobytes()[:-1]).digest() for record in records], "S32")


def thumbnails(records: Records, step: int = 1) -> Floats:
    """In the images' own gray levels, shape (images, SIDE / step, SIDE / step)."""
    darkest, brightest = (records[end].astype(np.float32)[:, None, None] for end in ("darkest", "brightest"))
    return darkest + records["gray"][:, ::step, ::step] * ((brightest - darkest) / 255)


def smoothed(images: Floats, side: int, sigma: float) -> Floats:
    """Square images resampled to ``side`` through a Gaussian of ``sigma`` new pixels."""
    weights = smoothing(images.shape[-1], side, sigma)
    return weights @ images @ weights.T


@lru_cache(maxsize=256)
def smoothing(length: int, new_length: int, sigma: float) -> Floats:
    """The matrix that resamples one axis, shape (new_length, length)."""
    step = length / new_length
    offsets = (np.arange(new_length)[:, None] + 0.5) * step - (np.arange(length) + 0.5)
    weights = np.exp(-0.5 * (offsets / (sigma * max(step, 1))) ** 2)
    weights[weights < 1e-4] = 0  # Subnormal numbers are slow.
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
